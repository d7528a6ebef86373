/* hold.h - room that is promised to a job. */
#ifndef TEPHRA_CORE_PLAN_HOLD_H
#define TEPHRA_CORE_PLAN_HOLD_H

#include "core/plan/tasks.h"

/* Whether a filter refuses the task on the very node where its victims are still terminating. If
 * so, that becomes the job's reason. */
bool task_awaits_its_victims(struct cycle *cycle, const struct task *task);
/* Marks the placements since the mark as ones that the next cycle must follow. */
void nominate_all(struct cycle *cycle, uint32_t mark);
/* Makes those of its pipelined tasks that pass the test pending again. */
void withdraw_promises(struct cycle *cycle, const struct job *job, task_test *test);

#endif
