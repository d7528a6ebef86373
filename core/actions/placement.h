/* placement.h - placing a job's tasks one after another, as allocate does. */
#ifndef TEPHRA_CORE_ACTIONS_PLACEMENT_H
#define TEPHRA_CORE_ACTIONS_PLACEMENT_H

#include "core/actions/lineup.h"

/* What is left to place of a job, or of one of its sub-jobs. A task is tried only once. */
struct work {
    struct job *job;
    struct heap tasks;
    struct ARRAY_OF(const struct role *) failed_roles;
    bool ignores_quota;
};

/* Whether allocate deals with it: it needs room, and no gate but the queue's holds it back. */
bool task_needs_room(const struct task *task);
/* Whether backfill does. */
bool task_needs_no_room(const struct task *task);

/* NULL stands for all nodes. */
bool node_is_within(const struct node_list *within, const struct node *node);

/* Places tasks on trial until the sub-job is ready or there is no use in going on. `within` is
 * NULL for all nodes. */
void place_tasks(struct cycle *cycle, struct work *work, struct sub_job *sub_job,
                 const struct node_list *within);
/* Places a task that needs no room, as backfill does. */
bool place_best_effort(struct cycle *cycle, struct task *task);
/* Pending best-effort tasks count as ready on trust. Before anything is bound or evicted for a
 * gang on that trust, this tries them out. */
bool backfill_can_complete(struct cycle *cycle, struct job *job);

/* Makes those of its pipelined tasks that pass the test pending again. */
void withdraw_promises(struct cycle *cycle, const struct job *job, task_test *test);
void bind_allocated(struct cycle *cycle, const struct job *job);

/* Commits the trial if the job is ready, holds it if the job is pipelined, and else undoes it.
 * Returns whether it was committed. */
bool settle_turn(struct cycle *cycle, struct job *job, uint32_t mark);

#endif
