#include "core/plan/verify.h"

#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/place.h"
#include "core/plan/terminating.h"

static int by_task_order(const void *context, const void *left, const void *right)
{
    (void)context;
    return task_order(left, right);
}

struct nominee_list nominees_withdraw(struct cycle *cycle, const struct job *job, task_test *test)
{
    struct task_list tasks = tasks_where(cycle, job, test);
    struct nominee_list nominees = {0};

    sort_pointers(tasks.items, tasks.count, by_task_order, NULL);
    ARRAY_EACH (task, &tasks) {
        ARENA_PUSH(cycle->arena, &nominees, {*task, (*task)->at});
        trial_withdraw(cycle, *task);
    }
    return nominees;
}

static bool place_nominee(struct cycle *cycle, const struct nominee *nominee, unsigned flags)
{
    struct task *task = nominee->task;
    struct node *node = nominee->at.node;
    struct reason why;

    if (!task_passes_pre_filter(cycle, task, &why) || !node_is_in_reach(cycle, task, node) ||
        !task_fits(cycle, task, node, flags))
        return false;
    return flags & FIT_NOW ? trial_allocate(cycle, task, node)
                           : trial_place(cycle, task, nominee->at);
}

/* Affinity and spread can make one pod depend on another, so it goes round while that helps. */
bool nominees_place(struct cycle *cycle, const struct nominee_list *nominees, unsigned flags)
{
    bool complete = false;

    for (bool advanced = true; advanced && !complete;) {
        advanced = false;
        complete = true;
        ARRAY_EACH (nominee, nominees) {
            if (nominee->task->at.status != TASK_PENDING)
                continue;

            bool placed = place_nominee(cycle, nominee, flags);
            advanced |= placed;
            complete &= placed;
        }
    }
    return complete;
}

/* A plugin such as sla calls any job pipelined, but a gang starts only whole. */
static bool has_enough_to_start(const struct job *job)
{
    return job_is_pipelined(job) && (!job_is_gang(job) || job_has_minimums(job, COUNTED_PROMISED));
}

static void promise_anywhere(struct cycle *cycle, struct task *task)
{
    struct reason why;

    if (!task_is_allocatable(cycle, task, &why) || !task_passes_pre_filter(cycle, task, &why))
        return;

    struct node *node =
        task_find_node(cycle, task, nodes_in_reach(cycle, task), FIT_EVENTUALLY, NULL);
    if (node)
        trial_place(cycle, task,
                    (struct position){TASK_PIPELINED, node, cycle->view_follows, .held = true});
}

bool complete_promise(struct cycle *cycle, struct job *job)
{
    if (has_enough_to_start(job))
        return true;

    /* Where the others' room is enough, those that request nothing are all that is lacking. */
    task_test *const tests[] = {task_needs_no_room, task_is_ungated};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        struct heap tasks = task_heap(cycle, job, tests[i]);

        for (struct task *task; !has_enough_to_start(job) && (task = heap_pop(&tasks));)
            if (!task->pod.shape->best_effort || queue_is_backfilled(job->queue))
                promise_anywhere(cycle, task);
    }
    return has_enough_to_start(job);
}

static bool is_placed_on_trial(const struct task *task)
{
    return task->at.status == TASK_ALLOCATED || task->at.status == TASK_PIPELINED;
}

bool verify_plan(struct cycle *cycle, struct job *job)
{
    uint32_t mark = trial_mark(cycle);

    ASSERT(!cycle->waives_shares);
    if (!job_is_pipelined(job) || (job_is_gang(job) && !job_has_minimums(job, COUNTED_PIPELINED)))
        return false;

    struct nominee_list nominees = nominees_withdraw(cycle, job, is_placed_on_trial);
    terminating_suppose_gone(cycle);
    cycle->waives_shares = true;

    bool starts = nominees_place(cycle, &nominees, FIT_EVENTUALLY);
    uint32_t planned = trial_mark(cycle);
    starts = starts && complete_promise(cycle, job);
    cycle->waives_shares = false;

    struct step_list added = trial_save(cycle, planned);
    trial_undo(cycle, mark);
    return starts && trial_redo(cycle, &added);
}

bool backfill_can_complete(struct cycle *cycle, struct job *job)
{
    if (!job->members.pending_best_effort || job_has_minimums(job, COUNTED_PROMISED) ||
        !job_is_gang(job))
        return true;
    if (!queue_is_backfilled(job->queue))
        return false;

    struct heap tasks = task_heap(cycle, job, task_needs_no_room);
    uint32_t mark = trial_mark(cycle);
    for (struct task *task; !job_has_minimums(job, COUNTED_PROMISED) && (task = heap_pop(&tasks));)
        place_best_effort(cycle, task);

    bool complete = job_has_minimums(job, COUNTED_PROMISED);
    trial_undo(cycle, mark);
    return complete;
}
