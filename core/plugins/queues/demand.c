#include "core/plugins/queues/demand.h"

#include "core/base/text.h"
#include "core/cycle/hooks.h"
#include "core/search/evaluate.h"

/* Supply. */

enum usability {
    USABLE,
    USABLE_IF_TOLERATED,
    UNUSABLE,
};

static enum usability usability_of(const struct node *node)
{
    enum usability usability = node->machine.cordoned ? UNUSABLE : USABLE;

    ARRAY_EACH (taint, &node->machine.taints) {
        if (taint->effect != EFFECT_NO_SCHEDULE && taint->effect != EFFECT_NO_EXECUTE)
            continue;
        if (text_starts_with(taint->key, "node.kubernetes.io/"))
            return UNUSABLE;
        usability = MAXIMUM(usability, USABLE_IF_TOLERATED);
    }
    return usability;
}

/* One pending pod for each set of constraints that has a toleration. */
static struct task_list tolerant_pods(struct cycle *cycle)
{
    struct task_list pods = {0};
    struct table seen = {0};

    ARRAY_EACH (job, &cycle->waiting)
        ARRAY_EACH (task, &(*job)->tasks) {
            const struct constraints *constraints = (*task)->pod.shape->constraints;

            if ((*task)->at.status != TASK_PENDING || !constraints->tolerations.count ||
                set_has(&seen, constraints))
                continue;
            set_add(&seen, (void *)constraints);
            ARENA_PUSH(cycle->arena, &pods, *task);
        }
    table_deinit(&seen);
    return pods;
}

static bool suits_any(const struct node *node, const struct task_list *pods)
{
    ARRAY_EACH (task, pods) {
        const struct constraints *constraints = (*task)->pod.shape->constraints;

        if (node_is_tolerated(node, constraints) &&
            constraints_select(constraints, node->machine.labels, node->name))
            return true;
    }
    return false;
}

static void count_unusable(const struct node *node, int128 *total)
{
    row_add(total, &node->machine.allocatable, -1);
    ARRAY_EACH (task, &node->tasks)
        if (task_is_in_cycle(*task) && status_is_charged((*task)->at.status))
            row_add(total, task_request(*task), 1);
}

struct usable_room usable_room_measure(struct cycle *cycle)
{
    struct columns *columns = cycle->columns;
    uint32_t width = row_width(cycle);
    struct usable_room supply = {ARENA_ARRAY(cycle->arena, double, width),
                                 ARENA_ARRAY(cycle->arena, double, width)};
    bool *usable = ARENA_ARRAY(cycle->arena, bool, columns->nodes.count);
    int128 *total = row_of_zeros(cycle);
    struct task_list tolerant = {0};
    bool listed = false;

    row_add_tally(total, &columns->total);
    for (uint32_t i = 0; i < columns->nodes.count; i++) {
        const struct node *node = columns->nodes.items[i];
        enum usability usability = usability_of(node);

        if (usability == USABLE_IF_TOLERATED && !listed) {
            tolerant = tolerant_pods(cycle);
            listed = true;
        }
        usable[i] = usability == USABLE || (usability != UNUSABLE && suits_any(node, &tolerant));
        if (!usable[i])
            count_unusable(node, total);
    }
    for (uint32_t dimension = 0; dimension < width; dimension++) {
        const double *future =
            total[dimension] > 0 ? columns_get(columns, dimension)->future : NULL;

        supply.total[dimension] = to_real(total[dimension]);
        for (uint32_t i = 0; future && i < columns->nodes.count; i++)
            supply.free[dimension] += usable[i] ? or_zero(future[i]) : 0;
    }
    return supply;
}

/* Demand. */

struct places {
    const struct shape *shape;
    const struct policy *policy;
    int64_t count;             /* Counted no further than the pods that are pending. */
    const struct job *used_by; /* The job that is being measured has taken `used` of them. */
    int64_t used;
};

static bool is_for_task(const void *item, const void *key)
{
    const struct places *places = item;
    const struct task *task = key;

    return places->shape == task->pod.shape && places->policy == job_policy(task->job);
}

