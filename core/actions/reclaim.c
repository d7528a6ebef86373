/* reclaim.c - evicts from other queues, for a queue that has less than it deserves. */
#include "core/actions/allocate.h"
#include "core/actions/eviction.h"
#include "core/cycle/reach.h"

static bool is_of_another_queue(const struct task *claimant, const struct task *task)
{
    return task->at.status == TASK_RUNNING && task->job->queue != claimant->job->queue &&
           task->job->queue->reclaimable;
}

static bool search_for_room(struct evictor *evictor)
{
    struct task *task = evictor->claimant;
    struct tally request = {0};

    tally_add(evictor->cycle->arena, &request, task_request(task), 1);
    return job_may_reclaim(evictor->cycle, task->job, &request) &&
           search_by_name(
               evictor->cycle,
               &(struct search){task, SEARCH_EVICTION, nodes_in_reach(evictor->cycle, task)},
               evictor_try_node, evictor);
}

static void reclaim_run(struct cycle *cycle)
{
    struct lineup lineup = lineup_create(cycle, job_is_claimant);
    struct evictor evictor = {cycle, EVICTION_RECLAIM, is_of_another_queue,
                              .needs_candidates = true};
    struct reason why;

    for (struct queue *queue; (queue = heap_pop(&lineup.queues));) {
        if (queue_is_overused(cycle, queue, &why))
            continue;
        for (struct job *job; (job = heap_pop(&lineup.jobs[queue->index]));)
            claim_for_job(&evictor, job, search_for_room);
    }
    evictor_deinit(&evictor);
}

const struct action reclaim_action = {
    .name = "reclaim",
    .arguments = ERROR_CACHE_ARGUMENTS,
    .run = reclaim_run,
};
