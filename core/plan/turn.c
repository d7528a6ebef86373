#include "core/plan/turn.h"

#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/place_domains.h"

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
    const struct domain *domain = place_in_domains(cycle, job, &left);

    if (!domain || !settle_turn(cycle, job, mark))
        return false;
    job->reach.anchor = domain_common(job->reach.anchor, domain);
    turns->parts = left;
    return true;
}

bool take_turn(struct cycle *cycle, struct turns *turns)
{
    uint32_t mark = trial_mark(cycle);
    bool committed;

    if (!turns->parts.count || lacks_tree(cycle, turns->job))
        return false;
    if (turns->by_domain) {
        committed = take_domain_turn(cycle, turns);
    } else {
        place_tasks(cycle, &turns->parts.items[0].work, turns->parts.items[0].sub_job, NULL);
        committed = settle_turn(cycle, turns->job, mark);
    }
    ARRAY_EACH (part, &turns->parts)
        if (committed && part->work.tasks.count)
            return true;
    return false;
}

void backfill_job(struct cycle *cycle, struct job *job)
{
    struct heap tasks = task_heap(cycle, job, task_needs_no_room);
    uint32_t mark = trial_mark(cycle);
    bool placed = false;

    for (struct task *task; (task = heap_pop(&tasks));)
        placed |= place_best_effort(cycle, task);
    if (!placed || !job_is_ready(job))
        return;
    if (job_is_gang(job) && !job_has_minimums(job, COUNTED_PLACED))
        trial_undo(cycle, mark);
    else
        bind_allocated(cycle, job);
}
