#include "core/plan/turn.h"

#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/place_domains.h"
#include "core/plan/second_try.h"
#include "core/plan/verify.h"

struct turns *turns_create(struct cycle *cycle, struct job *job, bool ignores_quota)
{
    struct turns *turns = ARENA_NEW(cycle->arena, struct turns);

    if (job_has_topology(job) || job->group.sub_policies.count) {
        reach_resolve(cycle, job);
        turns->by_domain = job_is_confined(job) || job->group.sub_policies.count;
    }
    turns->job = job;
    turns->parts = parts_create(cycle, job, task_needs_room);
    ARRAY_EACH (part, &turns->parts)
        part->work.ignores_quota = ignores_quota;
    return turns;
}

/* Whether the answer to one pod is all that the turn would find out. With an estimate, the amounts
 * of an unchanged reason are recorded too, and those depend on which pod comes first. */
static bool has_simple_turn(const struct cycle *cycle, const struct job *job)
{
    const struct observer *observer = cycle->request->observer;

    return !cycle->request->plain && !cycle->asks_outside && !(observer && observer->refused) &&
           !cycle->settings->queue_admission_gates && !job_has_topology(job) &&
           !job->group.sub_policies.count && !job->members.by_status[TASK_ALLOCATED] &&
           !job_policy(job)->hooks[HOOK_ESTIMATE].count;
}

bool quota_still_refuses(struct cycle *cycle, struct job *job)
{
    struct task *refused = NULL;
    struct reason why;

    if (!job->wait_reason || !has_simple_turn(cycle, job))
        return false;
    ARRAY_EACH (entry, &job->tasks) {
        struct task *task = *entry;

        if (task->at.status != TASK_PENDING || !task_needs_room(task) ||
            (refused && refused->pod.shape == task->pod.shape && !task->pod.claims.count &&
             !refused->pod.claims.count))
            continue;
        if (task_is_allocatable(cycle, task, &why) || !reason_same(&why, &job->wait_reason->reason))
            return false;
        refused = task;
    }
    if (refused)
        cycle_refuse(cycle, job, refused, &why);
    return refused;
}

static bool lacks_tree(struct cycle *cycle, struct job *job)
{
    const struct domains *domains = job_has_topology(job) ? domains_get(cycle->model) : NULL;

    if (domains && domains->fault)
        cycle_refuse(
            cycle, job, NULL,
            &(struct reason){REASON_TOPOLOGY_TREE, domains->faulty_name, .detail = domains->fault});
    return domains && domains->fault;
}

static bool take_domain_turn(struct cycle *cycle, struct turns *turns)
{
    struct job *job = turns->job;
    struct parts left = turns->parts;
    uint32_t mark = trial_mark(cycle);
    const struct domain *domain = place_in_domains(cycle, job, &left, &turns->may_try_again);

    if (!domain || !settle_turn(cycle, job, mark))
        return false;
    job->reach.anchor = domain_common(job->reach.anchor, domain);
    turns->parts = left;
    return true;
}

static bool take_plain_turn(struct cycle *cycle, struct turns *turns)
{
    struct job *job = turns->job;
    struct part *part = &turns->parts.items[0];
    uint32_t mark = trial_mark(cycle);

    place_tasks(cycle, &part->work, part->sub_job, NULL);
    turns->may_try_again = second_try_may_help(&part->work, trial_mark(cycle) - mark);
    return settle_turn(cycle, job, mark);
}

bool take_turn(struct cycle *cycle, struct turns *turns)
{
    if (!turns->parts.count || lacks_tree(cycle, turns->job))
        return false;

    bool committed =
        turns->by_domain ? take_domain_turn(cycle, turns) : take_plain_turn(cycle, turns);
    ARRAY_EACH (part, &turns->parts)
        if (committed && part->work.tasks.count)
            return true;
    return false;
}

static bool is_placed_for_this_cycle(const struct task *task)
{
    return task->at.status == TASK_ALLOCATED ||
           (task->at.status == TASK_PIPELINED && !task->at.held);
}

/* The first turn's reason stands if this one fails too. */
void take_second_turn(struct cycle *cycle, const struct turns *first)
{
    struct job *job = first->job;
    uint32_t mark = trial_mark(cycle);

    if (!first->may_try_again || job_has_minimums(job, COUNTED_PIPELINED))
        return;
    nominees_withdraw(cycle, job, is_placed_for_this_cycle);

    struct turns *turns = turns_create(cycle, job, false);
    struct part *part = turns->parts.items;
    uint32_t withdrawn = trial_mark(cycle);
    bool placed = turns->parts.count &&
                  (turns->by_domain ? search_in_domains(cycle, job, &turns->parts)
                                    : second_try(cycle, &part->work, part->sub_job, NULL));
    if (!placed || !settle_turn(cycle, job, withdrawn))
        trial_undo(cycle, mark);
}

bool start_beyond_share(struct cycle *cycle, struct job *job)
{
    struct turns *turns = turns_create(cycle, job, false);
    int32_t binding = job->members.by_status[TASK_BINDING];
    uint32_t mark = trial_mark(cycle);
    struct reason *why = job->why;

    ASSERT(!cycle->waives_shares);
    ARRAY_EACH (part, &turns->parts)
        part->work.starts_now = true;
    cycle->waives_shares = true;
    take_turn(cycle, turns);
    take_second_turn(cycle, turns);
    cycle->waives_shares = false;
    job->why = why;
    if (job->members.by_status[TASK_BINDING] == binding) {
        trial_undo(cycle, mark);
        return false;
    }
    /* Left to backfill, its pods that request nothing could find their slots or ports taken. */
    if (job_is_gang(job) && !job_has_minimums(job, COUNTED_PLACED))
        backfill_job(cycle, job);
    return true;
}

/* A pod that was promised a slot may take any that is idle, and keeps the promise if it cannot. */
void backfill_job(struct cycle *cycle, struct job *job)
{
    uint32_t mark = trial_mark(cycle);
    struct nominee_list promised = {0};
    bool placed = false;

    if (job->members.by_status[TASK_PIPELINED])
        promised = nominees_withdraw(cycle, job, task_is_promised_a_slot);

    struct heap tasks = task_heap(cycle, job, task_needs_no_room);
    uint32_t first = trial_mark(cycle);
    for (struct task *task; (task = heap_pop(&tasks));)
        placed |= place_best_effort(cycle, task);
    if (placed && job_is_ready(job)) {
        if (job_is_gang(job) && !job_has_minimums(job, COUNTED_PLACED))
            trial_undo(cycle, first);
        else
            bind_allocated(cycle, job);
    }
    if (job->held && !job_has_minimums(job, COUNTED_PLACED) && job_is_gang(job)) {
        trial_undo(cycle, mark);
        return;
    }
    ARRAY_EACH (nominee, &promised)
        if (nominee->at.held && nominee->task->at.status == TASK_PENDING)
            trial_place(cycle, nominee->task, nominee->at);
}
