/* observer.h - a window on a cycle, for timing, metrics and explanations. Looking changes no
 * decision. Every callback is optional, and what it is given is borrowed for the call. */
#ifndef TEPHRA_CORE_OBSERVER_H
#define TEPHRA_CORE_OBSERVER_H

#include "core/record/reason.h"

struct core;
struct cycle;
struct domain;
struct job;
struct node;
struct task;

enum stage {
    STAGE_OPEN,
    STAGE_PLUGIN_OPEN,
    STAGE_ACTION,
    STAGE_PLUGIN_CLOSE,
};

/* One value of one of Volcano's metrics. Labels that do not apply are NULL. */
struct gauge {
    const char *name; /* Without the prefix: queue_share, job_share. */
    const char *queue;
    const char *resource;
    const char *namespace;
    const char *job;
    double value;
    const char *reason;
};

struct observer {
    void *context;
    /* Called as each stage begins and ends, with the plugin's or the action's name. */
    void (*stage)(void *context, enum stage stage, const char *name, bool begins);
    /* At the end of each cycle, the queue_* gauges, unschedule_job_count, pod_preemption_victims,
     * queue_policy_unknown, and this cycle's additions to total_preemption_attempts. */
    void (*gauge)(void *context, const struct gauge *gauge);

    /* Tracing. The cycle is live, and may be asked questions but not be changed. */
    void (*opened)(void *context, struct cycle *cycle);
    /* Just before a trial placement, which may yet be undone. */
    void (*placing)(void *context, struct cycle *cycle, struct task *task, struct node *node);
    /* Just before a trial eviction. The claimant is NULL under shuffle. */
    void (*evicting)(void *context, struct cycle *cycle, struct task *victim,
                     struct task *claimant);
    /* The task is NULL if the job as a whole was refused. */
    void (*refused)(void *context, struct cycle *cycle, struct job *job, struct task *task,
                    const struct reason *reason);
    /* A trial of the job, or of one of its sub-jobs, in one network domain has failed. */
    void (*domain_failed)(void *context, struct cycle *cycle, struct job *job,
                          const struct domain *domain, const struct reason *reason);
    void (*closing)(void *context, struct cycle *cycle);
    /* Asked before each action. False skips the rest of them, for one who has seen enough: the
     * verdict is then of no use. */
    bool (*proceeds)(void *context, struct cycle *cycle);
};

/* Whether it has any of the tracing callbacks. Accepts NULL. */
static inline bool observer_traces(const struct observer *observer)
{
    return observer &&
           (observer->opened || observer->placing || observer->evicting || observer->refused ||
            observer->domain_failed || observer->closing || observer->proceeds);
}

/* Gives the observer job_share and unschedule_task_count for every PodGroup, and for every queue
 * waiting_since, then waiting_groups for each reason that it has. It costs a pass over them all, so
 * it is not part of a cycle. */
void core_measure_jobs(struct core *core, const struct observer *observer);

#endif
