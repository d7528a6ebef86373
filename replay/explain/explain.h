/* explain.h - why a job waits, why a pod went where it did, and who evicted it.
 *
 * A finding is a document, whose fields are a promise to scripts
 * (docs/reference/explain-fields.md).
 *
 * Invariants:
 *   1. What is worked out by deciding a cycle again is given only if the decisions about
 *      the subject reproduce. Otherwise the finding has the recorded facts, and a note that says
 * why.
 *   2. A remedy has been tried: cycles were decided with it, and a pod of the group was bound.
 *   3. Records are found through the index or read from the nearest checkpoint. What must be
 *      scanned is bounded, and says so when it meets the bound. */
#ifndef TEPHRA_REPLAY_EXPLAIN_EXPLAIN_H
#define TEPHRA_REPLAY_EXPLAIN_EXPLAIN_H

#include "replay/history/history.h"

enum topic {
    TOPIC_POD,
    TOPIC_GROUP,
    TOPIC_JOB,
    TOPIC_QUEUE,
    TOPIC_NODE,
    TOPIC_CYCLE,
    TOPIC_COUNT,
};

extern const char *const TOPIC_NAMES[TOPIC_COUNT];

struct question {
    enum topic topic;
    const char *namespace;  /* Empty unless it is about a pod, a group or a job. */
    const char *name;       /* For a cycle, its number or "last". */
    const char *owner_kind; /* Of a job, such as deployment; NULL for any. */
    struct moment moment;   /* As of when. Here a cycle is included. */
    /* Optional. If it points to NULL, it is given the last core that was rebuilt: freeing a large
     * cluster takes a fifth of the time, which a process that is about to exit can spare. */
    struct core **spent;
};

/* ERROR_NOT_FOUND if the journal knows of no such thing by then. */
MUST_CHECK bool explain(struct history *history, const struct question *question,
                        struct arena *arena, struct doc *finding, struct error *error);

enum cycle_order {
    CYCLES_BY_TIME,
    CYCLES_BY_DURATION,
    CYCLES_BY_BINDS,
    CYCLES_BY_EVICTIONS,
    CYCLES_BY_FAILURES,
};

/* Zero sets no bound. */
struct cycle_query {
    int64_t since_ms;
    int64_t until_ms; /* Exclusive. */
    int64_t min_duration_ms;
    bool evicted;
    bool failed;
    enum cycle_order order;
    int64_t limit; /* Keeps the latest, or those with the most. */
    struct history_progress progress;
};

/* A map of `cycles` and `matched`, which counts those beyond the limit too. */
MUST_CHECK bool explain_cycles(struct history *history, const struct cycle_query *query,
                               struct arena *arena, struct doc *finding, struct error *error);

#endif
