/* state.h - a core's state as manifests that `simulate` accepts. */
#ifndef TEPHRA_REPLAY_SCENARIO_STATE_H
#define TEPHRA_REPLAY_SCENARIO_STATE_H

#include "core/core.h"

/* The manifest lasts until it returns. */
typedef void state_sink(void *context, const struct doc *manifest);

/* Hands over the conf, then every object by kind, namespace and name. The conf is created at
 * `time_ms`, which makes a simulation's clock start there. */
void state_each(const struct core *core, int64_t time_ms, state_sink *sink, void *context);

#endif
