#include "core/plan/verify.h"

#include "core/cycle/hooks.h"
#include "core/cycle/trial.h"
#include "core/plan/place.h"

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
