#include "core/plan/prospects.h"

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/candidates.h"

enum {
    LARGE_GANG = 16,
    IDLE_BOUND_LIMIT = 4, /* After so many bounds that stopped nobody, searching is cheaper. */
};

/* What the possible victims on one node hold, by dimension. */
struct node_gain {
    uint32_t node;
    double *freed;
};

/* It serves claimants of that queue, or without one of any under that policy, whose priority is no
 * higher. */
struct room_bound {
    const struct queue *queue;
    const struct policy *policy;
    int32_t priority;
    struct amounts named; /* The claimant's resources, which matter to reclaim. */
    struct ARRAY_OF(struct node_gain) gains;
    double *most; /* By dimension: the most room that one of those nodes could have, or -1. */
};

struct least_need job_least_need(struct cycle *cycle, const struct job *job)
{
    bool all_best_effort = job->members.pending_best_effort == job->members.by_status[TASK_PENDING];
    int64_t lacking = job_is_gang(job) ? (int64_t)job->group.minimum -
                                             members_count(&job->members, COUNTED_PIPELINED)
                                       : 0;
    /* If it lacks none, a plan may be for any one pod. */
    bool counts_all = all_best_effort || lacking <= 0;
    const struct shape *last = NULL;
    struct amount *items = NULL;
    uint32_t count = 0;

    ARRAY_EACH (task, &job->tasks) {
        const struct shape *shape = (*task)->pod.shape;

        if ((*task)->at.status != TASK_PENDING || shape == last ||
            (shape->best_effort && !counts_all))
            continue;
        if (!last) {
            count = shape->request.count;
            items = arena_copy(cycle->arena, shape->request.items, count * sizeof(*items));
        }
        for (uint32_t i = 0; last && i < count; i++)
            items[i].value =
                MINIMUM(items[i].value, amounts_get(&shape->request, items[i].dimension));
        last = shape;
    }
    return (struct least_need){{items, count}, MAXIMUM(lacking, 1)};
}

/* Who could be a victim. */

/* `any_queue` asks for an answer that holds whatever the claimant's queue. */
static bool is_alike_for_all(struct instance *self, enum eviction type, bool any_queue)
{
    const struct plugin *plugin = self->plugin;

    return (plugin->preempts_by_rank ||
            (type == EVICTION_RECLAIM && plugin->reclaims_by_queue && !any_queue)) &&
           !(plugin->tells_claimants_apart && plugin->tells_claimants_apart(self));
}

/* Asked about one pod alone, a plugin allows at least what it would among others. Any tier may come
 * to decide, and a plugin whose answer could differ for the next claimant is taken to allow. */
static bool some_tier_may_allow(struct victim_request asked, struct task *task, bool any_queue)
{
    uint32_t tier = UINT32_MAX;
    bool tier_allows = false;

    asked.candidates = (struct task_list){&task, 1, 1};
    EACH_PARTICIPANT (job_policy(asked.job),
                      asked.type == EVICTION_PREEMPT ? HOOK_PREEMPTABLE : HOOK_RECLAIMABLE) {
        bool allowed = true;

        if (self->tier != tier && tier_allows)
            return true;
        if (self->tier == tier && !tier_allows)
            continue;
        if (is_alike_for_all(self, asked.type, any_queue) &&
            !self->plugin->victims(self, &asked, &allowed))
            continue;
        tier_allows = allowed;
        tier = self->tier;
    }
    return tier_allows;
}

bool may_give_way_to_own_job(const struct task *claimant, struct task *task)
{
    const struct victim_request asked = {EVICTION_PREEMPT, claimant->job, claimant,
                                         .within_job = true};

    return !victim_objection(&asked, task) && some_tier_may_allow(asked, task, false);
}

static bool may_be_victim(const struct victim_request *asked, struct task *task, bool any_queue)
{
    enum objection objection = victim_objection(asked, task);

    if (objection_is_for_all(objection) && !(any_queue && objection == OBJECTION_SAME_QUEUE))
        return false;
    return task->at.node && task->at.node->index != NOT_LISTED &&
           (!asked->task || some_tier_may_allow(*asked, task, any_queue));
}

static void add_victim(struct prospects *prospects, const struct cycle *cycle,
                       struct room_bound *bound, const struct task *victim)
{
    uint32_t node = victim->at.node->index;
    uint32_t *slot = &prospects->gain_slots[node];

