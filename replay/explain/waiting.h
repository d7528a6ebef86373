/* waiting.h - what held a group or its pod up: for how long, who was in the way, and the way out.
 */
#ifndef TEPHRA_REPLAY_EXPLAIN_WAITING_H
#define TEPHRA_REPLAY_EXPLAIN_WAITING_H

#include "replay/explain/chronicle.h"

/* Sets `waited_ms` and `waits`, the totals by reason. */
void waiting_add_totals(struct inquiry *inquiry, const struct chronicle *chronicle);
/* When the present run of waits began. The chronicle must be waiting. */
int64_t waiting_since_ms(const struct chronicle *chronicle);
/* Sets `wait`: the present one as of the last cycle, or else the longest halfway through. `pod` is
 * NULL for a group. */
MUST_CHECK bool waiting_analyse(struct inquiry *inquiry, const struct chronicle *chronicle,
                                const char *pod, struct error *error);
/* Sets `overtaken`: the groups that were made later and had a pod bound sooner. */
MUST_CHECK bool overtakers_count(struct inquiry *inquiry, const struct chronicle *chronicle,
                                 struct error *error);

#endif
