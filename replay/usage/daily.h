/* daily.h - what is left of pruned records: totals by day, queue and namespace.
 *
 * A run is in the totals only once it has ended. Until then its beginning is carried from one
 * pruning to the next, so that an eviction still finds all the hours that it wastes. */
#ifndef TEPHRA_REPLAY_USAGE_DAILY_H
#define TEPHRA_REPLAY_USAGE_DAILY_H

#include "replay/usage/accounts.h"

/* Zeroed, it covers nothing. */
struct daily {
    uint64_t first; /* The records that it covers. */
    uint64_t last;
    int64_t begin_ms; /* The time of the first. */
    /* Before this time the totals lack the extended resources; TIME_NEVER if they all do. */
    int64_t itemized_ms;
    struct accounts accounts;
    struct gap_list gaps;
    struct doc runs; /* Still open after the last: [uid, queue, beginning] each. */
};

/* Empty bytes leave it zeroed. Release it whatever the result. */
MUST_CHECK bool daily_unpack(struct daily *daily, struct bytes bytes, struct error *error);
void daily_pack(struct buffer *out, struct daily *daily);
void daily_deinit(struct daily *daily);

/* Hands the open runs to an occupancy that is to read on from record `last` + 1. */
void daily_resume(const struct daily *daily, struct occupancy *occupancy);
/* A span_sink, whose context is the daily. */
span_sink daily_add;

#endif
