/* record_clock.h - the time that records carry, and that every deadline is measured in.
 *
 * It is the cluster's monotonic clock plus an offset, so it ticks evenly whatever is done to the
 * wall clock. When the two part by more than a second, the wall clock has jumped. The offset
 * follows only once the wall clock has kept its new setting for a minute: a jump that is soon
 * undone never reaches a record's time, retention or a bill. Nor does a setting that
 * the API server's clock contradicts, however long it lasts, and even if it is there at the start.
 */
#ifndef TEPHRA_TOOLS_SCHEDULER_LOOP_RECORD_CLOCK_H
#define TEPHRA_TOOLS_SCHEDULER_LOOP_RECORD_CLOCK_H

#include "core/base/timestamp.h"
#include "watchers/cluster.h"

#define CLOCK_TOLERANCE_MS SECOND_MS
#define CLOCK_PROBATION_MS MINUTE_MS
#define CLOCK_SERVER_TOLERANCE_MS (10 * MINUTE_MS)

/* A zeroed one is ready. */
struct record_clock {
    int64_t offset_ms;     /* Added to the cluster's now_ms. */
    int64_t skew_ms;       /* How far ahead the wall clock is; 0 while they agree. */
    int64_t skew_since_ms; /* By the cluster's now_ms. */
};

int64_t record_clock_now_ms(const struct record_clock *clock, struct cluster *cluster);
/* Before the first record: takes the API server's time if that is far from the machine's. Returns
 * the step taken; mostly 0. */
int64_t record_clock_begin(struct record_clock *clock, struct cluster *cluster);
/* Looks at the wall clock. Returns how far it has jumped since the last look; mostly 0. */
int64_t record_clock_compare(struct record_clock *clock, struct cluster *cluster);
/* Adopts the wall clock's setting if that has lasted. Returns the step taken; mostly 0. */
int64_t record_clock_follow(struct record_clock *clock, struct cluster *cluster);

#endif
