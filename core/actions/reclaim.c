/* reclaim.c - evicts from other queues, for a queue that has less than it deserves. */
#include "core/actions/lineup.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/victims_in_order.h"

struct reclaimer {
    struct evictor evictor;      /* First, so that a search can find the rest. */
    const struct domain *domain; /* To which the claimant keeps; NULL if it may start anywhere. */
};

static const struct node_list *nodes_to_try(const struct reclaimer *reclaimer)
{
    struct cycle *cycle = reclaimer->evictor.cycle;

    return nodes_in_reach_among(cycle, reclaimer->evictor.claimant,
                                reclaimer->domain ? &reclaimer->domain->nodes
                                                  : &cycle->columns->nodes);
}

static bool search_for_room(struct evictor *evictor)
{
    struct task *task = evictor->claimant;
    struct tally request = {0};

    tally_add(evictor->cycle->arena, &request, task_request(task), 1);
    return job_may_reclaim(evictor->cycle, task->job, &request) &&
           search_by_name(
               evictor->cycle,
               &(struct search){task, SEARCH_EVICTION, nodes_to_try((struct reclaimer *)evictor)},
               evict_in_order, evictor);
}

/* The domains to which a job with a limit could still be tied, the widest that it may span. */
static struct domain_list open_domains(struct cycle *cycle, struct job *job)
{
    struct domain_list open = {0};

    if (!job->group.topology.present || !job_policy(job)->hooks[HOOK_DOMAINS].count)
        return open;
    reach_resolve(cycle, job);
    if (!job->reach.limited || job->reach.anchor)
        return open;
    ARRAY_EACH (domain, &domains_get(cycle->model)->all)
        if ((*domain)->tier <= job->reach.tier && (*domain)->parent &&
            (*domain)->parent->tier > job->reach.tier)
            ARENA_PUSH(cycle->arena, &open, *domain);
    return open;
}

/* The first task ties the rest to its domain, so each domain gets a trial of its own. */
static void reclaim_for_job(struct reclaimer *reclaimer, struct job *job)
{
    struct cycle *cycle = reclaimer->evictor.cycle;
    struct domain_list domains = open_domains(cycle, job);
    uint32_t mark = trial_mark(cycle);
    uint32_t next = 0;

    do {
        reclaimer->domain = domains.count ? domains.items[next] : NULL;
        evict_for_job(&reclaimer->evictor, job, search_for_room);
    } while (trial_mark(cycle) == mark && ++next < domains.count);
}

static void reclaim_run(struct cycle *cycle)
{
    struct lineup lineup = lineup_create(cycle, job_is_claimant, RANKS_SHIFT);
    struct reclaimer reclaimer = {.evictor = {cycle, EVICTION_RECLAIM, .needs_candidates = true}};
    struct reason why;

    for (struct queue *queue; (queue = heap_pop(&lineup.queues));) {
        if (queue_is_overused(cycle, queue, &why))
            continue;
        for (struct job *job; (job = lineup_take(&lineup, queue));)
            reclaim_for_job(&reclaimer, job);
    }
    evictor_deinit(&reclaimer.evictor);
}

const struct action reclaim_action = {
    .name = "reclaim",
    .arguments = ERROR_CACHE_ARGUMENTS,
    .run = reclaim_run,
    .eviction = EVICTION_RECLAIM,
};
