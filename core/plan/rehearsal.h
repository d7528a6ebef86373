/* rehearsal.h - a job's first turn, tried only to see where its pods would go. */
#ifndef TEPHRA_CORE_PLAN_REHEARSAL_H
#define TEPHRA_CORE_PLAN_REHEARSAL_H

#include "core/cycle/cycle.h"

/* Takes a pod that holds or is promised room to be terminating, in a trial that must be undone. */
void rehearse_end(struct cycle *cycle, struct task *task);

/* Returns whether the placements would start the job, or add a pod to one that runs. They are left
 * on trial, for the caller to undo; neither the job's reason nor its pods' conditions change.
 * `within` is NULL for all nodes, and a job that goes by domains ignores it. No pod of the job may
 * have a scheduling gate, since placing one would open it. */
bool rehearse_turn(struct cycle *cycle, struct job *job, const struct node_list *within);

#endif
