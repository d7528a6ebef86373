/* least_harm.c - evictions that cost as little as they can.
 *
 * Its flag gives every tier a say on victims, and has preempt and reclaim use
 * plan/victims_cheapest.h. The hooks here protect young pods, and admit a job that could evict:
 * until it is admitted it may have no pods, and no action would evict for it. */
#include <string.h>

#include "core/cycle/hooks.h"
#include "core/plan/candidates.h"
#include "core/plugins/declarations.h"
#include "core/plugins/queues/demand.h"
#include "core/plugins/queues/durations.h"

#define MIN_RUNTIME "least-harm.minRuntime"

/* What could be evicted for a queue's jobs, as last worked out. They come in order of priority. */
struct evictable {
    bool known;
    int32_t priority;
    uint32_t dimension;
    int128 amount;
};

struct least_harm {
    int64_t min_runtime_ms;
    struct evictable *by_preempt; /* By queue index. */
    struct evictable *by_reclaim;
};

static int64_t min_runtime_ms(const struct doc *arguments)
{
    return positive_duration_ms(doc_text(doc_get(arguments, MIN_RUNTIME)));
}

static void least_harm_check(const struct doc *arguments, struct checker *checker)
{
    if (doc_get(arguments, MIN_RUNTIME) && !min_runtime_ms(arguments))
        checker_report(checker, SEVERITY_ERROR, doc_get(arguments, MIN_RUNTIME),
                       MIN_RUNTIME " must be a positive duration, such as 90s or 10m");
}

static void *least_harm_open(struct instance *self)
{
    struct cycle *cycle = self->cycle;
    struct least_harm *state = ARENA_NEW(cycle->arena, struct least_harm);

    *state = (struct least_harm){min_runtime_ms(self->arguments),
                                 ARENA_ARRAY(cycle->arena, struct evictable, cycle->queues.count),
                                 ARENA_ARRAY(cycle->arena, struct evictable, cycle->queues.count)};
    return state;
}

/* The minimum run time. */

static bool is_young(const struct instance *self, const struct task *task)
{
    int64_t runtime_ms = ((const struct least_harm *)self->state)->min_runtime_ms;

    return runtime_ms && task->pod.started_ms > self->cycle->time_ms - runtime_ms;
}

static bool least_harm_victims(struct instance *self, const struct victim_request *asked,
                               bool *allowed)
{
    for (uint32_t i = 0; i < asked->candidates.count; i++)
        allowed[i] = !is_young(self, asked->candidates.items[i]);
    return ((const struct least_harm *)self->state)->min_runtime_ms > 0;
}

/* Not in victims(): the deadline is recorded, and must not depend on which searches were spared. */
static void least_harm_close(struct instance *self)
{
    int64_t runtime_ms = ((const struct least_harm *)self->state)->min_runtime_ms;
    struct cycle *cycle = self->cycle;

    for (uint32_t i = 0; runtime_ms && cycle->waiting.count && i < cycle->columns->nodes.count; i++)
        ARRAY_EACH (task, &cycle->columns->nodes.items[i]->tasks)
            if (task_is_in_cycle(*task) && (*task)->pod.started_ms != TIME_NEVER)
                cycle_wake_at(cycle, (*task)->pod.started_ms + runtime_ms);
}

/* Admission. */

static bool conf_evicts(const struct job *job, bool reclaims)
{
    ARRAY_EACH (listed, &job_policy(job)->actions)
        if (listed->action->evicts && eviction_reclaims(listed->action->eviction) == reclaims)
            return true;
    return false;
}

/* The gang actions take whole gangs whatever the plugin that guards them says. */
static bool gangs_are_guarded(const struct job *job, bool reclaims)
{
    ARRAY_EACH (listed, &job_policy(job)->actions)
        if (listed->action->eviction == (reclaims ? EVICTION_GANG_RECLAIM : EVICTION_GANG_PREEMPT))
            return false;
    EACH_PARTICIPANT (job_policy(job), reclaims ? HOOK_RECLAIMABLE : HOOK_PREEMPTABLE)
        if (self->plugin->keeps_gangs_whole)
            return true;
    return false;
}

