/* eviction.h - one eviction: for whom, why this victim, and whether it was to any purpose. */
#ifndef TEPHRA_REPLAY_EXPLAIN_EVICTION_H
#define TEPHRA_REPLAY_EXPLAIN_EVICTION_H

#include "replay/explain/chronicle.h"

/* Sets the fields that a bind and an eviction share. */
void deed_describe(struct arena *arena, const struct deed *deed, struct doc *map);
/* Sets `eviction`. */
MUST_CHECK bool eviction_analyse(struct inquiry *inquiry, const struct deed *eviction,
                                 struct error *error);

#endif
