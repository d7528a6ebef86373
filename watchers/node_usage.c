#include "watchers/node_usage.h"

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/metrics_source.h"
#include "core/record/kept.h"
#include "watchers/alarm.h"
#include "watchers/load_query.h"
#include "watchers/log.h"

#define QUERY_TIMEOUT_MS MINUTE_MS
#define PROMETHEUS_REPLY_LIMIT_BYTES ((size_t)4 << 20)

static const char *const CUSTOM_METRICS_VERSIONS[] = {"custom.metrics.k8s.io/v1beta2",
                                                      "custom.metrics.k8s.io/v1beta1"};

struct load {
    bool known[LOAD_METRIC_COUNT];
    int64_t milli_percent[LOAD_METRIC_COUNT];
    int64_t time_ms; /* 0: there is no sample. */
};

struct watched_node {
    char *name;
    bool listed; /* By the list of nodes that is under way, or since. */
    struct load sample;
    struct load draft; /* It becomes the sample once every metric has been answered. */
};

/* A pass over all nodes, a batch and a metric at a time. */
struct round {
    bool running;
    int64_t began_ms;
    struct arena arena;
    struct text_list names;
    uint32_t first; /* Of the batch. */
    uint32_t count;
    enum load_metric metric;
    size_t version; /* Of the custom metrics API. */
    struct error failure;
    struct http_call *call;
    struct api_call api_call;
};

struct node_usage {
    struct api *api;
    cluster_sink *sink;
    void *context;
    struct http_client *client;
    struct alarm *next_round;
    struct metrics_source source; /* Its address is `address`. */
    struct buffer address;
    struct table nodes;
    bool synced;
    bool failing;
    struct round round;
};

static void ask(struct node_usage *usage);

/* Telling. */

static struct doc percent_doc(struct arena *arena, int64_t milli_percent)
{
    return doc_of_text(
        arena_copy_text(arena, quantity_format((struct quantity){milli_percent}, false).text));
}

static void post_sample(struct node_usage *usage, const struct watched_node *node,
                        enum object_change change)
{
    struct arena arena = {0};
    struct buffer kept = {0};
    struct doc doc = DOC_EMPTY_MAP;
    const char *uid = arena_printf(&arena, "usage-of-%s", node->name);
    const int64_t *milli_percent = node->sample.milli_percent;

    *doc_open(&arena, &doc, "metadata.name") = doc_of_text(node->name);
    *doc_open(&arena, &doc, "metadata.uid") = doc_of_text(uid);
    *doc_open(&arena, &doc, "status.time") = doc_of_time(&arena, node->sample.time_ms);
    *doc_open(&arena, &doc, "status.cpuPercent") =
        percent_doc(&arena, milli_percent[LOAD_METRIC_CPU]);
    *doc_open(&arena, &doc, "status.memoryPercent") =
        percent_doc(&arena, milli_percent[LOAD_METRIC_MEMORY]);
    if (change != OBJECT_DELETED)
        kept_pack(&kept, KIND_NODE_USAGE, &doc);
    usage->sink(
        usage->context,
        &(struct cluster_event){CLUSTER_OBJECT, .object = {change, KIND_NODE_USAGE, "", node->name,
                                                           uid, "", .kept = buffer_bytes(&kept)}});
    buffer_deinit(&kept);
    arena_deinit(&arena);
}

/* A list, so that it also removes what an earlier process left in the journal. */
static void post_samples(struct node_usage *usage)
{
    usage->sink(usage->context,
                &(struct cluster_event){CLUSTER_LIST_BEGIN, .listed = KIND_NODE_USAGE});
    ARRAY_EACH (name, &usage->round.names) {
        const struct watched_node *node = table_find_named(&usage->nodes, *name);

        if (node && node->sample.time_ms)
            post_sample(usage, node, OBJECT_MODIFIED);
    }
    usage->sink(usage->context,
                &(struct cluster_event){CLUSTER_LIST_END, .listed = KIND_NODE_USAGE});
}

/* Rounds. */

static void drop_round(struct round *round)
{
    if (round->call)
        http_cancel(round->call);
    api_cancel(&round->api_call);
    arena_deinit(&round->arena);
    *round = (struct round){0};
}

