/* timers.c - what is to happen to an object later: one binary heap for each type. */
#include "core/base/timestamp.h"
#include "watchers/sim/world.h"

static bool earlier(const struct timer *left, const struct timer *right)
{
    if (left->time_ms != right->time_ms)
        return left->time_ms < right->time_ms;
    return left->object->serial < right->object->serial;
}

void timer_set(struct world *world, enum timer_type type, int64_t time_ms,
               struct sim_object *object)
{
    struct timer_heap *heap = &world->timers[type];
    struct timer timer = {time_ms, stored_retain(object)};
    uint32_t gap = heap->count;

    ARRAY_PUSH(heap, timer);
    for (; gap && earlier(&timer, &heap->items[(gap - 1) / 2]); gap = (gap - 1) / 2)
        heap->items[gap] = heap->items[(gap - 1) / 2];
    heap->items[gap] = timer;
}

static struct sim_object *take_first(struct timer_heap *heap)
{
    struct sim_object *first = heap->items[0].object;
    struct timer last = heap->items[--heap->count];
    uint32_t gap = 0;

    for (uint32_t child = 1; child < heap->count; child = 2 * gap + 1) {
        if (child + 1 < heap->count && earlier(&heap->items[child + 1], &heap->items[child]))
            child++;
        if (!earlier(&heap->items[child], &last))
            break;
        heap->items[gap] = heap->items[child];
        gap = child;
    }
    heap->items[gap] = last;
    return first;
}

static int64_t first_live_ms(struct timer_heap *heap)
{
    while (heap->count && heap->items[0].object->gone)
        stored_release(take_first(heap));
    return heap->count ? heap->items[0].time_ms : TIME_NEVER;
}

struct sim_object *timer_take_due(struct world *world, enum timer_type type)
{
    struct timer_heap *heap = &world->timers[type];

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
