/* completion.h - fills in what history does not tell of the lives in a scenario, and counts that.
 */
#ifndef TEPHRA_REPLAY_SCENARIO_COMPLETION_H
#define TEPHRA_REPLAY_SCENARIO_COMPLETION_H

#include "replay/scenario/lives.h"

enum guess {
    GUESS_PODS,
    GUESS_RUN_TIME,
    GUESS_ENDLESS,
    GUESS_EVICTION_POLICY,
    GUESS_EXTENDER,
    GUESS_COUNT,
};

struct guesses {
    int64_t counts[GUESS_COUNT];
    const struct life *examples[GUESS_COUNT];
};

/* Call it once, after the last record. */
struct guesses lives_complete(struct lives *lives);
struct doc guesses_describe(const struct guesses *guesses, struct arena *arena);

#endif
