/* eviction.h - one eviction: for whom, why this victim, and whether it was to any purpose. */
#ifndef TEPHRA_REPLAY_EXPLAIN_EVICTION_H
#define TEPHRA_REPLAY_EXPLAIN_EVICTION_H

#include "replay/explain/chronicle.h"

/* Sets the fields that a bind and an eviction share. */
void past_decision_describe(struct arena *arena, const struct past_decision *past_decision,
                            struct doc *map);
/* Sets `eviction`. */
MUST_CHECK bool eviction_analyse(struct inquiry *inquiry, const struct past_decision *eviction,
                                 struct error *error);

#endif
