/* backfill.c - places the tasks that request nothing. */
#include "core/actions/allocate.h"
#include "core/cycle/trial.h"

/* A promise of room means nothing to a task that needs none. */
static bool is_promised_needlessly(const struct task *task)
{
    return task->at.status == TASK_PIPELINED && task->pod.shape->best_effort;
}

static bool has_best_effort_tasks(struct cycle *cycle, struct job *job)
{
    withdraw_promises(cycle, job, is_promised_needlessly);
    return job->members.pending_best_effort && job_is_eligible(cycle, job);
}

void backfill_job(struct cycle *cycle, struct job *job)
{
    struct heap tasks = task_heap(cycle, job, task_needs_no_room);
    uint32_t mark = trial_mark(cycle);
    bool placed = false;

    for (struct task *task; (task = heap_pop(&tasks));)
        placed |= place_best_effort(cycle, task);
    if (!placed || !job_is_ready(job))
        return;
    if (job_is_gang(job) && !job_has_minimums(job, COUNTED_PLACED))
        trial_undo(cycle, mark);
    else
        bind_allocated(cycle, job);
}

static void backfill_run(struct cycle *cycle)
{
    struct lineup lineup = lineup_create(cycle, has_best_effort_tasks, RANKS_HOLD);
    struct job_list jobs = {0};

    /* The order is fixed before anything is placed. */
    for (struct queue *queue; (queue = heap_pop(&lineup.queues));)
        for (struct job *job; (job = lineup_take(&lineup, queue));)
            ARENA_PUSH(cycle->arena, &jobs, job);
    ARRAY_EACH (job, &jobs)
        backfill_job(cycle, *job);
}

const struct action backfill_action = {
    .name = "backfill",
    .arguments = ERROR_CACHE_ARGUMENTS,
    .run = backfill_run,
};
