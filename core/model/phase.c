#include "core/model/phase.h"

#include "core/base/timestamp.h"

static int32_t finished(const struct members *members)
{
    return members->by_status[TASK_SUCCEEDED] + members->by_status[TASK_FAILED];
}

/* Members that the API server has seen on a node. */
static int32_t scheduled(const struct members *members)
{
    return members->by_status[TASK_BOUND] + members->by_status[TASK_RUNNING] + finished(members) +
           members->releasing_on_node;
}

static int32_t unscheduled(const struct members *members)
{
    const int32_t *count = members->by_status;

    return count[TASK_PENDING] + count[TASK_ALLOCATED] + count[TASK_PIPELINED] +
           count[TASK_BINDING];
}

bool job_is_short(const struct job *job)
{
    const struct members *members = &job->members;
    bool winding_down = members->releasing_on_node && !members->by_status[TASK_PENDING] &&
                        !members->by_status[TASK_PIPELINED] &&
                        scheduled(members) >= job->group.minimum;

    return members->total && members_count(members, COUNTED_READY) < job->group.minimum &&
           !winding_down;
}

enum phase job_next_phase(const struct job *job, bool under_gang)
{
    const struct members *members = &job->members;
    bool is_done = scheduled(members) == finished(members) && !unscheduled(members);

    if (under_gang && members->by_status[TASK_RUNNING] && job_is_short(job))
        return PHASE_UNKNOWN;
    if (scheduled(members) >= job->group.minimum)
        return is_done ? PHASE_COMPLETED : PHASE_RUNNING;
    /* Its finished pods are being cleaned up. If it queued again, it would hold quota for ever. */
    if (job->phase == PHASE_COMPLETED && is_done)
        return PHASE_COMPLETED;
    /* Binds in flight are no reason to queue again. */
    if (job->phase == PHASE_INQUEUE ||
        (!job_is_pending(job) &&
         scheduled(members) + members->by_status[TASK_BINDING] >= job->group.minimum))
        return job->phase;
    return PHASE_PENDING;
}

struct stamp stamp_of(enum decision_type type, int64_t time_ms)
{
    if (type == DECISION_ENQUEUE || type == DECISION_STAMP)
        return (struct stamp){STAMP_ENQUEUED, time_whole_seconds(time_ms)};
    if (type == DECISION_DEQUEUE)
        return (struct stamp){STAMP_DEQUEUED, time_whole_seconds(time_ms)};
    return (struct stamp){STAMP_NONE, 0};
}
