/* place.h - placing a job's tasks one after another, as allocate does. */
#ifndef TEPHRA_CORE_PLAN_PLACE_H
#define TEPHRA_CORE_PLAN_PLACE_H

#include "core/plan/tasks.h"

/* What is left to place of a job, or of one of its sub-jobs. A task is tried only once. */
struct work {
    struct job *job;
    struct heap tasks;
    struct task_list failed; /* Those that found no node, one of each kind. */
    bool ignores_quota;
    bool starts_now; /* Room that is yet to be freed is of no use. */
};

/* Places tasks on trial until the sub-job is ready or there is no use in going on. `within` is
 * NULL for all nodes. */
void place_tasks(struct cycle *cycle, struct work *work, struct sub_job *sub_job,
                 const struct node_list *within);
/* Places a task that needs no room, as backfill does. */
bool place_best_effort(struct cycle *cycle, struct task *task);
#endif
