/* usage.h - resource-hours, from a journal's records and from the daily totals that outlast them.
 *
 * Invariants:
 *   1. Only pods in a PodGroup count, so the totals by queue, namespace and group agree.
 *   2. Neighbouring ranges add up exactly, and pruning changes no figure that can still be given.
 */
#ifndef TEPHRA_REPLAY_USAGE_USAGE_H
#define TEPHRA_REPLAY_USAGE_USAGE_H

#include "journal/upkeep.h"
#include "replay/usage/accounts.h"

/* The hook for journal_retention.summarize, which keeps the daily totals. It takes no context. */
journal_summarize usage_summarize;

enum usage_grouping {
    USAGE_BY_QUEUE,
    USAGE_BY_NAMESPACE,
    USAGE_BY_PODGROUP,
};

struct usage_request {
    enum usage_grouping by;
    int64_t since_ms; /* 0: as far back as is known. */
    int64_t until_ms; /* 0: the last record. */
    struct history_progress progress;
};

struct usage {
    int64_t since_ms; /* The range, within what the journal knows. */
    int64_t until_ms;
    bool incomplete;          /* There is history before `since_ms` that cannot be counted. */
    struct accounts accounts; /* Sorted. */
    struct usage_account total;
};

/* ERROR_PRUNED if an end of the range needs more than the daily totals can tell. Release the
 * accounts whatever the result. */
MUST_CHECK bool usage_compute(struct history *history, const struct usage_request *request,
                              struct usage *usage, struct error *error);

#endif
