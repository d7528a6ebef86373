#include "core/cycle/trial.h"

#include "core/base/timestamp.h"
#include "core/search/ranking.h"

/* In memory: for each cycle of the last minute that evicted, how many and until when they count. */
static const char EVICTIONS_KEY[] = "evictions";

/* Moves the task, and tells every plugin if that charges or credits its job. */
static bool move(struct cycle *cycle, struct task *task, struct position to)
{
    const struct position from = task->at;
    bool accepted = true;

    task_move(cycle->model, task, to);
    if (status_is_charged(from.status) == status_is_charged(to.status))
        return true;
    ARRAY_EACH (policy, &cycle->policies) {
        if (status_is_charged(to.status))
            EACH_PARTICIPANT (*policy, HOOK_PLACED)
                accepted &= self->plugin->placed(self, task, to.node);
        else
            EACH_PARTICIPANT (*policy, HOOK_REMOVED)
                self->plugin->removed(self, task, from.node);
    }
    return accepted;
}

static bool step(struct cycle *cycle, struct task *task, struct position to,
                 const struct task *claimant)
{
    ARRAY_PUSH(&cycle->steps,
               {task, task->at, to, claimant, cycle->action, ++cycle->last_step_serial});
    return move(cycle, task, to);
}

static bool place(struct cycle *cycle, struct task *task, struct position to)
{
    uint32_t mark = trial_mark(cycle);

    TRACE(placing, cycle, task, to.node);
    if (!step(cycle, task, to, NULL)) {
        trial_undo(cycle, mark);
        return false;
    }
    task->attempt = (struct attempt){cycle->verdict.cycle, to.status, to.node->index};
    return true;
}

bool trial_allocate(struct cycle *cycle, struct task *task, struct node *node)
{
    return place(cycle, task, (struct position){TASK_ALLOCATED, node, cycle->view_follows, false});
}

bool trial_pipeline(struct cycle *cycle, struct task *task, struct node *node)
{
    return place(cycle, task, (struct position){TASK_PIPELINED, node, cycle->view_follows, false});
}

void trial_evict(struct cycle *cycle, struct task *victim, struct task *claimant)
{
    TRACE(evicting, cycle, victim, claimant);
    step(cycle, victim,
         (struct position){TASK_RELEASING, victim->at.node,
                           victim->at.in_view && !cycle->view_follows, false},
         claimant);
}

void trial_reprieve(struct cycle *cycle, struct task *victim, struct position before)
{
    step(cycle, victim, before, NULL);
}

void trial_withdraw(struct cycle *cycle, struct task *task)
{
    if (task->at.status == TASK_BINDING)
        ARRAY_EACH (decision, &cycle->verdict.decisions)
            if (decision->type == DECISION_BIND && decision->uid == task_uid(task))
                decision->type = DECISION_UNKNOWN; /* Closing drops it. */
    step(cycle, task, position_of(TASK_PENDING, NULL), NULL);
}

void trial_undo(struct cycle *cycle, uint32_t mark)
{
    while (cycle->steps.count > mark) {
        const struct step *last = &cycle->steps.items[--cycle->steps.count];

        move(cycle, last->task, last->before);
    }
}

struct step_list trial_save(struct cycle *cycle, uint32_t mark)
{
    uint32_t count = trial_mark(cycle) - mark;

    if (!count)
        return (struct step_list){0};
    return (struct step_list){
        arena_copy(cycle->arena, cycle->steps.items + mark, count * sizeof(struct step)), count,
        count};
}

bool trial_redo(struct cycle *cycle, const struct step_list *placements)
{
    uint32_t mark = trial_mark(cycle);

    ARRAY_EACH (placement, placements)
        if (!place(cycle, placement->task, placement->after)) {
            trial_undo(cycle, mark);
            return false;
        }
    return true;
}

/* What undoing the steps before `end` will change, like jobs_prefetch(). */
PREFETCHING void steps_prefetch(const struct step *steps, uint32_t end)
{
    if (end < 12)
        return;
    memory_prefetch(steps[end - 12].task, sizeof(struct task));
    memory_prefetch(steps[end - 12].after.node, sizeof(struct node));

    const struct task *task = steps[end - 8].task;
    memory_prefetch(task->job, sizeof(struct job));
    memory_prefetch(task->role, sizeof(struct role));
    memory_prefetch(task->sub_job, sizeof(struct sub_job));
    task = steps[end - 4].task;
    memory_prefetch(task->job->charged.values, 1);
    memory_prefetch(task->job->pending.values, 1);
    if (task->at.node) {
        memory_prefetch(task->at.node->used.values, 1);
        memory_prefetch(task->at.node->tasks.items, 1);
    }
}

void trial_restore(struct cycle *cycle)
{
    while (cycle->steps.count) {
        const struct step *last = &cycle->steps.items[--cycle->steps.count];

        steps_prefetch(cycle->steps.items, cycle->steps.count);
        /* The step that placed it comes before the one that bound it, and undoes both. */
        if (last->after.status != TASK_BINDING)
            task_move(cycle->model, last->task, last->before);
    }
}

void trial_bind(struct cycle *cycle, struct task *task)
{
    struct position binding = task->at;
    struct decision *decision = cycle_decide(cycle, DECISION_BIND, task->job, task);

    decision->node = binding.node->name;
    EACH_PARTICIPANT (job_policy(task->job), HOOK_BINDING)
        self->plugin->binding(self, task, decision);
    binding.status = TASK_BINDING;
    step(cycle, task, binding, NULL);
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

bool trial_commit(struct cycle *cycle, uint32_t mark, struct job *job)
{
    uint32_t end = trial_mark(cycle);
    int64_t evictions = 0;

    for (uint32_t i = mark; i < end; i++)
        evictions += cycle->steps.items[i].after.status == TASK_RELEASING;
    if (evictions && cycle->settings->max_evictions_per_minute > 0 &&
        !take_evictions(cycle, evictions, job)) {
        trial_undo(cycle, mark);
        return false;
    }
    for (uint32_t i = mark; i < end; i++) {
        const struct step taken = cycle->steps.items[i];

        if (taken.after.status == TASK_RELEASING)
            record_eviction(cycle, taken.task, taken.claimant);
        else if (taken.task->at.status == TASK_ALLOCATED)
            trial_bind(cycle, taken.task);
    }
    return true;
}