static void end_round(struct node_usage *usage)
{
    const struct round *round = &usage->round;

    if (round->failure.kind && !usage->failing)
        log_warning("cannot read the load of nodes: %s", round->failure.message);
    else if (!round->failure.kind && usage->failing)
        log_info("the load of nodes can be read again");
    usage->failing = round->failure.kind;
    post_samples(usage);
    if (usage->source.type)
        alarm_set(usage->next_round,
                  MAXIMUM(round->began_ms + usage->source.interval_ms - clock_steady_ms(), 0));
    drop_round(&usage->round);
}

static void begin_round(void *context)
{
    struct node_usage *usage = context;
    struct round *round = &usage->round;

    *round = (struct round){.running = true, .began_ms = clock_steady_ms()};
    TABLE_EACH (struct watched_node, node, &usage->nodes) {
        node->draft = (struct load){0};
        if (usage->source.type)
            ARENA_PUSH(&round->arena, &round->names, arena_copy_text(&round->arena, node->name));
        else
            node->sample = (struct load){0};
    }
    ARRAY_SORT(&round->names, text_list_order);
    ask(usage);
}

static void next_batch(struct node_usage *usage, bool answered)
{
    struct round *round = &usage->round;

    for (uint32_t i = round->first; answered && i < round->first + round->count; i++) {
        struct watched_node *node = table_find_named(&usage->nodes, round->names.items[i]);

        if (node && node->draft.time_ms)
            node->sample = node->draft;
    }
    round->first += round->count;
    round->metric = 0;
    ask(usage);
}

/* Of several readings for one node, the first counts. */
static void take_readings(struct node_usage *usage, const struct load_readings *readings)
{
    struct round *round = &usage->round;

    ARRAY_EACH (reading, readings) {
        struct watched_node *node = table_find_named(&usage->nodes, reading->node);

        if (!node || node->draft.known[round->metric])
            continue;
        node->draft.known[round->metric] = true;
        node->draft.milli_percent[round->metric] = reading->milli_percent;
        node->draft.time_ms = reading->time_ms;
    }
    if (++round->metric < LOAD_METRIC_COUNT)
        ask(usage);
    else
        next_batch(usage, true);
}

/* Sources. */

static bool read_prometheus(struct arena *arena, const struct http_reply *reply,
                            struct load_readings *readings, struct error *error)
{
    struct doc body = {0};

    if (reply->failure)
        return error_set(error, ERROR_IO, "%s", reply->failure);

    bool parsed = json_parse(arena, "its answer", reply->body, &body, error);
    if (reply->status != 200 && (!parsed || !doc_get(&body, "error")))
        return error_set(error, ERROR_IO, "status %d", reply->status);
    return parsed && prometheus_read(arena, &body, clock_wall_ms(), readings, error);
}

static void on_prometheus(void *context, const struct http_reply *reply)
{
    struct node_usage *usage = context;
    struct round *round = &usage->round;
    struct load_readings readings = {0};
    struct arena arena = {0};
    struct error error;

    round->call = NULL;
    if (read_prometheus(&arena, reply, &readings, &error)) {
        take_readings(usage, &readings);
    } else {
        error_format(&round->failure, ERROR_IO, "Prometheus: %s", error.message);
        if (reply->status)
            next_batch(usage, false);
        else /* The other batches would only wait as long. */
            end_round(usage);
    }
    arena_deinit(&arena);
}

static void ask_prometheus(struct node_usage *usage)
{
    struct round *round = &usage->round;
    struct buffer url = {0};

    round->count =
        prometheus_url(&url, usage->source.address, round->metric, &round->names, round->first);
    round->call = http_send(usage->client,
                            &(struct http_request){
                                .url = buffer_text(&url),
                                .route = &(struct http_route){.insecure = usage->source.insecure},
                                .timeout_ms = QUERY_TIMEOUT_MS,
                                .reply_limit_bytes = PROMETHEUS_REPLY_LIMIT_BYTES,
                                .on_done = on_prometheus,
                                .context = usage,
                            });
    buffer_deinit(&url);
}

static void on_custom_metrics(void *context, const struct api_answer *answer)
{
    struct node_usage *usage = context;
    struct round *round = &usage->round;
    struct load_readings readings = {0};
    bool accepted = answer->result == API_ACCEPTED;
    struct error error;

    if (answer->status == STATUS_NOT_FOUND &&
        round->version + 1 < COUNT_OF(CUSTOM_METRICS_VERSIONS)) {
        round->version++;
        ask(usage);
    } else if (accepted && custom_metrics_read(&round->arena, answer->body, clock_wall_ms(),
                                               &readings, &error)) {
        take_readings(usage, &readings);
    } else {
        error_format(&round->failure, ERROR_IO, "custom metric %s: %s",
                     CUSTOM_METRIC_NAMES[round->metric],
                     accepted ? error.message : answer->message);
        end_round(usage);
    }
}

