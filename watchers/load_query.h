/* load_query.h - how to ask Prometheus and the custom metrics API for the load of nodes. */
#ifndef TEPHRA_WATCHERS_LOAD_QUERY_H
#define TEPHRA_WATCHERS_LOAD_QUERY_H

#include "core/base/array.h"
#include "core/base/doc.h"
#include "core/base/error.h"

enum load_metric {
    LOAD_METRIC_CPU,
    LOAD_METRIC_MEMORY,
    LOAD_METRIC_COUNT,
};

struct load_reading {
    const char *node; /* Borrowed from the reply. */
    int64_t milli_percent;
    int64_t time_ms;
};

struct load_readings ARRAY_OF(struct load_reading);

/* Appends the URL of one query, for as many of the nodes from `first` on as make a short one, and
 * returns how many those are. */
uint32_t prometheus_url(struct buffer *url, const char *address, enum load_metric metric,
                        const struct text_list *nodes, uint32_t first);
/* Values that are no number are left out. */
MUST_CHECK bool prometheus_read(struct arena *arena, const struct doc *reply, int64_t now_ms,
                                struct load_readings *readings, struct error *error);

extern const char *const CUSTOM_METRIC_NAMES[LOAD_METRIC_COUNT];

MUST_CHECK bool custom_metrics_read(struct arena *arena, const struct doc *reply, int64_t now_ms,
                                    struct load_readings *readings, struct error *error);

#endif
