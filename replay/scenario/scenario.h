/* scenario.h - a range of history as what arrived when and how long it ran, for `simulate`.
 *
 * What the scheduler decided within the range is left out, so that another conf can decide it
 * anew. Run times are taken from as far as the journal goes, also beyond the range. */
#ifndef TEPHRA_REPLAY_SCENARIO_SCENARIO_H
#define TEPHRA_REPLAY_SCENARIO_SCENARIO_H

#include "replay/history/history.h"
#include "replay/scenario/state.h"

struct scenario_writer;

struct scenario_request {
    int64_t since_ms; /* 0: from the first complete state. */
    int64_t until_ms; /* Exclusive. 0: to the end. */
    struct history_progress progress;
};

/* NULL on failure; ERROR_NOT_FOUND if no state is known within the range. */
struct scenario_writer *scenario_extract(struct history *history,
                                         const struct scenario_request *request,
                                         struct error *error);
void scenario_writer_destroy(struct scenario_writer *scenario);

/* The range within what is known, and the scheduler's settings then, which last as long as it does.
 */
struct scenario_range {
    int64_t since_ms;
    int64_t until_ms;
    struct settings settings;
};

struct scenario_range scenario_range(const struct scenario_writer *scenario);
/* What history does not tell: rows of `guess`, `count`, an `example` and a `message`. */
struct doc scenario_guesses(const struct scenario_writer *scenario, struct arena *arena);

/* Hands over the manifests in order. It may be called again. */
void scenario_each(const struct scenario_writer *scenario, state_sink *sink, void *context);

#endif
