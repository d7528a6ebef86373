/* preempt.c - evicts within a queue: first for one job from others, then within each job. */
#include "core/actions/lineup.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/victims_cheapest.h"
#include "core/plan/victims_fewest.h"
#include "core/plan/victims_in_order.h"

static void *preempt_init(const struct doc *arguments)
{
    struct preempt_settings *settings = NEW(struct preempt_settings);

    settings->weighs_options = argument_boolean(arguments, "enableTopologyAwarePreemption", false);
    settings->percentage = argument_integer(arguments, "minCandidateNodesPercentage", 10);
    settings->fewest = argument_integer(arguments, "minCandidateNodesAbsolute", 1);
    settings->most = argument_integer(arguments, "maxCandidateNodesAbsolute", 100);
    return settings;
}

static bool search_for_room(struct evictor *evictor)
{
    const struct preempt_settings *settings =
        policy_action(job_policy(evictor->claimant->job), evictor->cycle->action)->state;

    if (job_policy(evictor->claimant->job)->wants_cheapest_victims)
        return evict_cheapest(evictor, NULL);
    if (settings->weighs_options)
        return evict_fewest(evictor, settings);
    return search_by_score(
        evictor->cycle,
        &(struct search){evictor->claimant, SEARCH_EVICTION, .refusals = evictor->refusals.number},
        evict_in_order, evictor);
}

static void preempt_within(struct evictor *evictor, struct job *job)
{
    struct cycle *cycle = evictor->cycle;
    struct heap tasks = task_heap(cycle, job, task_is_ungated);
    uint32_t mark = trial_mark(cycle);

    while (tasks.count && evictor_attempt(evictor, heap_pop(&tasks), search_for_room))
        continue;
    settle_evictions(cycle, job, mark);
}

/* Only the gang actions know how to keep a job within its domain. */
static bool is_plain_claimant(struct cycle *cycle, struct job *job)
{
    return !job_has_topology(job) && job_is_claimant(cycle, job);
}

static void preempt_run(struct cycle *cycle)
{
    struct lineup lineup = lineup_create(cycle, is_plain_claimant, RANKS_SHIFT);
    struct evictor between = {cycle, EVICTION_PREEMPT, .within_job = false};
    struct evictor within = {cycle, EVICTION_PREEMPT, .within_job = true};

    for (struct queue *queue; (queue = heap_pop(&lineup.queues));) {
        struct job_list claimants = {0};

        for (struct job *job; (job = lineup_take(&lineup, queue));) {
            uint32_t mark = trial_mark(cycle);

            ARENA_PUSH(cycle->arena, &claimants, job);
            evictor_plan(&between, job, search_for_room);
            settle_evictions(cycle, job, mark);
        }
        ARRAY_EACH (job, &claimants)
            preempt_within(&within, *job);
    }
    evictor_deinit(&between);
    evictor_deinit(&within);
}

static const struct argument ARGUMENTS[] = {
    {"predicateErrorCacheEnable", ARGUMENT_BOOLEAN},
    {"enableTopologyAwarePreemption", ARGUMENT_BOOLEAN},
    {"topologyAwarePreemptWorkerNum", ARGUMENT_INTEGER},
    {"minCandidateNodesPercentage", ARGUMENT_INTEGER},
    {"minCandidateNodesAbsolute", ARGUMENT_INTEGER},
    {"maxCandidateNodesAbsolute", ARGUMENT_INTEGER},
    {0},
};

const struct action preempt_action = {
    .name = "preempt",
    .arguments = ARGUMENTS,
    .init = preempt_init,
    .deinit = free,
    .run = preempt_run,
    .evicts = true,
    .eviction = EVICTION_PREEMPT,
};
