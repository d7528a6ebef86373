#include "core/cycle/close.h"

#include "core/base/text.h"
#include "core/cycle/estimates.h"
#include "core/cycle/gang_tag.h"
#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/model/phase.h"

/* Promises. */

static bool same_node(const char *name, const struct node *node)
{
    return name && text_equal(name, node->name);
}

/* The last step of each task that is still pipelined, latest first. A promise can be withdrawn and
 * made again. */
static struct step_list open_promises(struct cycle *cycle)
{
    struct step_list promises = {0};
    struct table seen = {0};

    for (uint32_t i = cycle->steps.count; i-- > 0;) {
        const struct step *step = &cycle->steps.items[i];

        if (step->task->at.status != TASK_PIPELINED || set_has(&seen, step->task))
            continue;
        set_add(&seen, step->task);
        ARENA_PUSH(cycle->arena, &promises, *step);
    }
    table_deinit(&seen);
    return promises;
}

static void record_promises(struct cycle *cycle)
{
    struct step_list promises = open_promises(cycle);

    for (uint32_t i = promises.count; i-- > 0;) {
        const struct step *step = &promises.items[i];
        const struct task *task = step->task;
        bool nominate = task->at.nominate && !same_node(task->nominated, task->at.node);

        if (task->at.held && !task->at.nominate)
            continue; /* It is given a node anew in each cycle. */
        if ((!nominate || cycle->settings->dry_run) && same_node(task->promised, task->at.node))
            continue;

        struct decision *decision = cycle_decide(cycle, DECISION_PIPELINE, task->job, task);
        decision->node = task->at.node->name;
        decision->nominate = nominate;
        decision->action = step->action ? step->action->name : NULL;
    }
}

/* A nomination that outlived its promise would let the pod jump the line later. One that waits for
 * an overdue pod stays, so that the room still goes to the claimant if that pod does go. */
static bool has_stale_nomination(const struct cycle *cycle, const struct task *task)
{
    return task->nominated && task->at.status == TASK_PENDING && !task->job->held &&
           !task->job->overdue_node && !cycle->settings->dry_run;
}

static void record_broken_promises(struct cycle *cycle, const struct job *job)
{
    struct task_list tasks = {0};

    ARRAY_EACH (task, &job->tasks)
        if (has_stale_nomination(cycle, *task) ||
            ((*task)->promised && (*task)->at.status != TASK_PIPELINED &&
             (*task)->at.status != TASK_BINDING))
            ARENA_PUSH(cycle->arena, &tasks, *task);
    ARRAY_SORT(&tasks, task_name_order);
    ARRAY_EACH (task, &tasks)
        cycle_decide(cycle, DECISION_UNPIPELINE, job, *task)->nominate =
            has_stale_nomination(cycle, *task);
}

/* Reasons. */

static struct reason orphan_reason(struct cycle *cycle, const struct job *job)
{
    const struct stored *queue = store_find(&cycle->model->store, KIND_QUEUE, "", job->group.queue);

    if (job->stored->object.fault)
        return (struct reason){REASON_INVALID,
                               arena_printf(cycle->arena, "PodGroup/%s", job->stored->object.name),
                               .detail = job->stored->object.fault};
    if (!queue)
        return (struct reason){REASON_QUEUE_MISSING, .object = job->group.queue};
    return (struct reason){REASON_QUEUE_MALFORMED, job->group.queue, .detail = queue->object.fault};
}

static int64_t count_gated(const struct job *job)
{
    int64_t gated = 0;

    ARRAY_EACH (task, &job->tasks)
        gated += (*task)->pod.gated && (*task)->at.status == TASK_PENDING;
    return gated;
}

/* REASON_NONE if nothing of it waits. */
static struct reason final_reason(struct cycle *cycle, const struct job *job, bool was_pending)
{
    const int32_t *count = job->members.by_status;
    bool has_unbound = count[TASK_PENDING] + count[TASK_ALLOCATED] + count[TASK_PIPELINED] > 0;
    struct reason reason = {0};

    if (!job->queue || job->stored->object.fault)
        return job_is_waiting(job) ? orphan_reason(cycle, job) : reason;
    if (job_is_pending(job)) {
        /* If it has only now become so, the next cycle tries it. */
        reason.code = was_pending ? REASON_NOT_TRIED : REASON_NONE;
        return job->why ? *job->why : reason;
    }
    if ((!has_unbound && job->phase != PHASE_INQUEUE) || !job_is_valid(job, &reason) ||
        !has_unbound)
        return reason;
    if (job->why && job->why->code == REASON_PROMISE_EXPIRED)
        return *job->why;
    if (count[TASK_PIPELINED] && job_is_pipelined(job))
        return (struct reason){.code = REASON_AWAITING_ROOM};
    if (job->why)
        return *job->why;
    reason.needed = count_gated(job);
    reason.code = reason.needed ? REASON_GATED : REASON_NOT_TRIED;
    return reason;
}

/* Which pods found room on trial decides their conditions, and so what an autoscaler adds. */
static void review_conditions(struct cycle *cycle, struct job *job)
{
    ARRAY_EACH (entry, &job->tasks) {
        struct task *task = *entry;

        if (task->reported &&
            task->reported_status != task_last_attempt(task, cycle->verdict.cycle)) {
            task->reported = false;
            model_mark_unreported(cycle->model, job);
        }
    }
}

