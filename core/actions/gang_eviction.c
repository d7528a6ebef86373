/* gang_eviction.c - gangpreempt and gangreclaim, which evict for a whole job at once, within one
 * network domain, and break a victim's gang only when spare pods do not suffice. */
#include "core/actions/lineup.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/prospects.h"
#include "core/plan/victims_bundles.h"

struct gang_settings {
    int64_t most_domains;
    bool may_break_gangs;
};

static void *gang_init(const struct doc *arguments)
{
    struct gang_settings *settings = NEW(struct gang_settings);
    int64_t most_domains = argument_integer(arguments, "maxDomains", 0);

    settings->most_domains = most_domains > 0 ? most_domains : 8;
    settings->may_break_gangs = argument_boolean(arguments, "allowWholeBundle", true);
    return settings;
}

static bool may_evict_others(const struct task *task)
{
    return !task->pod.gated && !task->pod.shape->best_effort && !task->pod.never_preempts;
}

/* Fills in the need, and returns the request of just the tasks that the job's minimum lacks. */
static struct tally measure_need(struct gang_request *asked, const struct parts *parts)
{
    struct cycle *cycle = asked->cycle;
    const struct job *job = asked->job;
    int64_t lacking =
        MAXIMUM((int64_t)job->group.minimum - members_count(&job->members, COUNTED_PIPELINED), 1);
    struct heap waiting = parts_heap(cycle, parts);
    bool ready = job_is_ready(job);
    struct tally least = {0};

    for (const struct part *part; (part = heap_pop(&waiting)) && !(ready && asked->need.width);) {
        struct heap tasks = heap_copy(&part->work.tasks, cycle->arena);

        for (const struct task *task; (task = heap_pop(&tasks)); lacking--) {
            tally_add(cycle->arena, &asked->need, task_request(task), 1);
            if (lacking > 0)
                tally_add(cycle->arena, &least, task_request(task), 1);
        }
    }
    return least;
}

/* The limit never splits a tier, or the domains that come last by name would never be tried. */
static bool is_within_limit(const struct domain_list *domains, uint32_t index, int64_t limit)
{
    return index < limit || domains->items[index]->tier == domains->items[limit - 1]->tier;
}

static void evict_for_gang(struct cycle *cycle, enum eviction type, struct job *job)
{
    const struct gang_settings *settings = policy_action(job_policy(job), cycle->action)->state;
    struct gang_request asked = {cycle, type, job, .may_break_gangs = settings->may_break_gangs};
    const struct domains *tree = domains_get(cycle->model);
    uint32_t mark = trial_mark(cycle);

    reach_resolve(cycle, job);

    struct parts parts = parts_create(cycle, job, may_evict_others);
    struct tally least = measure_need(&asked, &parts);
    if (!parts.count || (tree->fault && job_has_topology(job)) ||
        (type == EVICTION_GANG_RECLAIM && !job_may_reclaim(cycle, job, &least)))
        return;

    struct domain_query query = {&job->reach, tree->root, .for_eviction = true};
    tally_add(cycle->arena, &query.need, &job->group.min_resources, 1);

    struct domain_list domains = domains_to_try(cycle, job, &query);
    bool planned = false;
    for (uint32_t i = 0;
         !planned && i < domains.count && is_within_limit(&domains, i, settings->most_domains); i++)
        planned = plan_in_domain(&asked, &parts, &least, domains.items[i]);
    settle_evictions(cycle, job, mark);
}

static void gang_run(struct cycle *cycle)
{
    enum eviction type = cycle->action->eviction;
    struct lineup lineup = lineup_create(cycle, job_is_claimant, RANKS_SHIFT);
    struct prospects prospects = {0};
    struct reason why;

    for (struct queue *queue; (queue = heap_pop(&lineup.queues));) {
        if (type == EVICTION_GANG_RECLAIM && queue_is_overused(cycle, queue, &why))
            continue;
        for (struct job *job; (job = lineup_take(&lineup, queue));)
            if (prospects_for_job(&prospects, cycle, type, job))
                evict_for_gang(cycle, type, job);
    }
    prospects_deinit(&prospects);
}

static const struct argument ARGUMENTS[] = {
    {"maxDomains", ARGUMENT_INTEGER}, {"allowWholeBundle", ARGUMENT_BOOLEAN}, {0}};

const struct action gangpreempt_action = {"gangpreempt",
                                          ARGUMENTS,
                                          gang_init,
                                          free,
                                          gang_run,
                                          .evicts = true,
                                          .eviction = EVICTION_GANG_PREEMPT};
const struct action gangreclaim_action = {"gangreclaim",
                                          ARGUMENTS,
                                          gang_init,
                                          free,
                                          gang_run,
                                          .evicts = true,
                                          .eviction = EVICTION_GANG_RECLAIM};
