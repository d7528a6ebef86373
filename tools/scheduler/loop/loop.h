/* loop.h - joins a cluster, the journal and the core. `run` and `simulate` share it.
 *
 * Invariants:
 *   1. The core's state is the fold of the journal's records, committed or about to be.
 *   2. No write leaves before every record that led to it is on disk.
 *   3. Other records are committed in groups, at most a second after they were made.
 *   4. While the journal cannot be written nothing is decided, and the cluster is told why.
 *
 * One thread owns a loop. All its time comes from the cluster: see record_clock.h. */
#ifndef TEPHRA_TOOLS_SCHEDULER_LOOP_LOOP_H
#define TEPHRA_TOOLS_SCHEDULER_LOOP_LOOP_H

#include "core/core.h"
#include "watchers/cluster.h"

struct loop;
struct metrics;

/* Sees each record once the core has applied it. A cycle's `decoded` is set. */
typedef void loop_listener(void *context, const struct core *core, const struct record *record);

/* All that it points to must outlast the loop. */
struct loop_options {
    const char *journal_directory; /* NULL: records are applied, but kept nowhere. */
    bool journal_must_be_new;
    bool journal_unsynced; /* For journals that need not survive a loss of power. */
    /* For a cluster that dies with the process, and so needs no write-ahead: invariants 2 and 3 do
     * not hold, and the journal is written in large, lightly compressed commits. */
    bool journal_in_bulk;
    bool set_aside_on_damage; /* Keep a damaged journal's file, start anew and record the gap. */
    int64_t retain_ms;        /* 0: for ever. */
    int64_t max_size_bytes;   /* 0: no limit. */
    const char *archive_directory; /* Receives what is pruned; may be NULL. */

    const char *version;
    struct settings settings;
    /* Optional: sets what depends on the server's version, once that is known. */
    void (*adapt_settings)(void *context, int64_t minor_version, struct settings *settings);
    /* At the start. If it was rejected, or is NULL, the journal's last good one is used. */
    const struct config_record *conf;
    bool fixed_period;     /* At most one cycle a period, even on a quiet cluster. */
    int64_t stop_grace_ms; /* After CLUSTER_STOP, poll this long for open intents to close. */
    /* Phases and reports that nobody is waiting for are held back this long. A small job is often
     * bound by then, with the disk and the server to itself, and its statuses share a request. */
    int64_t linger_ms;
    /* On a virtual clock: it does not wake each second to give a sign of life, and logs its
     * ordinary work at debug level. */
    bool simulated;

    struct metrics *metrics; /* Optional. */
    loop_listener *listener; /* Optional. */
    void *context;           /* For adapt_settings and the listener. */
};

/* Opens the journal and rebuilds the core from it. Fails, with NULL, if the journal is damaged or
 * in use, or if there is no valid conf. The cluster is borrowed, and not polled before a turn. */
struct loop *loop_open(struct cluster *cluster, const struct loop_options *options,
                       struct error *error);
/* Commits nothing, so before loop_finished() it amounts to a crash. */
void loop_close(struct loop *loop);
/* Closes only the journal, for a process that is about to exit. */
void loop_close_journal(struct loop *loop);

/* Waits for events or for something to fall due, and does all there is to do, with one cycle at
 * most. It fails for what cannot be waited out: another cluster's journal, damage, a stop with an
 * error. A full disk is no failure. */
MUST_CHECK bool loop_turn(struct loop *loop, struct error *error);
/* Whether a stop has been carried out, and everything is on disk. */
bool loop_finished(const struct loop *loop);
/* Turns until it has finished. */
MUST_CHECK bool loop_run(struct loop *loop, struct error *error);

/* Drops the core and rebuilds it from the journal, within the same term. */
MUST_CHECK bool loop_reload(struct loop *loop, struct error *error);

/* Since loop_open(). */
struct loop_totals {
    int64_t cycles;
    int64_t commits;
    int64_t checkpoints;
    int64_t decide_us; /* Wall time in cycles, without the journal's. */
    int64_t last_cycle_us;
};

struct loop_totals loop_totals(const struct loop *loop);
/* Valid until the next turn or reload. */
const struct core *loop_core(const struct loop *loop);

#endif
