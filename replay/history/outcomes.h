/* outcomes.h - what became of a cycle's decisions, read from the outcome records that follow it.
 *
 * Memory is bounded by one cycle and a fixed allowance, however late an outcome comes. */
#ifndef TEPHRA_REPLAY_HISTORY_OUTCOMES_H
#define TEPHRA_REPLAY_HISTORY_OUTCOMES_H

#include "core/base/table.h"
#include "replay/history/records.h"

struct fate {
    enum outcome outcome; /* Pending for ever, if the decision orders no write. */
    int64_t time_ms;      /* Of the outcome record; 0 if there is none. */
    const char *message;
    bool awaited; /* An intent that is still open. */
};

/* Whether the write has landed, or still may. */
static inline bool fate_stands(const struct fate *fate)
{
    return fate->outcome == OUTCOME_APPLIED || fate->outcome == OUTCOME_PENDING;
}

/* Zeroed, it is ready. */
struct outcomes {
    struct fate *fates; /* Of the last cycle resolved, by the decision's index. */
    uint32_t awaited;   /* How many of those are. */

    struct journal_reader *reader; /* That the last cycle came from. */
    int64_t cycle;
    uint32_t count;
    struct arena arena;
    struct record_cursor ahead;
    uint64_t ahead_sequence; /* The last record that `ahead` has passed. */
    uint64_t scout_sequence; /* The last one searched for this cycle alone. */
    struct table early;      /* Closures met on the way, by the later cycle that they close. */
    size_t early_count;
};

/* Fills `fates` as far as the cycle's journal goes. Give it cycles in order; any may be left out,
 * and the last may be given again after journal_refresh(). */
MUST_CHECK bool outcomes_resolve(struct outcomes *outcomes, const struct history_entry *cycle,
                                 struct error *error);
void outcomes_deinit(struct outcomes *outcomes);

#endif
