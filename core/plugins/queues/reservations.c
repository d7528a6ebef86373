#include "core/plugins/queues/reservations.h"

void reservations_init(struct reservations *reservations, struct cycle *cycle)
{
    *reservations = (struct reservations){
        .arena = cycle->arena,
        .by_slot = ARENA_ARRAY(cycle->arena, struct amounts *, cycle->model->jobs.count),
        .storage = dimension_find(&cycle->model->dimensions, "ephemeral-storage"),
    };
}

static int64_t promised(const struct reservations *reservations, const struct job *job,
                        enum promise promise, const struct amount *minimum)
{
    int128 value = minimum->value - tally_get(&job->gated, minimum->dimension);

    if (promise == PROMISE_OWED) {
        if (minimum->dimension == reservations->storage)
            return 0;
        value -= tally_get(&job->charged, minimum->dimension);
    }
    return value > 0 ? (int64_t)value : 0;
}

struct amounts reservations_make(struct reservations *reservations, const struct job *job,
                                 enum promise promise)
{
    const struct amounts *minimums = &job->group.min_resources;
    bool any = false;

    /* Most jobs hold all that they were promised. */
    ARRAY_EACH (minimum, minimums)
        any |= promised(reservations, job, promise, minimum) > 0;
    if (!any || reservations->by_slot[job->slot])
        return (struct amounts){0};

    struct amount *items = ARENA_ARRAY(reservations->arena, struct amount, minimums->count);
    for (uint32_t i = 0; i < minimums->count; i++)
        items[i] = (struct amount){minimums->items[i].dimension,
                                   promised(reservations, job, promise, &minimums->items[i])};

    struct amounts made = {items, minimums->count};
    reservations->by_slot[job->slot] = arena_copy(reservations->arena, &made, sizeof(made));
    return made;
}

struct amounts reservations_release(struct reservations *reservations, const struct job *job)
{
    const struct amounts *made = reservations->by_slot[job->slot];

    reservations->by_slot[job->slot] = NULL;
    return made ? *made : (struct amounts){0};
}
