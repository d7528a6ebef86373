#include "core/plugins/queues/reservations.h"

#include "core/plugins/declarations.h"
#include "core/plugins/queues/rows.h"

/* A backlog asks for the same description again and again. */
struct promise_description {
    uint64_t changes;
    const char *preface;
    const struct job *job;
    const char *texts[2]; /* By whether it names the job. */
};

/* The rows are by dimension, and NULL until they are needed. */
struct queue_promises {
    int128 *capability; /* 0 where it has none. */
    int128 *asked;      /* The sum of its jobs' reservations, which may pass the capability. */
    const struct job **largest;
    struct promise_description *described;
};

void reservations_init(struct reservations *reservations, struct cycle *cycle,
                       const double *cluster)
{
    *reservations = (struct reservations){
        .cycle = cycle,
        .cluster = cluster,
        .by_slot = ARENA_ARRAY(cycle->arena, struct amounts *, cycle->model->jobs.count),
        .by_queue = ARENA_ARRAY(cycle->arena, struct queue_promises, cycle->queues.count + 1),
        .changes = 1,
        .storage = dimension_find(&cycle->model->dimensions, "ephemeral-storage"),
    };
}

/* How many queues, from this one up, limit its jobs. Parents may form a loop. */
static uint32_t levels_that_limit(const struct cycle *cycle, const struct queue *queue)
{
    const struct instance *capacity = policy_plugin(queue->policy, &capacity_plugin);

    if (capacity && switch_is_on(capacity->switches, SWITCH_HIERARCHY))
        return cycle->queues.count;
    return capacity || policy_plugin(queue->policy, &proportion_plugin);
}

static struct queue_promises *promises_of(struct reservations *reservations,
                                          const struct queue *queue)
{
    struct cycle *cycle = reservations->cycle;
    struct queue_promises *promises = &reservations->by_queue[queue->index];

    if (promises->asked)
        return promises;
    promises->capability = row_of_zeros(cycle);
    promises->asked = row_of_zeros(cycle);
    promises->largest = ARENA_ARRAY(cycle->arena, const struct job *, row_width(cycle));
    for (uint32_t levels = levels_that_limit(cycle, queue); levels && queue;
         levels--, queue = queue->parent)
        ARRAY_EACH (limit, &queue->capability) {
            int128 *capability = &promises->capability[limit->dimension];

            if (limit->value > 0 && (!*capability || limit->value < *capability))
                *capability = limit->value;
        }
    return promises;
}

static int128 capped(int128 value, int128 capability)
{
    return capability ? MINIMUM(value, capability) : value;
}

static int64_t promised(const struct reservations *reservations, const struct job *job,
                        enum promise promise, struct amount minimum)
{
    int128 value = minimum.value - tally_get(&job->gated, minimum.dimension);

    if (promise == PROMISE_OWED) {
        if (minimum.dimension == reservations->storage)
            return 0;
        value -= tally_get(&job->charged, minimum.dimension);
    }
    return value > 0 ? (int64_t)value : 0;
}

/* The part of a job's minimum that is honoured. */
static struct amount honoured(const struct reservations *reservations,
                              const struct queue_promises *promises, struct amount minimum)
{
    minimum.value = (int64_t)capped(minimum.value, promises->capability[minimum.dimension]);
    if ((double)minimum.value > reservations->cluster[minimum.dimension])
        minimum.value = 0;
    return minimum;
}

/* Adds (1) or subtracts (-1) a reservation, and returns by how much the capped total has moved. */
static struct amounts count(struct reservations *reservations, struct queue_promises *promises,
                            const struct amounts *reserved, int times)
{
    struct amount *moved = ARENA_ARRAY(reservations->cycle->arena, struct amount, reserved->count);

    reservations->changes++;
    for (uint32_t i = 0; i < reserved->count; i++) {
        uint32_t dimension = reserved->items[i].dimension;
        int128 capability = promises->capability[dimension];
        int128 before = capped(promises->asked[dimension], capability);

        promises->asked[dimension] += (int128)times * reserved->items[i].value;
        moved[i] = (struct amount){
            dimension,
            (int64_t)(times * (capped(promises->asked[dimension], capability) - before))};
    }
    return (struct amounts){moved, reserved->count};
}

