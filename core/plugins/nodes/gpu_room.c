#include "core/plugins/nodes/gpu_room.h"

#include "core/plugins/declarations.h"

static bool follows_deviceshare(const struct instance *owner)
{
    for (struct instance *const *at = owner->policy->instances.items; *at != owner; at++)
        if ((*at)->plugin == &deviceshare_plugin)
            return true;
    return false;
}

void gpu_reader_init(struct gpu_reader *reader, const struct instance *owner)
{
    struct cycle *cycle = owner->cycle;
    struct free_shares shares = {0};

    *reader = (struct gpu_reader){cycle, dimension_find(&cycle->model->dimensions, GPU_RESOURCE),
                                  owner->policy, NULL};
    if (!follows_deviceshare(owner))
        return;
    ARRAY_EACH (node, &cycle->columns->nodes)
        if (node_free_shares(owner->policy, *node, NULL, &shares) && shares.count) {
            reader->sample = *node;
            return;
        }
}

struct gpu_size gpu_size_of(const struct gpu_reader *reader, const struct shape *shape)
{
    struct gpu_size size = {(double)amounts_get(&shape->request, DIMENSION_CPU),
                            (double)amounts_get(&shape->request, DIMENSION_MEMORY),
                            (double)amounts_get(&shape->request, reader->dimension) / 1000, 0};

    if (reader->sample) {
        struct asked_shares asked = shape_asked_shares(reader->policy, reader->sample, shape);

        if (asked.count) {
            size.cards = (double)asked.count;
            size.milli = MAXIMUM(asked.milli, 1);
        }
    }
    return size;
}

static double future_of(const struct gpu_reader *reader, uint32_t dimension, uint32_t node)
{
    double future = dimension == NO_DIMENSION
                        ? 0
                        : columns_get(reader->cycle->columns, dimension)->future[node];

    return MAXIMUM(future, 0);
}

/* With the shape, if there is one, on its cards. */
static bool read_shares(const struct gpu_reader *reader, uint32_t node, const struct shape *shape,
                        struct gpu_room *room)
{
    int64_t milli = 0;

    room->shares.count = 0;
    if (reader->sample &&
        !node_free_shares(reader->policy, reader->cycle->columns->nodes.items[node], shape,
                          &room->shares))
        return false;
    for (uint32_t i = 0; i < room->shares.count; i++)
        milli += room->shares.milli[i];
    room->idle_gpus = room->whole + (double)milli / 1000;
    return true;
}

void gpu_room_read(const struct gpu_reader *reader, uint32_t node, struct gpu_room *room)
{
    room->cpu = future_of(reader, DIMENSION_CPU, node);
    room->memory = future_of(reader, DIMENSION_MEMORY, node);
    room->whole = future_of(reader, reader->dimension, node) / 1000;
    read_shares(reader, node, NULL, room);
}

int gpu_size_order(const struct gpu_size *left, const struct gpu_size *right)
{
    if (left->milli != right->milli)
        return COMPARE(left->milli, right->milli);
    if (left->cards != right->cards)
        return COMPARE(left->cards, right->cards);
    return left->cpu != right->cpu ? COMPARE(left->cpu, right->cpu)
                                   : COMPARE(left->memory, right->memory);
}

static bool has_the_rest(const struct gpu_room *room, const struct gpu_size *size)
{
    return size->cpu <= room->cpu && size->memory <= room->memory &&
           (size->milli || size->cards <= room->whole);
}

bool gpu_room_take(const struct gpu_reader *reader, uint32_t node, const struct shape *shape,
                   const struct gpu_size *size, struct gpu_room *room)
{
    if (!has_the_rest(room, size))
        return false;
    room->cpu -= size->cpu;
    room->memory -= size->memory;
    if (size->milli)
        return read_shares(reader, node, shape, room);
    room->whole -= size->cards;
    room->idle_gpus -= size->cards;
    return true;
}

/* What pods of that size could take, by the cards alone. */
static double usable_cards(const struct gpu_room *room, const struct gpu_size *size)
{
    int64_t shares = 0;
    int32_t cards = 0;

    if (!size->milli)
        return room->whole;
    for (uint32_t i = 0; i < room->shares.count; i++)
        if (room->shares.milli[i] >= size->milli) {
            shares += room->shares.milli[i] / size->milli;
            cards++;
        }
    return cards >= size->cards ? (double)(shares * size->milli) / 1000 : 0;
}

double gpu_room_stranded(const struct gpu_room *room, const struct gpu_size *size)
{
    double usable = has_the_rest(room, size) ? usable_cards(room, size) : 0;
    double gpus = size->milli ? size->cards * size->milli / 1000 : size->cards;

    if (usable * size->cpu > gpus * room->cpu)
        usable = (usable + gpus * room->cpu / size->cpu) / 2;
    return room->idle_gpus - usable;
}
