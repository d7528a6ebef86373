#include "core/plan/hold.h"

#include "core/base/text.h"
#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/terminating.h"
#include "core/plan/verify.h"

static bool is_nominated(const struct task *task)
{
    return task->nominated && task->at.status == TASK_PENDING && !task->pod.gated;
}

static bool may_have_promise(const struct job *job)
{
    struct reason why;

    return job->nominated_count && job_is_valid(job, &why) &&
           !(job_is_pending(job) && job->stamp.type == STAMP_DEQUEUED);
}

static int by_job_order(const void *cycle, const void *left, const void *right)
{
    return job_order_by(((const struct cycle *)cycle)->global, left, right);
}

static struct nominee_list nominees_of(struct cycle *cycle, const struct job *job)
{
    struct heap tasks = task_heap(cycle, job, is_nominated);
    struct nominee_list nominees = {0};

    for (struct task *task; (task = heap_pop(&tasks));) {
        struct node *node = task_nominated_node(cycle, task);

        if (node)
            ARENA_PUSH(
                cycle->arena, &nominees,
                {task,
                 {TASK_PIPELINED, node, cycle->view_follows, .held = true, .nominate = true}});
    }
    return nominees;
}

/* The cycle in which a promise is lost to an overdue pod records that as the job's reason. */
static void note_expiry(struct cycle *cycle, struct job *job, const struct nominee_list *nominees)
{
    ARRAY_EACH (nominee, nominees) {
        const struct node *node = nominee->at.node;

        if (!node_has_overdue_pod(node))
            continue;
        job->overdue_node = node;
        if (nominee->task->promised && text_equal(nominee->task->promised, node->name))
            cycle_refuse(cycle, job, NULL,
                         &(struct reason){REASON_PROMISE_EXPIRED, .object = node->name});
    }
}

static void keep_or_drop(struct cycle *cycle, struct job *job)
{
    job->held = job->members.by_status[TASK_PIPELINED] && complete_promise(cycle, job);
    if (job->held)
        return;
    withdraw_tasks(cycle, job, task_is_held);

    struct nominee_list nominees = nominees_of(cycle, job);
    note_expiry(cycle, job, &nominees);
}

/* Returns the placements that hold, and leaves the model as it was. */
static struct nominee_list find_holds(struct cycle *cycle, const struct job_list *jobs)
{
    uint32_t mark = trial_mark(cycle);
    struct nominee_list holds = {0};

    terminating_suppose_gone(cycle);
    cycle->waives_shares = true;
    /* All nominated pods go first, so that no job completes itself with the room of another. */
    ARRAY_EACH (job, jobs) {
        struct nominee_list nominees = nominees_of(cycle, *job);

        nominees_place(cycle, &nominees, FIT_EVENTUALLY);
    }
    ARRAY_EACH (job, jobs)
        keep_or_drop(cycle, *job);
    cycle->waives_shares = false;
    for (uint32_t i = mark; i < trial_mark(cycle); i++) {
        struct task *task = cycle->steps.items[i].task;

        if (task->at.held)
            ARENA_PUSH(cycle->arena, &holds, {task, task->at});
    }
    trial_undo(cycle, mark);
    return holds;
}

void holds_restore(struct cycle *cycle)
{
    struct job_list jobs = {0};

    ARRAY_EACH (job, &cycle->waiting)
        if (may_have_promise(*job))
            ARENA_PUSH(cycle->arena, &jobs, *job);
    if (!jobs.count)
        return;
    sort_pointers(jobs.items, jobs.count, by_job_order, cycle);

    struct nominee_list holds = find_holds(cycle, &jobs);
    ARRAY_EACH (hold, &holds)
        trial_place(cycle, hold->task, hold->at);
    /* A group falls back to Pending when its last running pod goes. It was admitted once. */
    ARRAY_EACH (job, &jobs)
        if ((*job)->held && job_is_pending(*job))
            cycle_set_phase(cycle, *job, DECISION_ENQUEUE, PHASE_INQUEUE);
}

/* A plan without evictions needs no promise while allocate is still to come, which will place its
 * tasks afresh. Nor does it get one if a plugin vetoed the job there: a promise would overrule it.
 */
void hold_plan(struct cycle *cycle, struct job *job, uint32_t mark)
{
    bool binding = cycle->has_allocated && !(job->why && job->why->code == REASON_PLUGIN);

    for (uint32_t i = mark; i < trial_mark(cycle); i++)
        binding |= step_evicts(&cycle->steps.items[i]);
    job->held |= binding;
    for (uint32_t i = mark; i < trial_mark(cycle); i++) {
        struct position *at = &cycle->steps.items[i].task->at;

        if (at->status != TASK_PIPELINED)
            continue;
        /* Those that verify_plan() added are held already, and need no nomination. */
        at->nominate = binding && !at->held;
        at->held = binding;
    }
}
