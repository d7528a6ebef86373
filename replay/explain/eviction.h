/* eviction.h - one eviction: for whom, why this victim, and whether it was to any purpose. */
#ifndef TEPHRA_REPLAY_EXPLAIN_EVICTION_H
#define TEPHRA_REPLAY_EXPLAIN_EVICTION_H

#include "replay/explain/chronicle.h"

/* Sets the fields that a bind and an eviction share. */
void past_decision_describe(struct arena *arena, const struct past_decision *past_decision,
                            struct doc *map);
/* Sets `evictions` and `evictions_for` if there were any, and `eviction` for the last of its own.
 */
MUST_CHECK bool evictions_analyse(struct inquiry *inquiry, const struct chronicle *chronicle,
                                  struct error *error);

#endif
