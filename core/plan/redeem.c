#include "core/plan/redeem.h"

#include "core/cycle/hooks.h"
#include "core/cycle/reach.h"
#include "core/cycle/trial.h"
#include "core/plan/commit.h"
#include "core/plan/turn.h"
#include "core/plan/verify.h"

static bool move_to_idle_room(struct cycle *cycle, struct task *task)
{
    uint32_t mark = trial_mark(cycle);
    struct reason why;

    trial_withdraw(cycle, task);

    struct node *node =
        task_passes_pre_filter(cycle, task, &why)
            ? task_find_node(cycle, task, nodes_in_reach(cycle, task), FIT_NOW, NULL)
            : NULL;
    if (node && trial_allocate(cycle, task, node))
        return true;
    trial_undo(cycle, mark);
    return false;
}

/* Its quota was checked when the hold was restored. */
static bool start_pod_by_pod(struct cycle *cycle, struct job *job)
{
    uint32_t mark = trial_mark(cycle);
    struct nominee_list nominees = nominees_withdraw(cycle, job, task_is_held);

    nominees_place(cycle, &nominees, FIT_NOW | FIT_WITHOUT_QUOTA);
    ARRAY_EACH (nominee, &nominees)
        if (nominee->task->at.status == TASK_PENDING)
            trial_place(cycle, nominee->task, nominee->at);

    /* A pod that finds no idle room stands for the next ones that are like it. */
    const struct task *stuck = NULL;
    ARRAY_EACH (nominee, &nominees)
        if (nominee->task->at.status == TASK_PIPELINED &&
            !(stuck && tasks_are_alike(stuck, nominee->task)) &&
            !move_to_idle_room(cycle, nominee->task))
            stuck = nominee->task;
    if (job->members.by_status[TASK_ALLOCATED] && job_is_ready(job) &&
        (!job_is_gang(job) || job_has_minimums(job, COUNTED_PLACED))) {
        bind_allocated(cycle, job);
        return true;
    }
    trial_undo(cycle, mark);
    return false;
}

static bool keeps_together(const struct job *job)
{
    ARRAY_EACH (task, &job->tasks)
        if ((*task)->pod.inter_pod)
            return true;
    return job_has_topology(job);
}

/* Pods that must keep together can only move to another zone or domain all at once. */
static void start_elsewhere(struct cycle *cycle, struct job *job)
{
    uint32_t mark = trial_mark(cycle);

    nominees_withdraw(cycle, job, task_is_held);
    if (!start_beyond_share(cycle, job))
        trial_undo(cycle, mark);
}

void redeem_holds(struct cycle *cycle)
{
    ARRAY_EACH (job, &cycle->waiting)
        if ((*job)->held && cycle_serves(cycle, cycle->action, (*job)->queue) &&
            !start_pod_by_pod(cycle, *job) && !job_is_ready(*job) && keeps_together(*job))
            start_elsewhere(cycle, *job);
}
