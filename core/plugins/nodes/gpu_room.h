/* gpu_room.h - what a pod needs and a node has left, as far as using GPUs goes. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_GPU_ROOM_H
#define TEPHRA_CORE_PLUGINS_NODES_GPU_ROOM_H

#include "core/cycle/cycle.h"

struct gpu_size {
    double cpu;
    double memory;
    double cards;
};

struct gpu_room {
    double cpu;
    double memory;
    double idle_gpus;
};

/* For one cycle. */
struct gpu_reader {
    struct cycle *cycle;
    uint32_t dimension; /* Of whole cards, or NO_DIMENSION. */
};

void gpu_reader_init(struct gpu_reader *reader, const struct instance *owner);
struct gpu_size gpu_size_of(const struct gpu_reader *reader, const struct shape *shape);
/* Once terminating pods have gone. */
void gpu_room_read(const struct gpu_reader *reader, uint32_t node, struct gpu_room *room);

/* A total order. */
int gpu_size_order(const struct gpu_size *left, const struct gpu_size *right);
bool gpu_room_fits(const struct gpu_room *room, const struct gpu_size *size);
/* It must fit. */
void gpu_room_take(struct gpu_room *room, const struct gpu_size *size);
/* The idle GPUs of which a pod of that size could use nothing. */
double gpu_room_stranded(const struct gpu_room *room, const struct gpu_size *size);

#endif
