#include "core/plugins/forecast/line.h"

#include "core/base/timestamp.h"
#include "core/cycle/hooks.h"
#include "core/plugins/sla.h"

/* Shorter runs count as this long, so that a tiny limit buys no place at the front. */
#define SHORT_RUN_MS (10 * MINUTE_MS)

bool gang_is_broken(const struct job *job)
{
    const int32_t *count = job->members.by_status;

    return count[TASK_BOUND] + count[TASK_RUNNING] > 0 && job_is_gang(job) &&
           !job_has_minimums(job, COUNTED_PLACED);
}

/* A job that has run before has waited only as long as its oldest pending pod. */
static int64_t waiting_since_ms(const struct job *job)
{
    int64_t oldest_ms = TIME_NEVER;

    if (job->members.total == job->members.by_status[TASK_PENDING] && job->phase <= PHASE_INQUEUE)
        return job->group.created_ms;
    ARRAY_EACH (task, &job->tasks)
        if ((*task)->pod.status == TASK_PENDING)
            oldest_ms = MINIMUM(oldest_ms, (*task)->pod.created_ms);
    return oldest_ms == TIME_NEVER ? job->group.created_ms : oldest_ms;
}

void ranks_init(struct line_ranks *ranks, struct instance *owner, int64_t patience_ms)
{
    struct cycle *cycle = owner->cycle;

    *ranks = (struct line_ranks){
        .owner = owner,
        .patience_ms = patience_ms,
        .by_slot = ARENA_ARRAY(cycle->arena, struct line_rank, cycle->model->jobs.count),
    };
    run_times_init(&ranks->times, owner);
    /* Trials change these, and a rank must not depend on when it is first asked for. */
    ARRAY_EACH (job, &cycle->waiting) {
        struct line_rank *rank = &ranks->by_slot[(*job)->slot];

        jobs_prefetch_tasks(&cycle->waiting, (size_t)(job - cycle->waiting.items));
        run_time_of(&ranks->times, *job); /* While the job is at hand. */
        rank->broken = gang_is_broken(*job);
        rank->since_ms = waiting_since_ms(*job);
    }
}

struct line_rank *rank_work_out(struct line_ranks *ranks, const struct job *job)
{
    struct line_rank *rank = &ranks->by_slot[job->slot];
    const struct cycle *cycle = ranks->owner->cycle;
    int64_t expected_ms = run_time_of(&ranks->times, job)->expected_ms;
    int64_t sla_ms = sla_due_ms(job);

    rank->job = job;
    rank->priority = (int64_t)job->queue->priority * (INT64_C(1) << 32) +
                     (int64_t)((uint32_t)job->priority ^ UINT32_C(0x80000000));
    rank->usage = fairshare_usage(ranks->owner->policy, job);
    rank->since_ms = MINIMUM(rank->since_ms, cycle->time_ms);
    rank->due_ms = MINIMUM(rank->since_ms + ranks->patience_ms, MAXIMUM(sla_ms, rank->since_ms));
    rank->per_ms = 1 / (double)MAXIMUM(expected_ms, SHORT_RUN_MS);
    return rank;
}
