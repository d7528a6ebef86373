/* phase.h - the phase that a PodGroup's pods call for. */
#ifndef TEPHRA_CORE_MODEL_PHASE_H
#define TEPHRA_CORE_MODEL_PHASE_H

#include "core/model/job.h"

/* Whether it lacks members, other than by pods that are on their way out with nothing waiting. */
bool job_is_short(const struct job *job);
/* Only under the gang plugin does a running group that is short become Unknown. */
enum phase job_next_phase(const struct job *job, bool under_gang);
/* The Inqueued condition that goes with a decision; STAMP_NONE if it leaves that alone. */
struct stamp stamp_of(enum decision_type type, int64_t time_ms);

#endif
