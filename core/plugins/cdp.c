/* cdp.c - cooldown protection: a pod is not evicted until some time after it was scheduled. */
#include "core/cycle/cycle.h"

static bool is_cooling(const struct cycle *cycle, const struct task *task)
{
    return task->pod.status == TASK_RUNNING && task->pod.cooling_until_ms > cycle->time_ms;
}

static bool cdp_victims(struct instance *self, const struct victim_request *asked, bool *allowed)
{
    if (asked->type != EVICTION_PREEMPT && asked->type != EVICTION_RECLAIM)
        return false;
    for (uint32_t i = 0; i < asked->candidates.count; i++)
        allowed[i] = !is_cooling(self->cycle, asked->candidates.items[i]);
    return true;
}

static bool anyone_may_claim(const struct cycle *cycle)
{
    ARRAY_EACH (job, &cycle->waiting)
        if (!job_is_pending(*job) && (*job)->members.by_status[TASK_PENDING])
            return true;
    return false;
}

/* Not in victims(): the deadline is recorded, and must not depend on which searches were spared. */
static void cdp_close(struct instance *self)
{
    struct cycle *cycle = self->cycle;

    if (!anyone_may_claim(cycle))
        return;
    ARRAY_EACH (job, &cycle->model->jobs)
        ARRAY_EACH (task, &(*job)->tasks)
            if (is_cooling(cycle, *task) && (*task)->pod.preemptable)
                cycle_wake_at(cycle, (*task)->pod.cooling_until_ms);
}

const struct plugin cdp_plugin = {
    .name = "cdp",
    .close = cdp_close,
    .victims = cdp_victims,
    .preempts_by_rank = true,
};
