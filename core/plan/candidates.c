#include "core/plan/candidates.h"

const char *const OBJECTION_TEXTS[OBJECTION_COUNT] = {
    [OBJECTION_NONE] = "",
    [OBJECTION_NOT_OURS] = "it is in no PodGroup of this scheduler",
    [OBJECTION_NOT_PREEMPTABLE] = "it is not preemptable",
    [OBJECTION_GROUP_PROTECTED] = "its group is not preemptable",
    [OBJECTION_OTHER_QUEUE] = "it is in another queue",
    [OBJECTION_SAME_QUEUE] = "it is in the claimant's queue",
    [OBJECTION_NOT_RECLAIMABLE] = "its queue is not reclaimable",
    [OBJECTION_OTHER_JOB] = "it is in another group, and the claimant was looking within its own",
    [OBJECTION_SAME_JOB] = "it is in the claimant's own group",
    [OBJECTION_PRIORITY] = "its group's priority is not lower than the claimant's",
    [OBJECTION_NOT_RUNNING] = "it is not running yet",
    [OBJECTION_REQUESTS_MORE] = "it requests resources, and the claimant requests none",
};

static enum objection reclaim_objection(const struct victim_request *asked, const struct task *task)
{
    if (task->job->queue == asked->job->queue)
        return OBJECTION_SAME_QUEUE;
    if (!task->job->queue->reclaimable)
        return OBJECTION_NOT_RECLAIMABLE;
    return task->at.status == TASK_RUNNING ? OBJECTION_NONE : OBJECTION_NOT_RUNNING;
}

static enum objection preempt_objection(const struct victim_request *asked, const struct task *task)
{
    if (task->job->queue != asked->job->queue)
        return OBJECTION_OTHER_QUEUE;
    if (asked->within_job != (task->job == asked->job))
        return asked->within_job ? OBJECTION_OTHER_JOB : OBJECTION_SAME_JOB;
    if (!asked->task && task->job->priority >= asked->job->priority)
        return OBJECTION_PRIORITY;
    if (asked->task && asked->task->pod.shape->best_effort && !task->pod.shape->best_effort)
        return OBJECTION_REQUESTS_MORE;
    return task->at.status == TASK_BOUND || task->at.status == TASK_RUNNING ? OBJECTION_NONE
                                                                            : OBJECTION_NOT_RUNNING;
}

enum objection victim_objection(const struct victim_request *asked, const struct task *task)
{
    if (!task_is_in_cycle(task))
        return OBJECTION_NOT_OURS;
    if (!task->pod.preemptable)
        return OBJECTION_NOT_PREEMPTABLE;
    /* Only the gang actions, which ask for no one task, read the group's own annotation. */
    if (!asked->task && task->job->group.protected)
        return OBJECTION_GROUP_PROTECTED;
    return eviction_reclaims(asked->type) ? reclaim_objection(asked, task)
                                          : preempt_objection(asked, task);
}
