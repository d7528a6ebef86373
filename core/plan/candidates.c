#include "core/plan/candidates.h"

#include "core/plan/history.h"
#include "core/plan/terminating.h"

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
    [OBJECTION_HOLDS_ROOM] = "its group needs it to start in room that was made for it",
    [OBJECTION_SLOW_TO_GO] =
        "its grace period is over an hour, and the claimant has waited in vain before",
    [OBJECTION_HISTORY] =
        "the claimant was evicted for its group, or has evicted it three times already",
    [OBJECTION_ROLE_MINIMUM] = "its role's minimum needs it, and its group has spare pods",
};

bool objection_is_for_all(enum objection objection)
{
    return objection == OBJECTION_NOT_OURS || objection == OBJECTION_NOT_PREEMPTABLE ||
           objection == OBJECTION_OTHER_QUEUE || objection == OBJECTION_SAME_QUEUE ||
           objection == OBJECTION_NOT_RECLAIMABLE || objection == OBJECTION_NOT_RUNNING ||
           objection == OBJECTION_GROUP_PROTECTED || objection == OBJECTION_PRIORITY;
}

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

/* Whether the pod's role would fall below its minimum while its gang has pods to spare, if so many
 * pods of its job, and of its role, had gone already. */
static bool role_needs(const struct task *task, int32_t of_job, int32_t of_role)
{
    const struct job *job = task->job;
    const struct role *role = task->role;

    return role->minimum > 0 && job_counts_roles(job) && job_policy(job)->keeps_gangs_whole &&
           members_count(&job->members, COUNTED_PLACED) - of_job > job->group.minimum &&
           members_count(&role->members, COUNTED_PLACED) - of_role <= role->minimum;
}

void keep_role_minimums(struct task_list *candidates)
{
    uint32_t kept = 0;

    ARRAY_EACH (candidate, candidates) {
        const struct task *task = *candidate;
        int32_t of_job = 0;
        int32_t of_role = 0;

        for (uint32_t i = 0; task->role->minimum > 0 && i < kept; i++) {
            of_job += candidates->items[i]->job == task->job;
            of_role += candidates->items[i]->role == task->role;
        }
        if (!role_needs(task, of_job, of_role))
            candidates->items[kept++] = *candidate;
    }
    candidates->count = kept;
}

/* What keeps evictions from being in vain, or from going on for ever. */
static enum objection progress_objection(const struct victim_request *asked,
                                         const struct task *task)
{
    if (task->job->held && task->job != asked->job && !job_has_minimums(task->job, COUNTED_PLACED))
        return OBJECTION_HOLDS_ROOM;
    if (asked->job->overdue_node && task_is_slow_to_go(task))
        return OBJECTION_SLOW_TO_GO;
    if (history_protects(asked, task))
        return OBJECTION_HISTORY;
    /* The gang actions take spare pods first by themselves, and then a gang as a whole. */
    return asked->task && role_needs(task, 0, 0) ? OBJECTION_ROLE_MINIMUM : OBJECTION_NONE;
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

    enum objection objection = eviction_reclaims(asked->type) ? reclaim_objection(asked, task)
                                                              : preempt_objection(asked, task);
    return objection ? objection : progress_objection(asked, task);
}
