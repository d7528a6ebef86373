/* allocate.c - gives idle room, or room that is being freed, to admitted jobs.
 *
 * A job's first turn lasts until it is ready. After that a turn is one task, so queues and jobs
 * are ranked anew between tasks. */
#include "core/actions/jam.h"
#include "core/actions/lineup.h"
#include "core/plan/redeem.h"
#include "core/plan/turn.h"

/* An evicting action that runs first promises even room that is idle, and would do so for ever. */
static bool is_promised_for_nothing(const struct task *task)
{
    return task->at.status == TASK_PIPELINED && !task->at.held;
}

static bool has_work(struct cycle *cycle, struct job *job)
{
    if (job_is_pending(job) && !cycle_admits(cycle, job->queue))
        cycle_set_phase(cycle, job, DECISION_ENQUEUE, PHASE_INQUEUE);
    if (job->members.by_status[TASK_PENDING] == job->members.pending_best_effort ||
        !job_is_eligible(cycle, job))
        return false;
    if (!tally_get(&job->gated, DIMENSION_PODS))
        return true;
    ARRAY_EACH (task, &job->tasks)
        if ((*task)->at.status == TASK_PENDING && task_needs_room(*task))
            return true;
    return false;
}

/* Returns whether the job should have another. `turns` is made at its first. */
static bool give_turn(struct cycle *cycle, struct lineup *lineup, struct job *job,
                      struct turns **turns)
{
    if (!job_is_next_in_queue(cycle, lineup, job))
        return false;
    if (!*turns && !quota_still_refuses(cycle, job))
        *turns = turns_create(cycle, job, false);

    bool has_more = *turns && take_turn(cycle, *turns);
    if (tell_turn_taken(job))
        lineup_sort_again(cycle, lineup);
    return has_more;
}

static void give_turns(struct cycle *cycle)
{
    struct lineup lineup = lineup_create(cycle, has_work, RANKS_HOLD);
    struct turns **turns = ARENA_ARRAY(cycle->arena, struct turns *,
                                       lineup.queues.count ? cycle->model->jobs.count : 0);
    struct ARRAY_OF(const struct turns *) failed = {0};
    struct reason why;

    for (struct queue *queue; (queue = heap_pop(&lineup.queues));) {
        if (!lineup_count(&lineup, queue))
            continue;
        if (queue_is_overused(cycle, queue, &why)) {
            for (struct job *job; (job = lineup_take(&lineup, queue));)
                cycle_refuse(cycle, job, NULL, &why);
            continue;
        }

        struct job *job = lineup_take(&lineup, queue);
        if (give_turn(cycle, &lineup, job, &turns[job->slot]))
            lineup_put_back(&lineup, job);
        else if (turns[job->slot] && turns[job->slot]->may_try_again)
            ARENA_PUSH(cycle->arena, &failed, turns[job->slot]);
        heap_push(&lineup.queues, queue);
    }
    /* Second tries come last, so that they take nothing that Volcano would have given away. */
    ARRAY_EACH (first, &failed)
        if (!queue_is_overused(cycle, (*first)->job->queue, &why))
            take_second_turn(cycle, *first);
    tell_line_served(cycle);
}

static void allocate_run(struct cycle *cycle)
{
    ARRAY_EACH (job, &cycle->waiting)
        if (!cycle->has_allocated && cycle_serves(cycle, cycle->action, (*job)->queue))
            withdraw_tasks(cycle, *job, is_promised_for_nothing);
    redeem_holds(cycle);
    jam_break(cycle);
    give_turns(cycle);
    jam_drain(cycle);
    cycle->has_allocated = true;
}

const struct action allocate_action = {
    .name = "allocate",
    .arguments = ERROR_CACHE_ARGUMENTS,
    .run = allocate_run,
};
