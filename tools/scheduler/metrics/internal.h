/* internal.h - what the files behind metrics.h share. */
#ifndef TEPHRA_TOOLS_SCHEDULER_METRICS_INTERNAL_H
#define TEPHRA_TOOLS_SCHEDULER_METRICS_INTERNAL_H

#include "core/observer.h"
#include "tools/scheduler/metrics/evictions.h"
#include "tools/scheduler/metrics/families.h"
#include "tools/scheduler/metrics/metrics.h"

/* A bind that the cluster has not shown yet. */
struct timed_bind {
    int64_t index;
    int64_t pod_created_ms;
};

struct open_cycle {
    int64_t cycle;
    struct ARRAY_OF(struct timed_bind) binds; /* By index. */
    int64_t unsettled;
};

struct metrics_reading {
    struct series_key key;
    double value;
};

struct metrics {
    struct registry *registry;
    /* The rest belongs to the core's thread. */
    struct arena scratch;    /* For one record. */
    struct arena one_object; /* For one of the many objects that a record may name. */
    struct ARRAY_OF(struct open_cycle) open_cycles;
    struct eviction_counter evictions;

    struct observer observer;
    int64_t stage_began_us[STAGE_PLUGIN_CLOSE + 1];
    struct arena reading_arena;
    struct ARRAY_OF(struct metrics_reading) readings; /* Of the cycle that is being decided. */

    int64_t last_cycle_ms;
    bool jobs_are_stale;
    int64_t jobs_cycle_ms; /* The last cycle before the jobs were last measured. */
    int64_t jobs_measured_us;
};

void gauges_init(struct metrics *metrics);
/* Shows what the observer has gathered from the cycle of this time, all at once. */
void gauges_publish(struct metrics *metrics, int64_t cycle_ms);
/* Takes the figures of every job, if a cycle has run since, and at most once a second. */
void gauges_measure_jobs(struct metrics *metrics, struct core *core);

#endif
