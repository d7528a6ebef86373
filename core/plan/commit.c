#include "core/plan/commit.h"

#include "core/base/timestamp.h"
#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/hold.h"
#include "core/plan/verify.h"
#include "core/search/ranking.h"

/* In memory: for each cycle of the last minute that evicted, how many and until when they count. */
static const char EVICTIONS_KEY[] = "evictions";

void commit_bind(struct cycle *cycle, struct task *task)
{
    struct decision *decision = cycle_decide(cycle, DECISION_BIND, task->job, task);

    decision->node = task->at.node->name;
    EACH_PARTICIPANT (job_policy(task->job), HOOK_BINDING)
        self->plugin->binding(self, task, decision);
    trial_mark_binding(cycle, task);
    ranking_retire(cycle, task);
}

static void record_eviction(struct cycle *cycle, const struct task *victim,
                            const struct task *claimant)
{
    struct decision *decision = cycle_decide(cycle, DECISION_EVICT, victim->job, victim);

    decision->node = victim->at.node ? victim->at.node->name : NULL;
    decision->reason.code = REASON_SHUFFLED;
    if (!claimant)
        return;
    decision->beneficiary =
        arena_printf(cycle->arena, "%s/%s", claimant->pod.namespace, task_name(claimant));
    decision->policy = job_policy(claimant->job)->name;
    decision->reason.object = claimant->job->queue->name;
    decision->reason.code =
        claimant->job->queue == victim->job->queue ? REASON_PREEMPTED : REASON_RECLAIMED;
}

/* Counts the evictions against the limit for a minute, unless they would pass it. */
static bool take_evictions(struct cycle *cycle, int64_t count, struct job *job)
{
    int64_t limit = cycle->settings->max_evictions_per_minute;
    int64_t left = limit - cycle->evictions;
    int64_t next_expiry_ms = TIME_NEVER;
    struct doc recent = DOC_EMPTY_LIST;

    DOC_EACH_ITEM (entry, cycle_recall(cycle, EVICTIONS_KEY)) {
        int64_t expiry_ms = doc_integer(doc_get(entry, "until"), 0);

        if (expiry_ms <= cycle->time_ms)
            continue;
        left -= doc_int32(doc_get(entry, "count"), 0);
        next_expiry_ms = MINIMUM(next_expiry_ms, expiry_ms);
        doc_push(cycle->arena, &recent, *entry);
    }
    if (count > left) {
        cycle_wake_at(cycle, next_expiry_ms);
        if (job) /* It has found room, so any earlier reason is beside the point. */
            cycle_overrule(cycle, job,
                           &(struct reason){REASON_EVICTION_LIMIT, .needed = count,
                                            .available = MAXIMUM(left, 0), .limit = limit});
        return false;
    }
    cycle->evictions += count;

    struct doc *entry = doc_push(cycle->arena, &recent, DOC_EMPTY_MAP);
    doc_add(cycle->arena, entry, "until", doc_of_integer(cycle->time_ms + MINUTE_MS));
    doc_add(cycle->arena, entry, "count", doc_of_integer(cycle->evictions));
    if (!cycle->settings->dry_run)
        cycle_remember(cycle, EVICTIONS_KEY, &recent);
    return true;
}

bool commit_steps(struct cycle *cycle, uint32_t mark, struct job *job)
{
    uint32_t end = trial_mark(cycle);
    int64_t evictions = 0;

    for (uint32_t i = mark; i < end; i++)
        evictions += step_evicts(&cycle->steps.items[i]);
    if (evictions && cycle->settings->max_evictions_per_minute > 0 &&
        !take_evictions(cycle, evictions, job)) {
        trial_undo(cycle, mark);
        return false;
    }
    for (uint32_t i = mark; i < end; i++) {
        const struct step taken = cycle->steps.items[i];

        if (step_evicts(&taken))
            record_eviction(cycle, taken.task, taken.claimant);
        else if (taken.task->at.status == TASK_ALLOCATED)
            commit_bind(cycle, taken.task);
    }
    return true;
}

void bind_allocated(struct cycle *cycle, const struct job *job)
{
    if (!job->members.by_status[TASK_ALLOCATED])
        return;

    struct task_list tasks = tasks_where(cycle, job, task_is_allocated);
    ARRAY_EACH (task, &tasks)
        commit_bind(cycle, *task);
}

bool settle_turn(struct cycle *cycle, struct job *job, uint32_t mark)
{
    bool ready = job_is_ready(job);

    if (ready && (mark == trial_mark(cycle) || backfill_can_complete(cycle, job))) {
        commit_steps(cycle, mark, job);
        bind_allocated(cycle, job); /* It may be ready only with what an earlier turn holds. */
        return true;
    }
    if (ready || !job_is_pipelined(job))
        trial_undo(cycle, mark);
    else if (!job->members.by_status[TASK_PIPELINED])
        cycle_refuse(cycle, job, NULL,
                     &(struct reason){REASON_PLUGIN, "jobReady",
                                      .detail = "the group is not ready to start"});
    return false;
}

void settle_evictions(struct cycle *cycle, struct job *job, uint32_t mark)
{
    if (mark == trial_mark(cycle))
        return;
    if (!verify_plan(cycle, job))
        trial_undo(cycle, mark);
    else if (commit_steps(cycle, mark, job))
        hold_plan(cycle, job, mark);
}
