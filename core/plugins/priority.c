/* priority.c - important work goes first, and may displace the rest. */
#include "core/cycle/cycle.h"

static int priority_job_order(struct instance *self, const struct job *left,
                              const struct job *right)
{
    (void)self;
    return COMPARE(right->priority, left->priority);
}

static int priority_sub_job_order(struct instance *self, const struct job *job,
                                  const struct sub_job *left, const struct sub_job *right)
{
    (void)self;
    (void)job;
    return COMPARE(right->priority, left->priority);
}

static int priority_task_order(struct instance *self, const struct task *left,
                               const struct task *right)
{
    (void)self;
    return COMPARE(right->pod.priority, left->pod.priority);
}

/* Equals never evict each other, or they would take turns for ever. */
static bool priority_victims(struct instance *self, const struct victim_request *asked,
                             bool *allowed)
{
    (void)self;
    for (uint32_t i = 0; asked->type != EVICTION_GANG_RECLAIM && i < asked->candidates.count; i++) {
        const struct task *victim = asked->candidates.items[i];

        allowed[i] = asked->task && victim->job == asked->job
                         ? victim->pod.priority < asked->task->pod.priority
                         : victim->job->priority < asked->job->priority;
    }
    return asked->type != EVICTION_RECLAIM;
}

static bool priority_starving(struct instance *self, const struct job *job)
{
    (void)self;
    return members_count(&job->members, COUNTED_PROMISED) < job->members.total;
}

const struct plugin priority_plugin = {
    .name = "priority",
    .job_order = priority_job_order,
    .sub_job_order = priority_sub_job_order,
    .task_order = priority_task_order,
    .job_starving = priority_starving,
    .victims = priority_victims,
    .preempts_by_rank = true,
};
