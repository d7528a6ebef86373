#include "core/plugins/nodes/gpu_room.h"

void gpu_reader_init(struct gpu_reader *reader, const struct instance *owner)
{
    *reader = (struct gpu_reader){owner->cycle,
                                  dimension_find(&owner->cycle->model->dimensions, GPU_RESOURCE)};
}

struct gpu_size gpu_size_of(const struct gpu_reader *reader, const struct shape *shape)
{
    return (struct gpu_size){(double)amounts_get(&shape->request, DIMENSION_CPU),
                             (double)amounts_get(&shape->request, DIMENSION_MEMORY),
                             (double)amounts_get(&shape->request, reader->dimension) / 1000};
}

static double future_of(const struct gpu_reader *reader, uint32_t dimension, uint32_t node)
{
    double future = dimension == NO_DIMENSION
                        ? 0
                        : columns_get(reader->cycle->columns, dimension)->future[node];

    return MAXIMUM(future, 0);
}

void gpu_room_read(const struct gpu_reader *reader, uint32_t node, struct gpu_room *room)
{
    room->cpu = future_of(reader, DIMENSION_CPU, node);
    room->memory = future_of(reader, DIMENSION_MEMORY, node);
    room->idle_gpus = future_of(reader, reader->dimension, node) / 1000;
}

int gpu_size_order(const struct gpu_size *left, const struct gpu_size *right)
{
    if (left->cards != right->cards)
        return COMPARE(left->cards, right->cards);
    return left->cpu != right->cpu ? COMPARE(left->cpu, right->cpu)
                                   : COMPARE(left->memory, right->memory);
}

bool gpu_room_fits(const struct gpu_room *room, const struct gpu_size *size)
{
    return size->cards <= room->idle_gpus && size->cpu <= room->cpu && size->memory <= room->memory;
}

void gpu_room_take(struct gpu_room *room, const struct gpu_size *size)
{
    room->cpu -= size->cpu;
    room->memory -= size->memory;
    room->idle_gpus -= size->cards;
}

double gpu_room_stranded(const struct gpu_room *room, const struct gpu_size *size)
{
    return gpu_room_fits(room, size) ? 0 : room->idle_gpus;
}
