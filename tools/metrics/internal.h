/* internal.h - what the files behind metrics.h share. */
#ifndef TEPHRA_TOOLS_METRICS_INTERNAL_H
#define TEPHRA_TOOLS_METRICS_INTERNAL_H

#include "tools/metrics/families.h"
#include "tools/metrics/metrics.h"

/* A bind that the cluster has not shown yet. */
struct open_bind {
    int64_t index;
    int64_t pod_created_ms;
};

struct open_cycle {
    int64_t cycle;
    struct ARRAY_OF(struct open_bind) binds; /* By index. */
    int64_t unsettled;
};

struct metrics {
    struct registry *registry;
    /* The rest belongs to the core's thread. */
    struct arena scratch;    /* For one record. */
    struct arena one_object; /* For one of the many objects that a record may name. */
    struct ARRAY_OF(struct open_cycle) open_cycles;
};

#endif
