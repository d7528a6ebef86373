/* ledger.h - a journal and the core that is its fold, kept in step and within their limits. */
#ifndef TEPHRA_TOOLS_LOOP_LEDGER_H
#define TEPHRA_TOOLS_LOOP_LEDGER_H

#include "replay/recorder.h"
#include "tools/loop/loop.h"

struct ledger {
    const struct loop_options *options;
    struct journal_writer *writer;
    struct core *core;
    struct recorder recorder;
    struct arena scratch;
    struct loop_totals totals;
    struct error fault; /* A record that the core could not apply; ERROR_NONE otherwise. */

    int64_t now_ms;        /* Stamped on each record. The owner keeps it current. */
    int64_t commit_due_ms; /* TIME_NEVER while the batch is empty. */
    int64_t batch_records;
    int64_t batch_cpu_us;
    size_t tail_bytes;     /* Since the last checkpoint. */
    int64_t checkpoint_ms; /* When the last was taken, or else the journal begun. */
    int64_t prune_due_ms;
};

/* Release it with ledger_close() whatever the result. */
MUST_CHECK bool ledger_open(struct ledger *ledger, const struct loop_options *options,
                            int64_t now_ms, struct error *error);
void ledger_close(struct ledger *ledger);
/* Ties a new journal to the cluster, and refuses that of another. The batch must be empty. */
MUST_CHECK bool ledger_claim(struct ledger *ledger, const char *cluster, struct error *error);
/* Moves the journal away, and goes on with an empty core and a new one that begins with a gap. */
MUST_CHECK bool ledger_set_aside(struct ledger *ledger, const struct error *damage,
                                 struct error *error);
/* Replaces the core by one folded from what is committed. */
MUST_CHECK bool ledger_rebuild(struct ledger *ledger, struct error *error);

/* Stamps the record, appends it to the batch and applies it. */
void ledger_record(struct ledger *ledger, const struct record *record);
/* After a failure the batch is still open. */
MUST_CHECK bool ledger_commit(struct ledger *ledger, struct error *error);

/* Adds a checkpoint to the batch if one is due, and says whether it did. */
bool ledger_checkpoint_if_due(struct ledger *ledger);
MUST_CHECK bool ledger_prune_if_due(struct ledger *ledger, struct error *error);

#endif
