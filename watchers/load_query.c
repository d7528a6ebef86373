#include "watchers/load_query.h"

#include <ctype.h>

#include "core/base/text.h"
#include "watchers/http.h"

/* Of the names in one query. It bounds the URL, and the series that Prometheus loads at once. */
#define PATTERN_LIMIT_BYTES 800
#define LARGEST_PERCENT 1e6

const char *const CUSTOM_METRIC_NAMES[LOAD_METRIC_COUNT] = {"node_cpu_usage_avg",
                                                            "node_memory_usage_avg"};

/* As a literal of a regular expression, inside a PromQL string. */
static void append_literal(struct buffer *pattern, const char *name)
{
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (isalnum(*at) || *at == '-' || *at >= 0x80)
            buffer_append(pattern, at, 1);
        else if (*at == '.')
            buffer_append_text(pattern, "\\\\.");
        else
            buffer_printf(pattern, "\\\\x%02x", *at);
    }
}

static void append_query(struct buffer *query, enum load_metric metric, const char *pattern)
{
    if (metric == LOAD_METRIC_CPU)
        buffer_printf(query,
                      "avg_over_time(clamp_min(100 - (avg by (instance) (rate("
                      "node_cpu_seconds_total{mode=\"idle\",instance=~\"%s\"}[5m])) * 100), 0)"
                      "[10m:30s])",
                      pattern);
    else
        buffer_printf(query,
                      "100*avg_over_time(((1-node_memory_MemAvailable_bytes{instance=~\"%s\"}/"
                      "node_memory_MemTotal_bytes{instance=~\"%s\"}))[10m:30s])",
                      pattern, pattern);
}

uint32_t prometheus_url(struct buffer *url, const char *address, enum load_metric metric,
                        const struct text_list *nodes, uint32_t first)
{
    struct buffer pattern = {0};
    struct buffer query = {0};
    size_t length = strlen(address);
    uint32_t count = 0;

    for (; first + count < nodes->count && pattern.size < PATTERN_LIMIT_BYTES; count++) {
        buffer_append_text(&pattern, count ? "|" : "");
        append_literal(&pattern, nodes->items[first + count]);
    }
    append_query(&query, metric, buffer_text(&pattern));
    while (length && address[length - 1] == '/')
        length--;
    buffer_append(url, address, length);
    buffer_append_text(url, "/api/v1/query?query=");
    http_escape(url, buffer_text(&query));
    buffer_deinit(&pattern);
    buffer_deinit(&query);
    return count;
}

static void add_reading(struct arena *arena, struct load_readings *readings, const char *node,
                        double percent, int64_t time_ms)
{
    if (percent > -LARGEST_PERCENT && percent < LARGEST_PERCENT)
        ARENA_PUSH(arena, readings, {node, (int64_t)(MAXIMUM(percent, 0) * 1000 + 0.5), time_ms});
}

bool prometheus_read(struct arena *arena, const struct doc *reply, int64_t now_ms,
                     struct load_readings *readings, struct error *error)
{
    if (*doc_text(doc_get(reply, "error")))
        return error_set(error, ERROR_IO, "%s", doc_text(doc_get(reply, "error")));
    if (!text_equal(doc_text(doc_path(reply, "data.resultType")), "vector"))
        return error_set(error, ERROR_INPUT, "the answer is no vector of samples");
    DOC_EACH_ITEM (series, doc_path(reply, "data.result")) {
        const struct doc *pair = doc_get(series, "value");
        const char *text =
            doc_is(pair, DOC_LIST) && pair->count == 2 ? doc_text(&pair->items[1]) : "";
        char *end;
        double percent = strtod(text, &end);

        if (*text && !*end)
            add_reading(arena, readings, doc_text(doc_path(series, "metric.instance")), percent,
                        now_ms);
    }
    return true;
}

bool custom_metrics_read(struct arena *arena, const struct doc *reply, int64_t now_ms,
                         struct load_readings *readings, struct error *error)
{
    if (!text_equal(doc_text(doc_get(reply, "kind")), "MetricValueList"))
        return error_set(error, ERROR_INPUT, "the answer is no MetricValueList");
    DOC_EACH_ITEM (item, doc_get(reply, "items")) {
        int64_t time_ms = doc_time_ms(doc_get(item, "timestamp"), now_ms);
        struct quantity fraction;

        /* A sample from the future would never grow stale. */
        if (doc_get(item, "value") && doc_quantity(doc_get(item, "value"), &fraction))
            add_reading(arena, readings, doc_text(doc_path(item, "describedObject.name")),
                        (double)quantity_milli(fraction) / 10, MINIMUM(time_ms, now_ms));
    }
    return true;
}
