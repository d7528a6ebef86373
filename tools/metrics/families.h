/* families.h - the name, type and labels of every series. All are promises to dashboards. */
#ifndef TEPHRA_TOOLS_METRICS_FAMILIES_H
#define TEPHRA_TOOLS_METRICS_FAMILIES_H

#include "tools/metrics/registry.h"

enum metric {
    /* Volcano's. */
    METRIC_CYCLE_LATENCY,
    METRIC_OPEN_LATENCY,
    METRIC_ACTION_LATENCY,
    METRIC_PLUGIN_LATENCY,
    METRIC_STAGE_LATENCY,
    METRIC_JOB_LATENCY,
    METRIC_TASK_LATENCY,
    METRIC_JOB_START_TIME,
    METRIC_JOB_LAST_TIME,
    METRIC_JOB_DURATION,
    METRIC_JOB_SHARE,
    METRIC_JOB_MISSING_TASKS,
    METRIC_JOB_RETRIES,
    METRIC_UNREADY_JOBS,
    METRIC_PREEMPTION_VICTIMS,
    METRIC_PREEMPTION_ATTEMPTS,
    METRIC_EVICTION_TRANSACTIONS,
    METRIC_QUEUE_SHARE,
    METRIC_QUEUE_OVERUSED,
    METRIC_QUEUE_WEIGHT,
    /* For each of a queue's amounts: CPU, memory, then every other resource. */
    METRIC_QUEUE_AMOUNTS,
    METRIC_QUEUE_AMOUNTS_LAST = METRIC_QUEUE_AMOUNTS + 6 * 3 - 1,
    /* tephra's own. */
    METRIC_BUILD,
    METRIC_LEADER,
    METRIC_SYNCED,
    METRIC_TROUBLED,
    METRIC_TERMS,
    METRIC_OBJECTS,
    METRIC_PENDING_PODS,
    METRIC_EVENTS,
    METRIC_CYCLES,
    METRIC_CYCLE_SECONDS,
    METRIC_LAST_CYCLE_TIME,
    METRIC_DECISIONS,
    METRIC_OPEN_INTENTS,
    METRIC_CLOSED_INTENTS,
    METRIC_CONF_LOADS,
    METRIC_CONF_REJECTED,
    METRIC_UNKNOWN_POLICY,
    METRIC_COMMITS,
    METRIC_COMMIT_FAILURES,
    METRIC_COMMIT_SECONDS,
    METRIC_JOURNAL_RECORDS,
    METRIC_JOURNAL_RECORD_BYTES,
    METRIC_JOURNAL_SIZE,
    METRIC_JOURNAL_SEQUENCE,
    METRIC_CHECKPOINTS,
    METRIC_REQUESTS,
    METRIC_REQUEST_SECONDS,
    METRIC_COUNT,
};

extern const struct family FAMILIES[METRIC_COUNT];

/* Keys of series of the process: SERIES(CYCLES), LABELLED(DECISIONS, "bind"). */
#define SERIES(metric) ((struct series_key){.family = &FAMILIES[METRIC_##metric]})
#define LABELLED(metric, ...) OWNED((struct owner){0}, metric, __VA_ARGS__)
/* The key of a series that goes with a job or a queue. */
#define OWNED(owner, metric, ...) \
    ((struct series_key){&FAMILIES[METRIC_##metric], {__VA_ARGS__}, owner})

#endif
