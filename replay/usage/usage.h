/* usage.h - resource-hours, from a journal's records and from the daily totals that outlast them.
 *
 * Invariants:
 *   1. Only pods in a PodGroup count, so the totals by queue, namespace and group agree.
 *   2. Neighbouring ranges add up exactly, and pruning changes no figure that can still be given.
 *   3. An answer is `incomplete` whenever a gap touches its range. */
#ifndef TEPHRA_REPLAY_USAGE_USAGE_H
#define TEPHRA_REPLAY_USAGE_USAGE_H

#include "journal/upkeep.h"
#include "replay/usage/accounts.h"

/* The hook for journal_retention.summarize, which keeps the daily totals. It takes no context. */
journal_summarize usage_summarize;

/* What a row stands for. With nothing set, there is one row. */
struct usage_grouping {
    bool parts[KEY_FIRST_LABEL];
    struct label_key labels[LABEL_KEY_LIMIT];
    uint32_t label_count;
};

/* A comma list of queue, namespace, job, podgroup, label:KEY and node-label:KEY. A job implies its
 * namespace, and a PodGroup its queue too. ERROR_USAGE for anything else. */
MUST_CHECK bool usage_grouping_parse(struct arena *arena, const char *text,
                                     struct usage_grouping *grouping, struct error *error);

struct usage_request {
    struct usage_grouping by;
    int64_t since_ms;            /* 0: as far back as is known. */
    int64_t until_ms;            /* 0: the history's end. */
    struct text_list namespaces; /* Empty: all. */
    struct history_progress progress;
};

/* The document of `usage -o json`. ERROR_PRUNED if an end of the range needs more than the daily
 * totals can tell. */
MUST_CHECK bool usage_compute(struct history *history, const struct usage_request *request,
                              struct arena *arena, struct doc *answer, struct error *error);

#endif
