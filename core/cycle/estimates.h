/* estimates.h - when waiting jobs are expected to start, by whichever plugin can say. */
#ifndef TEPHRA_CORE_CYCLE_ESTIMATES_H
#define TEPHRA_CORE_CYCLE_ESTIMATES_H

#include "core/cycle/cycle.h"

/* By job slot, for the cycle. `jobs` are some of the waiting ones. Call it after the actions; it
 * changes nothing, so an observer may. One call costs little more for all jobs than for the last.
 */
const struct start_estimate *estimate_starts(struct cycle *cycle, const struct job_list *jobs);

/* Gives the reason of each job that waits for room an estimate: the recorded one while that is good
 * enough, and else a new one. */
void estimate_for_reasons(struct cycle *cycle);
/* Whether the reason has a new estimate, and so is to be recorded although it is the same. */
bool estimate_is_news(const struct reason *recorded, const struct reason *reason);

#endif
