/* retrial.h - a recorded cycle, ready to be decided again under observation. */
#ifndef TEPHRA_REPLAY_EXPLAIN_RETRIAL_H
#define TEPHRA_REPLAY_EXPLAIN_RETRIAL_H

#include "core/observer.h"
#include "replay/explain/inquiry.h"

struct retrial {
    /* The state before the cycle. NULL if the cycle has been pruned or does not reproduce, which
     * the inquiry's notes then say. */
    struct core *core;
    const struct history_entry *entry; /* NULL if it has been pruned. */
    int64_t unanswered;                /* Of the last run: see cycle_request. */
    struct buffer verdict;             /* Likewise. */
    struct record_cursor cursor;
};

/* The position is a cycle's, or 0 for one that has been pruned. Close it whatever the result. */
MUST_CHECK bool retrial_open(struct retrial *retrial, struct inquiry *inquiry, uint64_t position,
                             struct error *error);
/* It leaves the state as it was. The observer may be NULL. */
void retrial_run(struct retrial *retrial, const struct observer *observer);
void retrial_close(struct retrial *retrial);

/* Shows the observer the state at the moment asked about, in a cycle that is thrown away. Nothing
 * is shown if no conf was in force. */
MUST_CHECK bool observe_moment(struct inquiry *inquiry, const struct observer *observer,
                               struct error *error);

#endif
