/* runs.h - telling plugins of pods that have stopped taking room. */
#ifndef TEPHRA_CORE_STATE_RUNS_H
#define TEPHRA_CORE_STATE_RUNS_H

#include "core/state/state.h"

/* Call it before the object record is applied. */
void runs_observe(struct core *core, const struct record *record);

#endif
