/* estimates.c - an estimate is part of a job's recorded reason, and so reaches its Event and the
 * export. Making one is costly and recording one takes room, so a job gets a new one at most every
 * half hour, and then only if its reason changes anyway or the time has passed. */
#include "core/cycle/estimates.h"

#include "core/base/timestamp.h"

#define RENEWAL_MS (30 * MINUTE_MS)

const struct start_estimate *estimate_starts(struct cycle *cycle, const struct job_list *jobs)
{
    struct start_estimate *estimates =
        ARENA_ARRAY(cycle->arena, struct start_estimate, cycle->model->jobs.count);

    ARRAY_EACH (policy, &cycle->policies) {
        struct job_list own = {0};

        ARRAY_EACH (job, jobs)
            if (job_policy(*job) == *policy && (*policy)->hooks[HOOK_ESTIMATE].count) {
                estimates[(*job)->slot].made_ms = cycle->time_ms;
                ARENA_PUSH(cycle->arena, &own, *job);
            }
        EACH_PARTICIPANT (*policy, HOOK_ESTIMATE)
            if (own.count)
                self->plugin->estimate(self, &own, estimates);
    }
    return estimates;
}

static bool is_due(const struct cycle *cycle, const struct job *job)
{
    const struct reason *recorded = job->wait_reason ? &job->wait_reason->reason : NULL;

    if (!recorded || !recorded->estimate.made_ms)
        return true;
    return cycle->time_ms - recorded->estimate.made_ms >= RENEWAL_MS &&
           (!reason_same(recorded, job->why) ||
            (recorded->estimate.start_ms && recorded->estimate.start_ms < cycle->time_ms));
}

void estimate_for_reasons(struct cycle *cycle)
{
    struct job_list due = {0};

    ARRAY_EACH (entry, &cycle->waiting) {
        struct job *job = *entry;

        if (!job_policy(job)->hooks[HOOK_ESTIMATE].count || !job->why ||
            !reason_passes_with_time(job->why))
            continue;
        if (is_due(cycle, job))
            ARENA_PUSH(cycle->arena, &due, job);
        else
            job->why->estimate = job->wait_reason->reason.estimate;
    }
    if (!due.count)
        return;

    const struct start_estimate *estimates = estimate_starts(cycle, &due);
    ARRAY_EACH (job, &due)
        (*job)->why->estimate = estimates[(*job)->slot];
}

bool estimate_is_news(const struct reason *recorded, const struct reason *reason)
{
    return reason->estimate.made_ms > recorded->estimate.made_ms;
}
