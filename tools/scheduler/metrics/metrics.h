/* metrics.h - Volcano's series and tephra's own, in Prometheus's text format.
 *
 * Every function accepts NULL metrics and then does nothing, so a run that nobody measures pays
 * nothing. Those that take a core, and the observer, belong to the thread that owns that core;
 * the rest may be called from any thread. */
#ifndef TEPHRA_TOOLS_SCHEDULER_METRICS_METRICS_H
#define TEPHRA_TOOLS_SCHEDULER_METRICS_METRICS_H

#include "core/core.h"

struct metrics;

struct metrics *metrics_create(void);
void metrics_destroy(struct metrics *metrics);

/* Appends what /metrics answers. */
void metrics_render(struct metrics *metrics, struct buffer *out);

/* For `observer` in each cycle's request. It lasts as long as the metrics. */
const struct observer *metrics_observer(struct metrics *metrics);

/* Call it just after core_apply() of each new record, cycles included, but not of those that a
 * restart reads back. */
void metrics_observe_record(struct metrics *metrics, const struct core *core,
                            const struct record *record);

/* Call it after every turn of the loop. `troubled`: it cannot decide. */
void metrics_observe_turn(struct metrics *metrics, struct core *core, bool troubled);

struct commit_figures {
    bool failed; /* Then nothing else is read. */
    int64_t records;
    int64_t record_bytes; /* Before compression. */
    int64_t duration_us;
    int64_t cpu_us; /* Of encoding, indexing and compressing its records too. */
    int64_t last_sequence;
    int64_t journal_bytes; /* The whole journal, on disk. */
};

void metrics_observe_commit(struct metrics *metrics, const struct commit_figures *commit);

/* One finished request to the API server. `verb` is such as "list", "watch" or "create",
 * `resource` such as "pods/binding", and `code` the HTTP status, or 0 if there was no answer. */
void metrics_observe_request(struct metrics *metrics, const char *verb, const char *resource,
                             int code, int64_t duration_us);

#endif
