#include "watchers/load/node_usage.h"

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/kept.h"
#include "watchers/load/load_query.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

#define QUERY_TIMEOUT_MS MINUTE_MS
#define STATUS_OK 200

static const char *const CUSTOM_METRICS_VERSIONS[] = {"custom.metrics.k8s.io/v1beta2",
                                                      "custom.metrics.k8s.io/v1beta1"};

struct measured_load {
    bool known[LOAD_METRIC_COUNT];
    int64_t milli_percent[LOAD_METRIC_COUNT];
    int64_t time_ms; /* 0: there is no sample. */
};

struct watched_node {
    char *name;
    bool listed; /* By the list of nodes that is under way, or since. */
    struct measured_load sample;
    struct measured_load draft; /* It becomes the sample once every metric has been answered. */
};

/* A pass over all nodes, a batch and a metric at a time. */
struct poll_round {
    bool running;
    int64_t began_ms;
    struct arena arena;
    struct text_list names;
    uint32_t first; /* Of the batch. */
    struct load_query query;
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
    struct arena conf_arena;
    struct doc conf;
    struct metrics_source source;
    struct table nodes;
    bool synced;
    bool failing;
    struct poll_round round;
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

static void drop_round(struct poll_round *round)
{
    if (round->call)
        http_cancel(round->call);
    api_cancel(&round->api_call);
    arena_deinit(&round->arena);
    *round = (struct poll_round){0};
}

static void end_round(struct node_usage *usage)
{
    const struct poll_round *round = &usage->round;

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
    struct poll_round *round = &usage->round;

    *round = (struct poll_round){.running = true, .began_ms = clock_steady_ms()};
    TABLE_EACH (struct watched_node, node, &usage->nodes) {
        node->draft = (struct measured_load){0};
        if (usage->source.type)
            ARENA_PUSH(&round->arena, &round->names, arena_copy_text(&round->arena, node->name));
        else
            node->sample = (struct measured_load){0};
    }
    ARRAY_SORT(&round->names, text_list_order);
    ask(usage);
}

static void next_batch(struct node_usage *usage, bool answered)
{
    struct poll_round *round = &usage->round;

    ARRAY_EACH (name, &round->query.nodes) {
        struct watched_node *node = table_find_named(&usage->nodes, *name);

        if (answered && node && node->draft.time_ms)
            node->sample = node->draft;
    }
    round->first += round->query.nodes.count;
    round->query.metric = 0;
    ask(usage);
}

/* Of several readings for one node, the first counts. */
static void take_reading(struct node_usage *usage, const struct load_reading *reading)
{
    struct watched_node *node = table_find_named(&usage->nodes, reading->node);

    if (!node || node->draft.known[reading->metric])
        return;
    node->draft.known[reading->metric] = true;
    node->draft.milli_percent[reading->metric] = reading->milli_percent;
    node->draft.time_ms = reading->time_ms;
}

static void take_reply(struct node_usage *usage, const struct doc *reply)
{
    struct poll_round *round = &usage->round;
    struct load_readings readings = {0};
    bool answered = load_query_read(&round->arena, &round->query, reply, clock_wall_ms(), &readings,
                                    &round->failure);

    ARRAY_EACH (reading, &readings)
        take_reading(usage, reading);
    if (!answered || load_query_is_last(&round->query)) {
        next_batch(usage, answered);
    } else {
        round->query.metric++;
        ask(usage);
    }
}

/* Asking. */

static void on_reply(void *context, const struct http_reply *reply)
{
    struct node_usage *usage = context;
    struct poll_round *round = &usage->round;
    struct arena arena = {0};
    struct doc body;

    round->call = NULL;
    if (reply->failure) { /* The other batches would only wait as long. */
        error_format(&round->failure, ERROR_IO, "%s", reply->failure);
        http_client_reset(usage->client, ""); /* A frozen connection would be used for ever. */
        end_round(usage);
        return;
    }

    bool parsed = json_parse(&arena, "the answer", reply->body, &body, &round->failure);
    const char *complaint = parsed ? load_reply_complaint(&body) : "";

    if (reply->status != STATUS_OK)
        error_format(&round->failure, ERROR_IO, "status %d%s%s", reply->status,
                     *complaint ? ": " : "", complaint);
    if (parsed && reply->status == STATUS_OK)
        take_reply(usage, &body);
    else
        next_batch(usage, false);
    arena_deinit(&arena);
}

static void ask_address(struct node_usage *usage)
{
    struct arena arena = {0};
    struct http_request request = load_query_request(&arena, &usage->round.query);

    request.timeout_ms = QUERY_TIMEOUT_MS;
    request.on_done = on_reply;
    request.context = usage;
    usage->round.call = http_send(usage->client, &request);
    arena_deinit(&arena);
}

static void on_answer(void *context, const struct api_answer *answer)
{
    struct node_usage *usage = context;
    struct poll_round *round = &usage->round;

    if (answer->result == API_ACCEPTED) {
        take_reply(usage, answer->body);
    } else if (answer->status == STATUS_NOT_FOUND &&
               ++round->version < COUNT_OF(CUSTOM_METRICS_VERSIONS)) {
        ask(usage);
    } else {
        error_format(&round->failure, ERROR_IO, "custom metric %s: %s",
                     CUSTOM_METRIC_NAMES[round->query.metric], answer->message);
        if (answer->timed_out)
            http_client_reset(usage->client, "");
        end_round(usage);
    }
}

static void ask_api(struct node_usage *usage)
{
    struct poll_round *round = &usage->round;

    api_send(usage->api, usage->client, &round->api_call,
             &(struct api_request){
                 .verb = API_GET,
                 .target = {CUSTOM_METRICS_VERSIONS[round->version], "nodes", .name = "*",
                            .subresource = CUSTOM_METRIC_NAMES[round->query.metric]},
                 .timeout_ms = QUERY_TIMEOUT_MS,
                 .on_answer = on_answer,
                 .context = usage,
             });
}

static void ask(struct node_usage *usage)
{
    struct poll_round *round = &usage->round;

    if (round->first >= round->names.count) {
        end_round(usage);
        return;
    }
    round->query.source = &usage->source;
    round->query.nodes = (struct text_list){.items = round->names.items + round->first,
                                            .count = round->names.count - round->first};
    (usage->source.type == METRICS_ADAPTOR ? ask_api : ask_address)(usage);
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
    if (doc_equal(doc_get(conf, "metrics"), doc_get(&usage->conf, "metrics")))
        return;
    drop_round(&usage->round);
    arena_reset(&usage->conf_arena);
    usage->conf = doc_copy(&usage->conf_arena, conf);
    usage->source = metrics_source_read(&usage->conf);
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
    arena_deinit(&usage->conf_arena);
    free(usage);
}
