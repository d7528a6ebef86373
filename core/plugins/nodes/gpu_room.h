/* gpu_room.h - what a pod needs and a node has left, as far as using GPUs goes. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_GPU_ROOM_H
#define TEPHRA_CORE_PLUGINS_NODES_GPU_ROOM_H

#include "core/plugins/cards/free_shares.h"

struct gpu_size {
    double cpu;
    double memory;
    double cards;
    int32_t milli; /* Of each, if they are shared cards; 0 for those of GPU_RESOURCE. */
};

struct gpu_room {
    double cpu;
    double memory;
    double whole;              /* Of GPU_RESOURCE. */
    struct free_shares shares; /* Of shared cards. */
    double idle_gpus;          /* Both together. */
};

/* For one cycle. */
struct gpu_reader {
    struct cycle *cycle;
    uint32_t dimension; /* Of whole cards, or NO_DIMENSION. */
    const struct policy *policy;
    /* By whose cards a request for memory becomes a part of a card. NULL: none are shared. */
    const struct node *sample;
};

/* It sees shared cards only if deviceshare is listed, and so opened, before its owner. */
void gpu_reader_init(struct gpu_reader *reader, const struct instance *owner);
struct gpu_size gpu_size_of(const struct gpu_reader *reader, const struct shape *shape);
/* Once terminating pods have gone. */
void gpu_room_read(const struct gpu_reader *reader, uint32_t node, struct gpu_room *room);

/* A total order. */
int gpu_size_order(const struct gpu_size *left, const struct gpu_size *right);
/* Places a pod of the shape, which has that size, on the node's room. False if it does not fit. */
bool gpu_room_take(const struct gpu_reader *reader, uint32_t node, const struct shape *shape,
                   const struct gpu_size *size, struct gpu_room *room);
/* The idle GPUs that pods of that size could not use. Those for which cpu would run out only after
 * the first pod count half, since pods of other sizes will come between. */
double gpu_room_stranded(const struct gpu_room *room, const struct gpu_size *size);

#endif
