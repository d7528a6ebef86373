/* reclaim.c - evicts from other queues, for a queue that has less than it deserves. */
#include "core/actions/lineup.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/fit.h"
#include "core/plan/victims_cheapest.h"
#include "core/plan/victims_in_order.h"

/* Which free room a pod takes before it looks for victims. */
enum free_room {
    FREE_ROOM_NONE,   /* As in Volcano, which looks only at nodes that have candidates. */
    FREE_ROOM_VACANT, /* Idle nodes, and nodes on which this cycle has evicted. */
    FREE_ROOM_ANY,
};

struct reclaimer {
    struct evictor evictor;      /* First, so that a search can find the rest. */
    const struct domain *domain; /* To which the claimant keeps; NULL if it may start anywhere. */
    enum free_room free_room;
    bool took_free_room;
};

static const struct node_list *nodes_to_try(const struct reclaimer *reclaimer)
{
    struct cycle *cycle = reclaimer->evictor.cycle;

    return nodes_in_reach_among(cycle, reclaimer->evictor.claimant,
                                reclaimer->domain ? &reclaimer->domain->nodes
                                                  : &cycle->columns->nodes);
}

static bool take_if_vacant(void *found, struct node *node)
{
    bool in_use = false;
    bool freed = false;

    ARRAY_EACH (entry, &node->tasks) {
        const struct task *task = *entry;

        in_use |= task_is_in_cycle(task) && status_holds(task->at.status);
        freed |= task->at.status == TASK_RELEASING && !task->pod.terminating && !task->evicted_ms;
    }
    if (freed || !in_use)
        *(struct node **)found = node;
    return freed || !in_use;
}

static bool take_free_room(const struct reclaimer *reclaimer, const struct node_list *nodes)
{
    struct cycle *cycle = reclaimer->evictor.cycle;
    struct task *task = reclaimer->evictor.claimant;
    struct node *node = NULL;
    struct reason why;

    if (reclaimer->free_room == FREE_ROOM_NONE || !task_is_allocatable(cycle, task, &why))
        return false;
    if (reclaimer->free_room == FREE_ROOM_ANY)
        node = task_find_node(cycle, task, nodes, FIT_EVENTUALLY, NULL);
    else
        search_by_name(cycle, &(struct search){task, SEARCH_ROOM, .within = nodes}, take_if_vacant,
                       &node);
    return node && trial_pipeline(cycle, task, node);
}

static bool queue_may_reclaim_for(struct cycle *cycle, const struct task *task)
{
    struct tally request = {0};

    tally_add(cycle->arena, &request, task_request(task), 1);
    return job_may_reclaim(cycle, task->job, &request);
}

static bool queue_may_reclaim_for_any(struct cycle *cycle, const struct job *job)
{
    const struct shape *refused = NULL;

    ARRAY_EACH (task, &job->tasks) {
        if ((*task)->at.status != TASK_PENDING || (*task)->pod.shape == refused)
            continue;
        if (queue_may_reclaim_for(cycle, *task))
            return true;
        refused = (*task)->pod.shape;
    }
    return false;
}

static bool search_for_room(struct evictor *evictor)
{
    struct reclaimer *reclaimer = (struct reclaimer *)evictor;
    struct cycle *cycle = evictor->cycle;
    struct task *task = evictor->claimant;

    if (!queue_may_reclaim_for(cycle, task))
        return false;

    const struct node_list *nodes = nodes_to_try(reclaimer);
    if (job_policy(task->job)->wants_cheapest_victims)
        return evict_cheapest(evictor, nodes);
    if (take_free_room(reclaimer, nodes)) {
        reclaimer->took_free_room = true;
        return true;
    }
    return search_by_name(cycle, &(struct search){task, SEARCH_EVICTION, .within = nodes},
                          evict_in_order, evictor);
}

#define NO_PLAN UINT32_MAX

/* Leaves a plan on trial, and returns how many pods it evicts. */
static uint32_t plan(struct reclaimer *reclaimer, struct job *job, enum free_room free_room)
{
    struct cycle *cycle = reclaimer->evictor.cycle;
    uint32_t mark = trial_mark(cycle);
    uint32_t evictions = 0;

    reclaimer->took_free_room = false;
    reclaimer->free_room = free_room;
    reclaimer->evictor.variant = (uint8_t)free_room;
    evictor_plan(&reclaimer->evictor, job, search_for_room);
    for (uint32_t i = mark; i < trial_mark(cycle); i++)
        evictions += step_evicts(&cycle->steps.items[i]);
    return trial_mark(cycle) > mark && job_is_pipelined(job) ? evictions : NO_PLAN;
}

/* Volcano's plan stands unless one that takes vacant room first evicts fewer pods. If neither
 * starts the job, any free room will do. A job that then needs no eviction is left to allocate. */
static enum free_room choose_plan(struct reclaimer *reclaimer, struct job *job, uint32_t with_any)
{
    struct cycle *cycle = reclaimer->evictor.cycle;
    uint32_t mark = trial_mark(cycle);
    uint32_t usual = plan(reclaimer, job, FREE_ROOM_NONE);

    trial_undo(cycle, mark);

    uint32_t with_vacant = plan(reclaimer, job, FREE_ROOM_VACANT);
    trial_undo(cycle, mark);
    if (usual != NO_PLAN)
        return with_vacant < usual ? FREE_ROOM_VACANT : FREE_ROOM_NONE;
    if (!with_any || !with_vacant)
        return FREE_ROOM_NONE;
    return with_vacant < with_any ? FREE_ROOM_VACANT : FREE_ROOM_ANY;
}

static void reclaim_in_domain(struct reclaimer *reclaimer, struct job *job)
{
    struct cycle *cycle = reclaimer->evictor.cycle;
    uint32_t mark = trial_mark(cycle);
    uint32_t with_any = plan(reclaimer, job, FREE_ROOM_ANY);

    /* The cheapest plan takes any free room by itself. If that is enough, allocate will do. */
    if (!with_any && job_policy(job)->wants_cheapest_victims)
        trial_undo(cycle, mark);
    /* Otherwise there was no free room, and all three plans are the same. */
    if (reclaimer->took_free_room) {
        trial_undo(cycle, mark);
        plan(reclaimer, job, choose_plan(reclaimer, job, with_any));
    }
    settle_evictions(cycle, job, mark);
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
        reclaim_in_domain(reclaimer, job);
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
            if (queue_may_reclaim_for_any(cycle, job))
                reclaim_for_job(&reclaimer, job);
    }
    evictor_deinit(&reclaimer.evictor);
}

const struct action reclaim_action = {
    .name = "reclaim",
    .arguments = ERROR_CACHE_ARGUMENTS,
    .run = reclaim_run,
    .evicts = true,
    .eviction = EVICTION_RECLAIM,
};