    if (*slot >= bound->gains.count || bound->gains.items[*slot].node != node) {
        *slot = bound->gains.count;
        ARENA_PUSH(
            &prospects->arena, &bound->gains,
            {node, ARENA_ARRAY(&prospects->arena, double, cycle->model->dimensions.names.count)});
    }
    ARRAY_EACH (amount, task_request(victim))
        bound->gains.items[*slot].freed[amount->dimension] += (double)amount->value;
}

static void add_victims_of(struct prospects *prospects, const struct cycle *cycle,
                           struct room_bound *bound, const struct victim_request *asked,
                           const struct queue *queue)
{
    JOBS_EACH (job, &queue->jobs) {
        if (!members_holding(&(*job)->members))
            continue;
        ARRAY_EACH (task, &(*job)->tasks)
            __builtin_prefetch(&(*task)->pod.preemptable);
        ARRAY_EACH (task, &(*job)->tasks)
            if (may_be_victim(asked, *task, !bound->queue))
                add_victim(prospects, cycle, bound, *task);
    }
}

/* Bounds. */

static double *nothing_known(struct prospects *prospects, const struct cycle *cycle)
{
    uint32_t width = cycle->model->dimensions.names.count;
    double *most = ARENA_ARRAY(&prospects->arena, double, width);

    for (uint32_t dimension = 0; dimension < width; dimension++)
        most[dimension] = -1;
    return most;
}

static struct room_bound *add_bound(struct prospects *prospects, struct cycle *cycle,
                                    const struct victim_request *asked, const struct queue *queue)
{
    struct room_bound *bound = ARENA_NEW(&prospects->arena, struct room_bound);

    *bound = (struct room_bound){queue, job_policy(asked->job), asked->job->priority,
                                 .most = nothing_known(prospects, cycle)};
    if (asked->task)
        bound->named = *task_request(asked->task);
    if (!prospects->gain_slots)
        prospects->gain_slots =
            ARENA_ARRAY(&prospects->arena, uint32_t, cycle->columns->nodes.count);
    if (!eviction_reclaims(asked->type))
        add_victims_of(prospects, cycle, bound, asked, queue);
    for (uint32_t i = 0; eviction_reclaims(asked->type) && i < cycle->queues.count; i++)
        if (cycle->queues.items[i]->reclaimable)
            add_victims_of(prospects, cycle, bound, asked, cycle->queues.items[i]);
    ARENA_PUSH(&prospects->arena, &prospects->bounds, bound);
    return bound;
}

static double most_free(struct prospects *prospects, struct cycle *cycle, uint32_t dimension)
{
    if (!prospects->most_free)
        prospects->most_free = nothing_known(prospects, cycle);

    double *most = &prospects->most_free[dimension];
    if (*most >= 0)
        return *most;

    const double *future = columns_get(cycle->columns, dimension)->future;
    *most = 0;
    for (uint32_t i = 0; i < cycle->columns->nodes.count; i++)
        *most = MAXIMUM(*most, future[i]);
    return *most;
}

static double most_gained(struct cycle *cycle, const struct room_bound *bound, uint32_t dimension)
{
    double *most = &bound->most[dimension];

    if (*most >= 0)
        return *most;

    const double *future = columns_get(cycle->columns, dimension)->future;
    *most = 0;
    ARRAY_EACH (gain, &bound->gains)
        *most = MAXIMUM(*most, future[gain->node] + gain->freed[dimension]);
    return *most;
}

int64_t pods_that_fit(struct cycle *cycle, const struct least_need *need, uint32_t node,
                      const double *freed)
{
    int64_t pods = need->pods;

    ARRAY_EACH (amount, &need->each) {
        double room = columns_get(cycle->columns, amount->dimension)->future[node] +
                      (freed ? freed[amount->dimension] : 0);

        if (amount->value > 0 && room < (double)amount->value * (double)pods)
            pods = (int64_t)(MAXIMUM(room, 0) / (double)amount->value);
    }
    return pods;
}

