#include "core/plugins/forecast/need.h"

#include <string.h>

#include "core/cycle/hooks.h"
#include "core/plan/tasks.h"
#include "core/search/evaluate.h"

/* A job with more shapes than this is not planned for: each costs a pass over the nodes. */
enum {
    SET_LIMIT = 64
};

struct suitable_nodes {
    uint64_t selection;
    const struct policy *policy;
    const uint8_t *suits;
};

static bool is_for_task(const void *item, const void *key)
{
    const struct suitable_nodes *known = item;
    const struct task *task = key;

    return known->selection == task->pod.shape->constraints->selection &&
           known->policy == job_policy(task->job);
}

static const uint8_t *suitable_for(struct needs *needs, const struct task *task)
{
    struct cycle *cycle = needs->cycle;
    const uint64_t selection = task->pod.shape->constraints->selection;
    const uint64_t hash = hash_bytes(&selection, sizeof(selection), 0);
    struct suitable_nodes *known = table_find(&needs->suitable, hash, is_for_task, task);

    if (!known) {
        const uint8_t *ranks = fixed_ranks(cycle, task);
        uint32_t count = cycle->columns->nodes.count;

        known = ARENA_NEW(cycle->arena, struct suitable_nodes);
        *known = (struct suitable_nodes){selection, job_policy(task->job), NULL};
        if (count && memchr(ranks, RANK_REFUSED, count))
            known->suits = arena_copy(cycle->arena, ranks, count);
        table_insert(&needs->suitable, hash, known);
    }
    return known->suits;
}

static bool add_pod(struct needs *needs, struct need *need, const struct task *task)
{
    const struct shape *shape = task->pod.shape;

    ARRAY_EACH (set, &need->sets)
        if (set->shape == shape->shared.serial) {
            set->count++;
            return true;
        }
    ARENA_PUSH(needs->cycle->arena, &need->sets,
               {shape->request, suitable_for(needs, task), 1, shape->shared.serial});
    return need->sets.count <= SET_LIMIT;
}

static void add_future_pods(struct arena *arena, struct need *need, const struct job *job)
{
    const struct amounts *minimum = &job->group.min_resources;
    struct amount *each = ARENA_ARRAY(arena, struct amount, minimum->count);
    int32_t count = MAXIMUM(job->group.minimum, 1);
    uint64_t shape = 0;

    for (uint32_t i = 0; i < minimum->count; i++) {
        each[i] = (struct amount){minimum->items[i].dimension, minimum->items[i].value / count};
        shape = hash_bytes(&each[i].value, sizeof(each[i].value), shape + each[i].dimension);
    }
    ARENA_PUSH(arena, &need->sets, {{each, minimum->count}, NULL, count, shape});
}

static struct amounts total_of(struct cycle *cycle, const struct need *need)
{
    struct ARRAY_OF(struct amount) total = {0};
    struct tally sum = {0};

    ARRAY_EACH (set, &need->sets)
        for (int32_t i = 0; i < set->count; i++)
            tally_add(cycle->arena, &sum, &set->request, 1);
    ARRAY_EACH (dimension, &cycle->model->dimensions.order)
        if (tally_get(&sum, *dimension) > 0)
            ARENA_PUSH(cycle->arena, &total, {*dimension, saturate(tally_get(&sum, *dimension))});
    return (struct amounts){total.items, total.count};
}

struct need need_of(struct needs *needs, const struct job *job)
{
    struct cycle *cycle = needs->cycle;
    int32_t missing = job->group.minimum - members_count(&job->members, COUNTED_PIPELINED);
    struct heap tasks = task_heap(cycle, job, task_needs_room);
    struct need need = {0};

    missing = job_is_gang(job) ? MAXIMUM(missing, 1) : 1;
    if (!job->tasks.count && job_has_min_resources(job)) {
        add_future_pods(cycle->arena, &need, job);
        need.total = job->group.min_resources;
        return need;
    }
    for (; missing > 0; missing--)
        if (!tasks.count || !add_pod(needs, &need, heap_pop(&tasks)))
            return (struct need){0};
    need.total = total_of(cycle, &need);
    return need;
}

bool job_suits_any(struct needs *needs, const struct job *job, const uint32_t *nodes,
                   uint32_t count)
{
    const uint8_t *refused = NULL;

    ARRAY_EACH (task, &job->tasks) {
        if ((*task)->at.status != TASK_PENDING)
            continue;

        const uint8_t *suits = suitable_for(needs, *task);
        for (uint32_t i = 0; i < count && (!suits || suits != refused); i++)
            if (!suits || suits[nodes[i]])
                return true;
        refused = suits;
    }
    return count && !job->tasks.count;
}

void needs_deinit(struct needs *needs)
{
    table_deinit(&needs->suitable);
}
