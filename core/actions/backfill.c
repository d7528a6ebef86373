/* backfill.c - places the tasks that request nothing. */
#include "core/actions/lineup.h"
#include "core/plan/hold.h"
#include "core/plan/turn.h"

/* A promise of room means nothing to a task that needs none. */
static bool is_promised_needlessly(const struct task *task)
{
    return task->at.status == TASK_PIPELINED && task->pod.shape->best_effort;
}

static bool has_best_effort_tasks(struct cycle *cycle, struct job *job)
{
    withdraw_promises(cycle, job, is_promised_needlessly);
    return job->members.pending_best_effort && job_is_eligible(cycle, job) &&
           job_is_next_in_queue(cycle, job);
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
    .backfills = true,
};