static int128 evictable_of(const struct instance *self, const struct job *victim,
                           uint32_t dimension, bool guarded)
{
    int32_t holding = members_holding(&victim->members);
    int32_t spare = members_count(&victim->members, COUNTED_PLACED) - victim->group.minimum;
    int128 amount = 0;

    if (!holding || (guarded && spare <= 0))
        return 0;
    ARRAY_EACH (task, &victim->tasks)
        if (status_holds((*task)->at.status) && (*task)->pod.preemptable &&
            !(*task)->pod.critical && !is_young(self, *task))
            amount += amounts_get(task_request(*task), dimension);
    return guarded && spare < holding ? amount * spare / holding : amount;
}

static int128 evictable_for(struct instance *self, const struct job *job, uint32_t dimension,
                            bool reclaims)
{
    struct least_harm *state = self->state;
    struct evictable *known =
        &(reclaims ? state->by_reclaim : state->by_preempt)[job->queue->index];
    int32_t priority = reclaims ? 0 : job->priority;
    bool guarded = gangs_are_guarded(job, reclaims);

    if (known->known && known->priority == priority && known->dimension == dimension)
        return known->amount;
    *known = (struct evictable){true, priority, dimension, 0};
    ARRAY_EACH (queue, &self->cycle->queues) {
        if (reclaims ? *queue == job->queue || !(*queue)->reclaimable : *queue != job->queue)
            continue;
        ARRAY_EACH (victim, &(*queue)->jobs)
            if (reclaims || (*victim)->priority < priority)
                known->amount += evictable_of(self, *victim, dimension, guarded);
    }
    return known->amount;
}

/* proportion gives no share for pods that do not exist yet, so the weights must say. */
static bool is_within_share(struct instance *self, const struct job *job, uint32_t dimension)
{
    struct cycle *cycle = self->cycle;
    struct tally request = {0};
    int128 weights = 0;

    if (!policy_plugin(self->policy, &proportion_plugin)) {
        tally_add(cycle->arena, &request, &job->group.min_resources, 1);
        return job_may_reclaim(cycle, job, &request);
    }
    ARRAY_EACH (queue, &cycle->queues)
        weights += (*queue)->jobs.count ? MAXIMUM((*queue)->weight, 0) : 0;

    int128 share =
        weights ? tally_get(&cycle->columns->total, dimension) * job->queue->weight / weights : 0;
    int64_t guarantee = amounts_get(&job->queue->guarantee, dimension);
    return queue_stays_within(job, dimension, MAXIMUM(share, guarantee));
}

/* What jobs of its queue that come before it have been admitted for, and do not hold yet. */
static int128 promised_before(const struct job *job, uint32_t dimension)
{
    int128 promised = 0;

    ARRAY_EACH (other, &job->queue->waiting) {
        int128 owed = amounts_get(&(*other)->group.min_resources, dimension) -
                      tally_get(&(*other)->charged, dimension);

        if ((*other)->phase == PHASE_INQUEUE && (*other)->priority >= job->priority)
            promised += MAXIMUM(owed, 0);
    }
    return promised;
}

/* No more jobs are admitted than evictions could start. */
static bool least_harm_waives_refusal(struct instance *self, const struct job *job,
                                      const struct reason *why)
{
    if (!refusal_is_for_others(why))
        return false;

    uint32_t dimension = dimension_find(&self->cycle->model->dimensions, why->resource);
    bool own_limit = why->object && !strcmp(why->object, job->queue->name);
    int128 evictable = conf_evicts(job, false) ? evictable_for(self, job, dimension, false) : 0;

    if (!own_limit && conf_evicts(job, true) && is_within_share(self, job, dimension))
        evictable += evictable_for(self, job, dimension, true);
    if (!evictable)
        return false;
    evictable -= promised_before(job, dimension);
    return (int128)why->available + dimension_milli(dimension, to_real(evictable)) >= why->needed;
}

const struct plugin least_harm_plugin = {
    .name = "least-harm",
    .arguments = (const struct argument[]){{MIN_RUNTIME, ARGUMENT_OTHER}, {0}},
    .check = least_harm_check,
    .open = least_harm_open,
    .close = least_harm_close,
    .waives_refusal = least_harm_waives_refusal,
    .victims = least_harm_victims,
    .preempts_by_rank = true,
    .wants_cheapest_victims = true,
};