static void record_reason(struct cycle *cycle, struct job *job, bool was_pending)
{
    struct reason reason = final_reason(cycle, job, was_pending);

    if (job->wait_reason && reason_same(&job->wait_reason->reason, &reason) &&
        !estimate_is_news(&job->wait_reason->reason, &reason)) {
        job_restate_wait_reason(job, &reason);
        review_conditions(cycle, job);
    } else if (reason.code) {
        cycle_decide(cycle, DECISION_UNSCHEDULABLE, job, NULL)->reason = reason;
    } else if (job->wait_reason) {
        cycle_decide(cycle, DECISION_SCHEDULABLE, job, NULL);
    }
}

/* Jobs. */

static enum phase next_phase(const struct job *job)
{
    if (!job->queue || job->stored->object.fault)
        return job->phase;
    return job_next_phase(job, job->members.by_status[TASK_RUNNING] && job_is_short(job) &&
                                   job_policy(job)->keeps_gangs_whole);
}

/* What record_reason() will compare, like jobs_prefetch(). */
PREFETCHING void reasons_prefetch(const struct job_list *jobs, size_t index)
{
    if (index + 6 < jobs->count && jobs->items[index + 6]->wait_reason)
        memory_prefetch(jobs->items[index + 6]->wait_reason, sizeof(struct wait_reason));
    if (index + 3 < jobs->count && jobs->items[index + 3]->wait_reason) {
        const struct wait_reason *wait = jobs->items[index + 3]->wait_reason;

        memory_prefetch(wait->reason.object, 1);
        memory_prefetch(wait->present.detail, 1);
        memory_prefetch(jobs->items[index + 3]->why, 1);
    }
}

static void conclude_jobs(struct cycle *cycle)
{
    struct job_list jobs = {0};

    JOBS_EACH (entry, cycle_active_jobs(cycle)) {
        struct job *job = *entry;
        const int32_t *count = job->members.by_status;

        if (job->wait_reason || job->promised_count || job_is_waiting(job) ||
            count[TASK_ALLOCATED] || count[TASK_PIPELINED] || next_phase(job) != job->phase)
            ARENA_PUSH(cycle->arena, &jobs, job);
    }
    /* The active jobs were in order when the cycle opened, unless some have been woken since. */
    if (cycle->request->plain || cycle->model->active.count != cycle->sorted_active)
        job_list_sort(&jobs);
    JOBS_EACH (job, &jobs) {
        bool was_pending = job_is_pending(*job) && !(*job)->sent_back;

        reasons_prefetch(&jobs, (size_t)(job - jobs.items));
        if (next_phase(*job) != (*job)->phase)
            cycle_set_phase(cycle, *job, DECISION_PHASE, next_phase(*job));
        if ((*job)->promised_count || (*job)->nominated_count)
            record_broken_promises(cycle, *job);
        record_reason(cycle, *job, was_pending);
    }
}

/* A shadow's decisions never take effect, so each cycle makes them again. Only news is kept. */
static void drop_repeated_proposals(struct cycle *cycle)
{
    static const char prefix[] = "shadow/";
    struct text_list earlier = cycle_recall_keys(cycle, prefix);

    ARRAY_EACH (key, &earlier)
        cycle_remember(cycle, *key, NULL);
    ARRAY_EACH (decision, &cycle->verdict.decisions) {
        if (!decision_is_intent(decision) || decision->type == DECISION_PIPELINE)
            continue;

        const char *key = arena_printf(cycle->arena, "%s%s/%s", prefix,
                                       DECISION_TYPE_NAMES[decision->type], decision->uid);
        struct doc proposal =
            doc_of_text(decision->node ? decision->node : PHASE_NAMES[decision->phase]);
        cycle_remember(cycle, key, &proposal);
        if (doc_equal(cycle_recall(cycle, key), &proposal))
            decision->type = DECISION_UNKNOWN;
    }
}

static void drop_withdrawn(struct cycle *cycle)
{
    struct decision_list *decisions = &cycle->verdict.decisions;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < decisions->count; i++) {
        if (decisions->items[i].type == DECISION_UNKNOWN || i == kept++)
            continue;
        decisions->items[kept - 1] = decisions->items[i];
        cycle->subjects.items[kept - 1] = cycle->subjects.items[i];
    }
    decisions->count = cycle->subjects.count = kept;
}

static void record_memory(struct cycle *cycle)
{
    struct text_list keys = {0};

    TABLE_EACH (const struct doc_member, change, &cycle->memory_changes)
        if (!doc_equal(cycle_recall(cycle, change->key), &change->value))
            ARENA_PUSH(cycle->arena, &keys, change->key);
    ARRAY_SORT(&keys, text_list_order);
    ARRAY_EACH (key, &keys) {
        const struct doc_member *change = table_find_named(&cycle->memory_changes, *key);

        doc_add(cycle->arena, &cycle->verdict.memory, *key, change->value);
    }
}

void cycle_conclude(struct cycle *cycle)
{
    record_promises(cycle);
    estimate_for_reasons(cycle);
    conclude_jobs(cycle);
    if (cycle->settings->dry_run)
        drop_repeated_proposals(cycle);
    drop_withdrawn(cycle);
    gang_tag_binds(cycle);
    record_memory(cycle);
}
