/* durable_core.h - a journal and the core that is its fold, kept in step and within their limits.
 */
#ifndef TEPHRA_TOOLS_SCHEDULER_LOOP_DURABLE_CORE_H
#define TEPHRA_TOOLS_SCHEDULER_LOOP_DURABLE_CORE_H

#include "tools/scheduler/loop/loop.h"
#include "tools/scheduler/recorder.h"

struct durable_core {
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
    int64_t inspected_ms;
    int64_t trimmed_ms; /* When free memory was last given back to the system. */
    bool untrimmed;     /* There have been records since. */
};

/* Release it with durable_core_close() whatever the result. */
MUST_CHECK bool durable_core_open(struct durable_core *durable, const struct loop_options *options,
                                  int64_t now_ms, struct error *error);
void durable_core_close(struct durable_core *durable);
void durable_core_close_journal(struct durable_core *durable);
/* Ties a new journal to the cluster, and refuses that of another. The batch must be empty. */
MUST_CHECK bool durable_core_adopt(struct durable_core *durable, const char *cluster,
                                   struct error *error);
/* Moves the journal away, and goes on with an empty core and a new one that begins with a gap. */
MUST_CHECK bool durable_core_set_aside(struct durable_core *durable, const struct error *damage,
                                       struct error *error);
/* Replaces the core by one folded from what is committed. */
MUST_CHECK bool durable_core_rebuild(struct durable_core *durable, struct error *error);

/* Stamps the record, appends it to the batch and applies it. */
void durable_core_record(struct durable_core *durable, const struct record *record);
/* True if the journal is written in bulk, and the batch may stay open though a commit is due. */
bool durable_core_put_off_commit(struct durable_core *durable);
/* After a failure the batch is still open. */
MUST_CHECK bool durable_core_commit(struct durable_core *durable, struct error *error);

/* Adds a checkpoint to the batch if one is due, and says whether it did. */
bool durable_core_checkpoint_if_due(struct durable_core *durable);
MUST_CHECK bool durable_core_prune_if_due(struct durable_core *durable, struct error *error);
/* At most once a second: fails if the journal's file has gone, and now and then gives back memory.
 */
MUST_CHECK bool durable_core_inspect(struct durable_core *durable, struct error *error);

#endif
