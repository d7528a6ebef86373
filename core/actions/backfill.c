/* backfill.c - places the tasks that request nothing. */
#include "core/actions/lineup.h"
#include "core/plan/turn.h"

static bool has_best_effort_tasks(struct cycle *cycle, struct job *job)
{
    bool any = job->members.pending_best_effort;

    for (uint32_t i = 0; !any && job->members.by_status[TASK_PIPELINED] && i < job->tasks.count;
         i++)
        any = task_is_promised_a_slot(job->tasks.items[i]);
    return any && job_is_eligible(cycle, job);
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
