/* verify.h - whether a plan would really start its job.
 *
 * A planner finds room for one pod after another, each while some victims are still there. What
 * counts is the placement that comes later, when all have gone. This file is that placement: it
 * checks a plan before anything is evicted, and holds and binds go through it too. */
#ifndef TEPHRA_CORE_PLAN_VERIFY_H
#define TEPHRA_CORE_PLAN_VERIFY_H

#include "core/plan/fit.h"
#include "core/plan/tasks.h"

/* A pod and the node that is meant for it. */
struct nominee {
    struct task *task;
    struct position at; /* Pipelined. */
};

struct nominee_list ARRAY_OF(struct nominee);

/* Makes the job's placed tasks that pass the test pending again, and returns where they were. */
struct nominee_list nominees_withdraw(struct cycle *cycle, const struct job *job, task_test *test);
/* Places on trial each pending nominee that fits on its node, and returns whether all did. With
 * FIT_NOW they are allocated, and otherwise pipelined. */
bool nominees_place(struct cycle *cycle, const struct nominee_list *nominees, unsigned flags);

/* Pipelines further pods of the job, anywhere, until it has enough to start. Returns whether it
 * has. */
bool complete_promise(struct cycle *cycle, struct job *job);

/* Whether the job, as it is placed on trial, would start once the victims have gone. If so, the
 * pods that the plan left out and the job needs, such as those that request nothing, are placed
 * too. */
bool verify_plan(struct cycle *cycle, struct job *job);

/* Pending best-effort tasks count as ready on trust. Before anything is bound for a gang on that
 * trust, this tries them out. */
bool backfill_can_complete(struct cycle *cycle, struct job *job);

#endif
