/* timers.c - what is to happen to an object later: one heap for each type. */
#include "core/base/timestamp.h"
#include "watchers/sim/world.h"

struct timer {
    int64_t time_ms;
    struct sim_object *object;
};

static int earliest_first(const void *context, const void *left_item, const void *right_item)
{
    const struct timer *left = left_item, *right = right_item;

    (void)context;
    if (left->time_ms != right->time_ms)
        return left->time_ms < right->time_ms ? -1 : 1;
    return left->object->serial < right->object->serial ? -1 : 1;
}

void timer_set(struct world *world, enum timer_type type, int64_t time_ms,
               struct sim_object *object)
{
    struct timer *timer = NEW(struct timer);

    *timer = (struct timer){time_ms, stored_retain(object)};
    world->timers[type].order = earliest_first;
    heap_push(&world->timers[type], timer);
}

static struct sim_object *take_first(struct heap *heap)
{
    struct timer *timer = heap_pop(heap);
    struct sim_object *object = timer->object;

    free(timer);
    return object;
}

static int64_t first_live_ms(struct heap *heap)
{
    while (heap->count) {
        const struct timer *first = heap->items[0];

        if (!first->object->gone)
            return first->time_ms;
        stored_release(take_first(heap));
    }
    return TIME_NEVER;
}

struct sim_object *timer_take_due(struct world *world, enum timer_type type)
{
    struct heap *heap = &world->timers[type];

    return first_live_ms(heap) <= world->now_ms ? take_first(heap) : NULL;
}

int64_t timer_next_ms(struct world *world)
{
    int64_t next_ms = TIME_NEVER;

    for (unsigned type = 0; type < TIMER_TYPE_COUNT; type++) {
        int64_t first_ms = first_live_ms(&world->timers[type]);

        next_ms = MINIMUM(next_ms, first_ms);
    }
    return next_ms;
}

void timers_deinit(struct world *world)
{
    for (struct heap *heap = world->timers; heap < world->timers + TIMER_TYPE_COUNT; heap++) {
        while (heap->count)
            stored_release(take_first(heap));
        ARRAY_DEINIT(heap);
    }
}