static int64_t count_places(struct cycle *cycle, const struct task *task)
{
    const uint8_t *ranks = fixed_ranks(cycle, task);
    int64_t wanted = (int64_t)task->pod.shape->pending_tasks;
    int64_t count = 0;

    for (uint32_t i = 0; i < cycle->columns->nodes.count && count < wanted; i++) {
        const struct amounts *allocatable = &cycle->columns->nodes.items[i]->machine.allocatable;
        int64_t here = ranks[i] == RANK_REFUSED ? 0 : wanted;

        ARRAY_EACH (amount, task_request(task))
            if (here && amount->value > 0)
                here = MINIMUM(here, amounts_get(allocatable, amount->dimension) / amount->value);
        count += MAXIMUM(here, 0);
    }
    return count;
}

static bool take_place(struct demand_meter *meter, const struct task *task)
{
    uint64_t hash = task->pod.shape->shared.hash;
    struct places *places = table_find(&meter->by_shape, hash, is_for_task, task);

    if (!places) {
        places = ARENA_NEW(meter->cycle->arena, struct places);
        *places = (struct places){task->pod.shape, job_policy(task->job),
                                  .count = count_places(meter->cycle, task)};
        table_insert(&meter->by_shape, hash, places);
    }
    if (places->used_by != task->job) {
        places->used_by = task->job;
        places->used = 0;
    }
    return places->used++ < places->count;
}

static bool could_be_placed(const struct task *task)
{
    return task->at.status == TASK_PENDING && (!task->pod.gated || task->pod.queue_gated) &&
           !task->stored->object.fault;
}

int32_t demand_measure(struct demand_meter *meter, const struct job *job, int128 *row)
{
    struct cycle *cycle = meter->cycle;
    size_t size = row_width(cycle) * sizeof(*row);
    int32_t count = 0;

    memset(row, 0, size);
    if (job_is_pending(job) && cycle_admits(cycle, job->queue))
        return 0;
    ARRAY_EACH (task, &job->tasks)
        if (could_be_placed(*task) && take_place(meter, *task)) {
            row_add(row, task_request(*task), 1);
            count++;
        }
    if (members_count(&job->members, COUNTED_PROMISED) + count >= job->group.minimum ||
        !job_is_gang(job))
        return count;
    memset(row, 0, size);
    return 0;
}

void demand_meter_deinit(struct demand_meter *meter)
{
    table_deinit(&meter->by_shape);
}

/* Admission. */

static int128 wanted_by(const struct job *job, uint32_t dimension)
{
    int128 pods = tally_get(&job->charged, dimension) + tally_get(&job->pending, dimension);

    return MAXIMUM(pods, amounts_get(&job->group.min_resources, dimension));
}

bool queue_stays_within(const struct job *job, uint32_t dimension, int128 limit)
{
    int128 left = limit - wanted_by(job, dimension);

    for (uint32_t i = 0; left >= 0 && i < job->queue->jobs.count; i++) {
        const struct job *other = job->queue->jobs.items[i];
        int128 held = tally_get(&other->charged, dimension);
        int64_t promised = job_is_pending(job) && other->phase == PHASE_INQUEUE
                               ? amounts_get(&other->group.min_resources, dimension)
                               : 0;

        left -= other == job ? 0 : MAXIMUM(held, promised);
    }
    return left >= 0;
}

static bool names_all_devices(const struct amounts *guarantee, const struct job *job)
{
    ARRAY_EACH (amount, &job->group.min_resources)
        if (amount->dimension > DIMENSION_PODS && amount->value > 0 &&
            !amounts_get(guarantee, amount->dimension))
            return false;
    for (uint32_t dimension = DIMENSION_PODS + 1; dimension < job->pending.width; dimension++)
        if (job->pending.values[dimension] > 0 && !amounts_get(guarantee, dimension))
            return false;
    return true;
}

bool job_is_within_guarantee(const struct job *job)
{
    const struct amounts *guarantee = &job->queue->guarantee;
    bool covered = false;

    if (amounts_are_empty(guarantee) || !names_all_devices(guarantee, job))
        return false;
    ARRAY_EACH (amount, guarantee) {
        if (!is_rationed(amount) || wanted_by(job, amount->dimension) <= 0)
            continue;
        if (!queue_stays_within(job, amount->dimension, amount->value))
            return false;
        covered = true;
    }
    return covered;
}

bool refusal_is_for_others(const struct reason *why)
{
    return (why->code == REASON_QUEUE_QUOTA || why->code == REASON_OVERCOMMITTED) &&
           why->needed <= why->limit;
}
