#include "watchers/load/load_query.h"

#include <ctype.h>

#include "conf/encoding.h"
#include "conf/json.h"
#include "core/base/text.h"

/* Of the names in one query. It bounds the URL, and the series that Prometheus loads at once. */
#define PATTERN_LIMIT_BYTES 800
#define LARGEST_PERCENT 1e6
#define REPLY_LIMIT_BYTES ((size_t)1 << 20)

const char *const CUSTOM_METRIC_NAMES[LOAD_METRIC_COUNT] = {"node_cpu_usage_avg",
                                                            "node_memory_usage_avg"};

static const char *const AGGREGATIONS[LOAD_METRIC_COUNT] = {"cpu", "mem"};

/* Requests. */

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

static void ask_prometheus(struct buffer *url, struct load_query *query)
{
    struct buffer pattern = {0};
    struct buffer text = {0};
    uint32_t count = 0;

    for (; count < query->nodes.count && pattern.size < PATTERN_LIMIT_BYTES; count++) {
        buffer_append_text(&pattern, count ? "|" : "");
        append_literal(&pattern, query->nodes.items[count]);
    }
    query->nodes.count = count;
    append_query(&text, query->metric, buffer_text(&pattern));
    buffer_append_text(url, "/api/v1/query?query=");
    http_escape(url, buffer_text(&text));
    buffer_deinit(&pattern);
    buffer_deinit(&text);
}

static struct bytes search_body(struct arena *arena, const char *host_field, const char *node)
{
    struct buffer body = {0};

    buffer_append_text(&body, "{\"size\":0,\"query\":{\"bool\":{\"must\":["
                              "{\"range\":{\"@timestamp\":{\"gte\":\"now-10m\",\"lt\":\"now\"}}},"
                              "{\"term\":{");
    json_write_text(&body, host_field);
    buffer_append_text(&body, ":");
    json_write_text(&body, node);
    buffer_append_text(&body, "}}]}},\"aggs\":{\"cpu\":{\"avg\":{\"field\":\"host.cpu.usage\"}},"
                              "\"mem\":{\"avg\":{\"field\":\"system.memory.actual.used.pct\"}}}}");

    struct bytes copy = {arena_copy(arena, body.data, body.size), body.size};
    buffer_deinit(&body);
    return copy;
}

static const char *authorization(struct arena *arena, const struct metrics_source *source)
{
    const char *pair = arena_printf(arena, "%s:%s", source->username, source->password);
    struct buffer encoded = {0};

    base64_encode(&encoded, (struct bytes){pair, strlen(pair)});

    const char *header = arena_printf(arena, "Authorization: Basic %s", buffer_text(&encoded));
    buffer_deinit(&encoded);
    return header;
}

static void ask_elasticsearch(struct arena *arena, struct buffer *url, struct load_query *query,
                              struct http_request *request)
{
    const struct metrics_source *source = query->source;

    query->nodes.count = 1;
    buffer_append_text(url, "/");
    http_escape(url, source->index);
    buffer_append_text(url, "/_search");
    request->method = "POST";
    request->body = search_body(arena, source->host_field, query->nodes.items[0]);
    ARENA_PUSH(arena, &request->headers, "Content-Type: application/json");
    if (*source->username)
        ARENA_PUSH(arena, &request->headers, authorization(arena, source));
}

struct http_request load_query_request(struct arena *arena, struct load_query *query)
{
    const struct metrics_source *source = query->source;
    struct http_route *route = ARENA_NEW(arena, struct http_route);
    struct http_request request = {.route = route, .reply_limit_bytes = REPLY_LIMIT_BYTES};
    size_t length = strlen(source->address);
    struct buffer url = {0};

    route->insecure = source->insecure;
    while (length && source->address[length - 1] == '/')
        length--;
    buffer_append(&url, source->address, length);
    if (source->type == METRICS_PROMETHEUS)
        ask_prometheus(&url, query);
    else
        ask_elasticsearch(arena, &url, query, &request);
    request.url = arena_copy_text(arena, buffer_text(&url));
    buffer_deinit(&url);
    return request;
}

