/* replay.h - decides recorded cycles again, and says where that differs from the record.
 *
 * Invariants:
 *   1. The state advances by the recorded decisions, so one difference does not spread.
 *   2. Under the rules and inputs that were recorded, any differing byte is a difference, and so is
 *      a checkpoint that is not the state which the records before it lead to.
 *   3. Under other rules or a what-if, only decisions with another effect are. */
#ifndef TEPHRA_REPLAY_DECIDE_REPLAY_H
#define TEPHRA_REPLAY_DECIDE_REPLAY_H

#include "replay/decide/what_if.h"
#include "replay/history/history.h"

/* It lasts until the sink returns. */
struct replay_difference {
    uint64_t sequence;
    int64_t time_ms;
    int64_t cycle;                 /* 0 for a checkpoint. */
    const char *first;             /* The first thing that differs; NULL under invariant 3. */
    struct decision_list recorded; /* Made then, and not now. */
    struct decision_list replayed; /* Made now, and not then. */
    /* Questions to extenders whose answers are not on record. If there are any, what the cycle
     * would have decided is unknown. */
    int64_t unanswered;
};

typedef void replay_sink(void *context, const struct replay_difference *difference);

struct replay_request {
    int64_t first_cycle; /* 0: the oldest that remains. */
    int64_t last_cycle;  /* 0: the newest. */
    bool plain;          /* See cycle_request. */
    struct what_if what_if;
    replay_sink *sink; /* Optional. */
    void *context;
    struct history_progress progress;
};

struct replay_totals {
    int64_t first_cycle; /* Both are 0 if there was none. */
    int64_t last_cycle;
    int64_t first_ms; /* Their times. */
    int64_t last_ms;
    int64_t cycles;
    int64_t decisions; /* Recorded in those. */
    int64_t checkpoints;
    int64_t differing_cycles;
    int64_t differing_checkpoints;
    int64_t unknown_cycles;
    int64_t other_rules_cycles; /* Recorded under a rules revision that is not this build's... */
    int64_t other_revision;     /* ...of which this is the last. */
};

/* A difference is no failure. */
MUST_CHECK bool replay_run(struct history *history, const struct replay_request *request,
                           struct replay_totals *totals, struct error *error);

#endif
