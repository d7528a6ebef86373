#include "core/plan/prospects.h"

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/candidates.h"

enum {
    LARGE_GANG = 16
};

struct dimension_bound {
    double *room; /* By node. */
    double most;
};

struct room_bound {
    const struct job *claimant; /* The first that asked; NULL for free room alone. */
    struct amounts named;       /* Its resources, which matter to reclaim. */
    struct task_list victims;
    struct dimension_bound *dimensions;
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

static bool is_alike_for_all(struct instance *self, enum eviction type)
{
    const struct plugin *plugin = self->plugin;

    return (plugin->preempts_by_rank || (type == EVICTION_RECLAIM && plugin->reclaims_by_queue)) &&
           !(plugin->tells_claimants_apart && plugin->tells_claimants_apart(self));
}

/* Asked about one pod alone, a plugin allows at least what it would among others. Any tier may come
 * to decide, and a plugin whose answer could differ for the next claimant is taken to allow. */
static bool some_tier_may_allow(const struct victim_request *asked)
{
    uint32_t tier = UINT32_MAX;
    bool tier_allows = false;

    EACH_PARTICIPANT (job_policy(asked->job),
                      asked->type == EVICTION_PREEMPT ? HOOK_PREEMPTABLE : HOOK_RECLAIMABLE) {
        bool allowed = true;

        if (self->tier != tier && tier_allows)
            return true;
        if (is_alike_for_all(self, asked->type) && !self->plugin->victims(self, asked, &allowed))
            continue;
        tier_allows = allowed && (tier_allows || self->tier != tier);
        tier = self->tier;
    }
    return tier_allows;
}

static void find_victims(struct prospects *prospects, struct cycle *cycle, struct room_bound *bound,
                         struct victim_request *asked)
{
    ARRAY_EACH (node, &cycle->columns->nodes)
        ARRAY_EACH (task, &(*node)->tasks) {
            asked->candidates = (struct task_list){task, 1, 1};
            if (!objection_is_for_all(victim_objection(asked, *task)) && some_tier_may_allow(asked))
                ARENA_PUSH(&prospects->arena, &bound->victims, *task);
        }
}

/* Bounds. */

static const struct dimension_bound *bound_on(struct prospects *prospects, struct cycle *cycle,
                                              struct room_bound *bound, uint32_t dimension)
{
    struct dimension_bound *on = &bound->dimensions[dimension];
    uint32_t count = cycle->columns->nodes.count;

    if (on->room)
        return on;
    on->room = arena_copy(&prospects->arena, columns_get(cycle->columns, dimension)->future,
                          cycle->columns->padded_count * sizeof(double));
    ARRAY_EACH (victim, &bound->victims)
        on->room[(*victim)->at.node->index] +=
            (double)amounts_get(task_request(*victim), dimension);
    for (uint32_t i = 0; i < count; i++)
        on->most = MAXIMUM(on->most, on->room[i]);
    return on;
}

static bool has_room_for(struct prospects *prospects, struct cycle *cycle, struct room_bound *bound,
                         const struct least_need *need)
{
    int64_t missing = need->pods;

    ARRAY_EACH (amount, &need->each)
        if (bound_on(prospects, cycle, bound, amount->dimension)->most < (double)amount->value)
            return false;
    for (uint32_t i = 0; missing > 0 && i < cycle->columns->nodes.count; i++) {
        int64_t times = missing;

        ARRAY_EACH (amount, &need->each)
            times =
                times_it_fits(amount->value, bound->dimensions[amount->dimension].room[i], times);
        missing -= times;
    }
    return missing <= 0;
}

/* Returns whether bounds are worth having for a job that needs so many pods. */
static bool begin_question(struct prospects *prospects, const struct cycle *cycle, int64_t pods)
{
    uint64_t state = trial_state_at(cycle, trial_mark(cycle));

    if (state != prospects->state) {
        arena_reset(&prospects->arena);
        *prospects = (struct prospects){state, .arena = prospects->arena};
    }
    return (++prospects->questions > 1 || pods >= LARGE_GANG) && !cycle->request->plain &&
           !cycle->asks_outside;
}

static struct room_bound *add_bound(struct prospects *prospects, const struct cycle *cycle)
{
    struct room_bound *bound = ARENA_NEW(&prospects->arena, struct room_bound);

    bound->dimensions = ARENA_ARRAY(&prospects->arena, struct dimension_bound,
                                    cycle->model->dimensions.names.count);
    ARENA_PUSH(&prospects->arena, &prospects->bounds, bound);
    return bound;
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

static bool serves(const struct room_bound *bound, enum eviction type, const struct task *task)
{
    return bound->claimant && bound->claimant->queue == task->job->queue &&
           bound->claimant->priority == task->job->priority &&
           (type != EVICTION_RECLAIM || name_the_same(&bound->named, task_request(task)));
}

bool prospects_for_job(struct prospects *prospects, struct cycle *cycle, enum eviction type,
                       const struct job *job)
{
    const struct task *task = typical_task(job, type);
    struct least_need need = job_least_need(cycle, job);

    ASSERT(type == EVICTION_PREEMPT || type == EVICTION_RECLAIM);
    if (!task || !begin_question(prospects, cycle, need.pods))
        return true;
    ARRAY_EACH (bound, &prospects->bounds)
        if (serves(*bound, type, task))
            return has_room_for(prospects, cycle, *bound, &need);

    struct room_bound *bound = add_bound(prospects, cycle);
    bound->claimant = job;
    bound->named = *task_request(task);
    find_victims(prospects, cycle, bound, &(struct victim_request){type, job, .task = task});
    return has_room_for(prospects, cycle, bound, &need);
}

bool prospects_of_free_room(struct prospects *prospects, struct cycle *cycle,
                            const struct task *task)
{
    if (!begin_question(prospects, cycle, 1))
        return true;

    struct room_bound *bound =
        prospects->bounds.count ? prospects->bounds.items[0] : add_bound(prospects, cycle);
    ASSERT(!bound->claimant);
    return has_room_for(prospects, cycle, bound, &(struct least_need){*task_request(task), 1});
}

void prospects_deinit(struct prospects *prospects)
{
    arena_deinit(&prospects->arena);
}
