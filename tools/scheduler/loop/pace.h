/* pace.h - how soon after one cycle the next may start.
 *
 * On a quiet cluster a cycle starts at once. In a burst, running one for every event would spend
 * a commit and a pass over the queues on each, so they are spaced out, though never by more than
 * the period. It is a token bucket: each cycle draws on a credit that time refills. */
#ifndef TEPHRA_TOOLS_SCHEDULER_LOOP_PACE_H
#define TEPHRA_TOOLS_SCHEDULER_LOOP_PACE_H

#include <stdbool.h>
#include <stdint.h>

struct pace {
    int64_t period_ms;
    bool fixed;              /* One cycle a period at most. */
    int64_t next_allowed_ms; /* Lies in the past by as much credit as there is. */
};

/* Accounts for a cycle that began at `began_ms`. */
void pace_charge(struct pace *pace, int64_t began_ms, int64_t duration_us);

#endif
