/* rebuild.h - the core as it was at some point of a journal, from the nearest checkpoint. */
#ifndef TEPHRA_REPLAY_HISTORY_REBUILD_H
#define TEPHRA_REPLAY_HISTORY_REBUILD_H

#include "core/core.h"
#include "replay/history/records.h"

/* Zeroed, it is the journal's end. */
struct moment {
    int64_t cycle;   /* Just before this cycle. */
    int64_t time_ms; /* Else, after all that was recorded up to and at this time. */
};

struct rebuilt {
    struct core *core; /* The caller destroys it. NULL after a failure. */
    uint64_t next;     /* The first record not applied: for a cycle, its own. */
    int64_t time_ms;   /* Of the last record applied. */
    size_t tail_bytes; /* Of the records applied after the checkpoint. */
};

/* An empty journal gives an empty core. */
MUST_CHECK bool rebuild_latest(struct journal_reader *reader, struct rebuilt *rebuilt,
                               struct error *error);
/* The state before a record. */
MUST_CHECK bool rebuild_before(struct journal_reader *reader, uint64_t sequence,
                               struct rebuilt *rebuilt, struct error *error);

/* core_apply(), with a failure reported as damage at that record. */
MUST_CHECK bool rebuild_apply(struct core *core, const struct history_entry *entry,
                              struct error *error);

#endif
