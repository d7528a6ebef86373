/* rounds.h - the rest that a plugin takes between two rounds of evictions.
 *
 * Only a round that names a victim is remembered, so a quiet cluster writes nothing. */
#ifndef TEPHRA_CORE_PLUGINS_LOAD_ROUNDS_H
#define TEPHRA_CORE_PLUGINS_LOAD_ROUNDS_H

#include "core/cycle/cycle.h"

/* Whether a rest has ever begun. */
bool rest_is_known(struct instance *self);
void rest_begin(struct instance *self);
/* Appends `wanted` to `victims` and begins a rest, unless the last is shorter than `rest_ms` so
 * far: then it asks for a cycle at that one's end. */
void round_nominate(struct instance *self, int64_t rest_ms, const struct task_list *wanted,
                    struct task_list *victims);

/* Whether shuffle would evict it on this plugin's word. */
static inline bool round_may_take(const struct instance *self, const struct task *task)
{
    return task->at.status == TASK_RUNNING && task_is_in_cycle(task) &&
           job_policy(task->job) == self->policy;
}

#endif
