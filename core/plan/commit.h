/* commit.h - the only place where a trial becomes binds and evictions. */
#ifndef TEPHRA_CORE_PLAN_COMMIT_H
#define TEPHRA_CORE_PLAN_COMMIT_H

#include "core/cycle/cycle.h"

/* Records the binds and evictions since the mark. If the evictions would pass the limit for the
 * minute it undoes the trial instead, tells `job` (if not NULL) why, and returns false. */
bool commit_steps(struct cycle *cycle, uint32_t mark, struct job *job);
/* Records the bind of one Allocated task. */
void commit_bind(struct cycle *cycle, struct task *task);
/* The same for each of the job's. */
void bind_allocated(struct cycle *cycle, const struct job *job);

/* Ends a trial of placements: commits it if the job is ready, keeps it for the rest of the cycle
 * if the job is pipelined, and else undoes it. Returns whether it was committed. */
bool settle_turn(struct cycle *cycle, struct job *job, uint32_t mark);
/* Ends a trial of evictions and placements: commits it if it would start the job, or else undoes
 * it. */
void settle_evictions(struct cycle *cycle, struct job *job, uint32_t mark);

#endif