/* Accepts NULL. */
static int64_t reserved_by(const struct reservations *reservations, const struct job *job,
                           uint32_t dimension)
{
    const struct amounts *reserved = job ? reservations->by_slot[job->slot] : NULL;

    return reserved ? amounts_get(reserved, dimension) : 0;
}

/* Ties go by id. Either may be NULL. */
static const struct job *larger(const struct reservations *reservations, const struct job *left,
                                const struct job *right, uint32_t dimension)
{
    int order = COMPARE(reserved_by(reservations, left, dimension),
                        reserved_by(reservations, right, dimension));

    if (!left || !right)
        return left ? left : right;
    return order > 0 || (!order && strcmp(left->id, right->id) < 0) ? left : right;
}

struct amounts reservations_make(struct reservations *reservations, const struct job *job,
                                 enum promise promise)
{
    const struct amounts *minimums = &job->group.min_resources;
    struct arena *arena = reservations->cycle->arena;
    bool any = false;

    /* Most jobs hold all that they were promised. */
    ARRAY_EACH (minimum, minimums)
        any |= promised(reservations, job, promise, *minimum) > 0;
    if (!any || reservations->by_slot[job->slot])
        return (struct amounts){0};

    struct queue_promises *promises = promises_of(reservations, job->queue);
    struct amount *items = ARENA_ARRAY(arena, struct amount, minimums->count);
    for (uint32_t i = 0; i < minimums->count; i++) {
        items[i] = honoured(reservations, promises, minimums->items[i]);
        items[i].value = promised(reservations, job, promise, items[i]);
    }

    struct amounts reserved = {items, minimums->count};
    reservations->by_slot[job->slot] = arena_copy(arena, &reserved, sizeof(reserved));
    ARRAY_EACH (amount, &reserved) {
        const struct job **largest = &promises->largest[amount->dimension];

        if (amount->value)
            *largest = larger(reservations, *largest, job, amount->dimension);
    }
    return count(reservations, promises, &reserved, 1);
}

struct amounts reservations_release(struct reservations *reservations, const struct job *job)
{
    const struct amounts *reserved = reservations->by_slot[job->slot];

    reservations->by_slot[job->slot] = NULL;
    return reserved ? count(reservations, promises_of(reservations, job->queue), reserved, -1)
                    : (struct amounts){0};
}

static bool is_under(const struct cycle *cycle, const struct queue *queue, const struct queue *top)
{
    for (uint32_t levels = levels_that_limit(cycle, queue); levels > 1 && queue && queue != top;
         levels--)
        queue = queue->parent;
    return queue == top;
}

/* NULL if nobody has been promised any. */
static const struct job *find_largest(const struct reservations *reservations,
                                      const struct queue *queue, uint32_t dimension)
{
    const struct cycle *cycle = reservations->cycle;
    const struct job *largest = NULL;

    ARRAY_EACH (each, &cycle->queues) {
        const struct queue_promises *promises = &reservations->by_queue[(*each)->index];

        if (promises->largest && (!queue || is_under(cycle, *each, queue)))
            largest = larger(reservations, largest, promises->largest[dimension], dimension);
    }
    return reserved_by(reservations, largest, dimension) ? largest : NULL;
}

const char *reservations_describe_largest(const struct reservations *reservations,
                                          const struct queue *queue, uint32_t dimension,
                                          const struct job *asker, const char *preface)
{
    struct cycle *cycle = reservations->cycle;
    struct queue_promises *promises =
        &reservations->by_queue[queue ? queue->index : cycle->queues.count];

    if (!promises->described)
        promises->described =
            ARENA_ARRAY(cycle->arena, struct promise_description, row_width(cycle));

    struct promise_description *last = &promises->described[dimension];
    if (last->changes != reservations->changes || last->preface != preface)
        *last = (struct promise_description){reservations->changes, preface,
                                             .job = find_largest(reservations, queue, dimension)};
    if (!last->job)
        return preface;

    bool named = last->job->group.namespace == asker->group.namespace;
    if (last->texts[named])
        return last->texts[named];

    int64_t milli =
        dimension_milli(dimension, (double)reserved_by(reservations, last->job, dimension));
    return last->texts[named] = arena_printf(
               cycle->arena, "%s%s%s is promised to %s%s in queue %s", preface ? preface : "",
               preface ? "; " : "",
               reason_amount(cycle->model->dimensions.names.items[dimension], milli).text,
               named ? "PodGroup " : "a PodGroup of another namespace", named ? last->job->id : "",
               last->job->queue->name);
}