static void ask_custom_metrics(struct node_usage *usage)
{
    struct round *round = &usage->round;

    round->count = round->names.count;
    api_send(usage->api, usage->client, &round->api_call,
             &(struct api_request){
                 .verb = API_GET,
                 .target = {CUSTOM_METRICS_VERSIONS[round->version], "nodes", .name = "*",
                            .subresource = CUSTOM_METRIC_NAMES[round->metric]},
                 .timeout_ms = QUERY_TIMEOUT_MS,
                 .on_answer = on_custom_metrics,
                 .context = usage,
             });
}

static void ask(struct node_usage *usage)
{
    if (usage->round.first >= usage->round.names.count)
        end_round(usage);
    else if (usage->source.type == METRICS_PROMETHEUS)
        ask_prometheus(usage);
    else
        ask_custom_metrics(usage);
}

/* Nodes. */

static void node_free(struct watched_node *node)
{
    free(node->name);
    free(node);
}

static void forget_node(struct node_usage *usage, struct watched_node *node)
{
    if (node->sample.time_ms)
        post_sample(usage, node, OBJECT_DELETED);
    table_remove_named(&usage->nodes, node);
    node_free(node);
}

static void forget_unlisted(struct node_usage *usage)
{
    struct ARRAY_OF(struct watched_node *) gone = {0};

    TABLE_EACH (struct watched_node, node, &usage->nodes)
        if (!node->listed)
            ARRAY_PUSH(&gone, node);
    ARRAY_EACH (node, &gone)
        forget_node(usage, *node);
    ARRAY_DEINIT(&gone);
}

static void observe_node(struct node_usage *usage, const struct object_record *object)
{
    struct watched_node *node = table_find_named(&usage->nodes, object->name);

    if (object->change == OBJECT_DELETED) {
        if (node)
            forget_node(usage, node);
        return;
    }
    if (!node) {
        node = NEW(struct watched_node);
        node->name = memory_copy_text(object->name);
        table_insert_named(&usage->nodes, node);
    }
    node->listed = true;
}

void node_usage_observe(struct node_usage *usage, const struct cluster_event *event)
{
    if (event->type == CLUSTER_OBJECT && event->object.kind == KIND_NODE) {
        observe_node(usage, &event->object);
    } else if (event->type == CLUSTER_LIST_BEGIN && event->listed == KIND_NODE) {
        TABLE_EACH (struct watched_node, node, &usage->nodes)
            node->listed = false;
    } else if (event->type == CLUSTER_LIST_END && event->listed == KIND_NODE) {
        forget_unlisted(usage);
    } else if (event->type == CLUSTER_SYNCED && !usage->round.running) {
        usage->synced = true;
        alarm_set(usage->next_round, 0);
    }
}

/* The whole. */

void node_usage_configure(struct node_usage *usage, const struct doc *conf)
{
    struct metrics_source source = metrics_source_read(conf);
    const struct metrics_source *old = &usage->source;

    if (source.type == old->type && source.interval_ms == old->interval_ms &&
        source.insecure == old->insecure && text_equal(source.address, old->address))
        return;
    drop_round(&usage->round);
    buffer_clear(&usage->address);
    buffer_append_text(&usage->address, source.address);
    source.address = buffer_text(&usage->address);
    usage->source = source;
    usage->failing = false;
    if (usage->synced)
        alarm_set(usage->next_round, 0);
}

struct node_usage *node_usage_open(struct api *api, cluster_sink *sink, void *context)
{
    struct node_usage *usage = NEW(struct node_usage);

    usage->api = api;
    usage->sink = sink;
    usage->context = context;
    usage->source = metrics_source_read(NULL);
    usage->client = http_client_create(api->loop);
    usage->next_round = alarm_create(api->loop, begin_round, usage);
    return usage;
}

void node_usage_close(struct node_usage *usage)
{
    drop_round(&usage->round);
    alarm_destroy(usage->next_round);
    http_client_destroy(usage->client);
    TABLE_EACH (struct watched_node, node, &usage->nodes)
        node_free(node);
    table_deinit(&usage->nodes);
    buffer_deinit(&usage->address);
    free(usage);
}
