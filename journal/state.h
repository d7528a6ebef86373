/* state.h - the one blob that says what a journal holds. Every commit rewrites it. */
#ifndef TEPHRA_JOURNAL_STATE_H
#define TEPHRA_JOURNAL_STATE_H

#include "journal/store.h"

/* Offsets count the bytes on disk of all frames since the journal began, pruned ones too. */
struct journal_state {
    struct journal_info info;
    uint64_t sealed; /* The last record in a sealed frame. Those after it are in loose ones. */
    uint64_t base_offset;
    uint64_t end_offset;
    bool has_summary;
};

/* Leaves info.file_bytes at 0. */
MUST_CHECK bool state_load(struct journal_store *store, struct journal_state *state,
                           struct error *error);
/* Inside an edit. */
void state_put(struct journal_store *store, const struct journal_state *state);

#endif