bool load_query_is_last(const struct load_query *query)
{
    return query->source->type == METRICS_ELASTICSEARCH || query->metric + 1 == LOAD_METRIC_COUNT;
}

/* Replies. */

struct harvest {
    struct arena *arena;
    const struct load_query *query;
    int64_t now_ms;
    struct load_readings *readings;
};

/* A sample from the future would never grow stale. */
static void add_reading(const struct harvest *harvest, const char *node, enum load_metric metric,
                        double percent, int64_t time_ms)
{
    if (percent > -LARGEST_PERCENT && percent < LARGEST_PERCENT)
        ARENA_PUSH(harvest->arena, harvest->readings,
                   {node, metric, (int64_t)(MAXIMUM(percent, 0) * 1000 + 0.5),
                    MINIMUM(time_ms, harvest->now_ms)});
}

static bool read_prometheus(const struct harvest *harvest, const struct doc *reply,
                            struct error *error)
{
    if (!text_equal(doc_text(doc_path(reply, "data.resultType")), "vector"))
        return error_set(error, ERROR_INPUT, "the answer is no vector of samples");
    DOC_EACH_ITEM (series, doc_path(reply, "data.result")) {
        const struct doc *pair = doc_get(series, "value");
        const char *text =
            doc_is(pair, DOC_LIST) && pair->count == 2 ? doc_text(&pair->items[1]) : "";
        char *end;
        double percent = strtod(text, &end);

        if (*text && !*end)
            add_reading(harvest, doc_text(doc_path(series, "metric.instance")),
                        harvest->query->metric, percent, harvest->now_ms);
    }
    return true;
}

static bool read_custom_metrics(const struct harvest *harvest, const struct doc *reply,
                                struct error *error)
{
    if (!text_equal(doc_text(doc_get(reply, "kind")), "MetricValueList"))
        return error_set(error, ERROR_INPUT, "the answer is no MetricValueList");
    DOC_EACH_ITEM (item, doc_get(reply, "items")) {
        struct quantity fraction;

        if (doc_get(item, "value") && doc_quantity(doc_get(item, "value"), &fraction))
            add_reading(harvest, doc_text(doc_path(item, "describedObject.name")),
                        harvest->query->metric, (double)quantity_milli(fraction) / 10,
                        doc_time_ms(doc_get(item, "timestamp"), harvest->now_ms));
    }
    return true;
}

static bool read_elasticsearch(const struct harvest *harvest, const struct doc *reply,
                               struct error *error)
{
    const struct doc *aggregations = doc_get(reply, "aggregations");

    if (!aggregations)
        return error_set(error, ERROR_INPUT,
                         "the answer has no aggregations: does the index exist?");
    for (enum load_metric metric = 0; metric < LOAD_METRIC_COUNT; metric++) {
        double fraction =
            doc_real(doc_get(doc_get(aggregations, AGGREGATIONS[metric]), "value"), -1);

        if (fraction >= 0)
            add_reading(harvest, harvest->query->nodes.items[0], metric, fraction * 100,
                        harvest->now_ms);
    }
    return true;
}

bool load_query_read(struct arena *arena, const struct load_query *query, const struct doc *reply,
                     int64_t now_ms, struct load_readings *readings, struct error *error)
{
    const struct harvest harvest = {arena, query, now_ms, readings};

    switch (query->source->type) {
    case METRICS_PROMETHEUS:
        return read_prometheus(&harvest, reply, error);
    case METRICS_ELASTICSEARCH:
        return read_elasticsearch(&harvest, reply, error);
    default:
        return read_custom_metrics(&harvest, reply, error);
    }
}

const char *load_reply_complaint(const struct doc *reply)
{
    const struct doc *complaint = doc_get(reply, "error");

    return doc_text(doc_is(complaint, DOC_MAP) ? doc_get(complaint, "reason") : complaint);
}