/* `bound` is NULL for free room alone. */
static bool has_room_for(struct prospects *prospects, struct cycle *cycle,
                         const struct room_bound *bound, const struct least_need *need)
{
    int64_t missing = need->pods;
    bool may_be_free = true;
    bool may_be_gained = bound;

    ARRAY_EACH (amount, &need->each) {
        may_be_free &= most_free(prospects, cycle, amount->dimension) >= (double)amount->value;
        may_be_gained =
            may_be_gained && most_gained(cycle, bound, amount->dimension) >= (double)amount->value;
    }
    for (uint32_t i = 0; may_be_gained && missing > 0 && i < bound->gains.count; i++) {
        const struct node_gain *gain = &bound->gains.items[i];

        missing -= pods_that_fit(cycle, need, gain->node, gain->freed) -
                   (may_be_free ? pods_that_fit(cycle, need, gain->node, NULL) : 0);
    }
    for (uint32_t i = 0; may_be_free && missing > 0 && i < cycle->columns->nodes.count; i++)
        missing -= pods_that_fit(cycle, need, i, NULL);
    return missing <= 0;
}

/* Returns whether bounds are worth having for a job that needs so many pods. One that has waited
 * before is likely to fail again, but that is acted on only until the action's first success. */
static bool begin_question(struct prospects *prospects, const struct cycle *cycle,
                           const struct job *job, int64_t pods)
{
    uint64_t state = trial_state_at(cycle, trial_mark(cycle));

    if (state != prospects->state) {
        arena_reset(&prospects->arena);
        *prospects = (struct prospects){state, .has_changed = prospects->questions > 0,
                                        .arena = prospects->arena};
    }
    return (++prospects->questions > 1 || pods >= LARGE_GANG ||
            (job->wait_reason && !prospects->has_changed)) &&
           !cycle->request->plain && !cycle->asks_outside;
}

static bool name_the_same(const struct amounts *left, const struct amounts *right)
{
    bool same = left->count == right->count;

    for (uint32_t i = 0; same && i < left->count; i++)
        same = left->items[i].dimension == right->items[i].dimension &&
               !left->items[i].value == !right->items[i].value;
    return same;
}

/* A pending pod that stands for all of the job's; NULL if none does. */
static const struct task *typical_task(const struct job *job, enum eviction type)
{
    const struct task *typical = NULL;

    ARRAY_EACH (task, &job->tasks) {
        if ((*task)->at.status != TASK_PENDING)
            continue;
        if (typical && type == EVICTION_RECLAIM &&
            !name_the_same(task_request(typical), task_request(*task)))
            return NULL;
        typical = *task;
    }
    return typical;
}

/* Whether the bound leaves out nobody that the claimant could evict. */
static bool covers(const struct room_bound *bound, const struct victim_request *asked)
{
    if (bound->priority < asked->job->priority)
        return false;
    if (!bound->queue)
        return bound->policy == job_policy(asked->job);
    return bound->queue == asked->job->queue &&
           (asked->type != EVICTION_RECLAIM ||
            name_the_same(&bound->named, task_request(asked->task)));
}

bool prospects_for_job(struct prospects *prospects, struct cycle *cycle, enum eviction type,
                       const struct job *job)
{
    const struct task *task = typical_task(job, type);
    const bool by_task = type == EVICTION_PREEMPT || type == EVICTION_RECLAIM;
    const struct victim_request asked = {type, job, .task = by_task ? task : NULL};
    struct least_need need = job_least_need(cycle, job);
    bool has_bound_for_all = !eviction_reclaims(type);

    if (!task || !begin_question(prospects, cycle, job, need.pods))
        return true;
    ARRAY_EACH (bound, &prospects->bounds) {
        if (!covers(*bound, &asked))
            continue;
        if (!has_room_for(prospects, cycle, *bound, &need))
            return false;
        if ((*bound)->queue && (*bound)->priority == job->priority)
            return true;
        has_bound_for_all |= !(*bound)->queue;
    }
    if (!has_bound_for_all &&
        !has_room_for(prospects, cycle, add_bound(prospects, cycle, &asked, NULL), &need))
        return false;
    if (eviction_reclaims(type) && prospects->idle_bounds == IDLE_BOUND_LIMIT)
        return true;

    bool has_room =
        has_room_for(prospects, cycle, add_bound(prospects, cycle, &asked, job->queue), &need);
    prospects->idle_bounds += has_room;
    return has_room;
}

bool prospects_of_free_room(struct prospects *prospects, struct cycle *cycle,
                            const struct task *task)
{
    return !begin_question(prospects, cycle, task->job, 1) ||
           has_room_for(prospects, cycle, NULL, &(struct least_need){*task_request(task), 1});
}

void prospects_deinit(struct prospects *prospects)
{
    arena_deinit(&prospects->arena);
}
