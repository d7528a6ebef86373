/* load_query.h - how to ask each kind of metrics source for the load of nodes. */
#ifndef TEPHRA_WATCHERS_LOAD_LOAD_QUERY_H
#define TEPHRA_WATCHERS_LOAD_LOAD_QUERY_H

#include "core/base/error.h"
#include "core/metrics_source.h"
#include "watchers/http/http.h"

enum load_metric {
    LOAD_METRIC_CPU,
    LOAD_METRIC_MEMORY,
    LOAD_METRIC_COUNT,
};

extern const char *const CUSTOM_METRIC_NAMES[LOAD_METRIC_COUNT];

struct load_query {
    const struct metrics_source *source;
    struct text_list nodes;
    enum load_metric metric;
};

struct load_reading {
    const char *node; /* Borrowed from the query or the reply. */
    enum load_metric metric;
    int64_t milli_percent;
    int64_t time_ms;
};

struct load_readings ARRAY_OF(struct load_reading);

/* For a source with an address: what to send, in the arena. It shortens query->nodes to the first
 * few, which are all that one request covers. */
struct http_request load_query_request(struct arena *arena, struct load_query *query);
/* Whether the reply has the later metrics too. */
bool load_query_is_last(const struct load_query *query);
/* Values that are no number are left out. */
MUST_CHECK bool load_query_read(struct arena *arena, const struct load_query *query,
                                const struct doc *reply, int64_t now_ms,
                                struct load_readings *readings, struct error *error);
/* Why the server refused, if its reply says; else "". */
const char *load_reply_complaint(const struct doc *reply);

#endif
