#include "watchers/kube/mirror.h"

#include "core/base/text.h"
#include "core/device_config.h"
#include "core/record/kept.h"
#include "core/record/pack.h"
#include "watchers/conf/device_config.h"
#include "watchers/kube/feed.h"
#include "watchers/kube/scratch_buffer.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

struct mirror {
    struct mirror_options options;
    struct feed_options feed_options;
    struct feed *feeds[KIND_COUNT]; /* NULL for a kind that no server has. */
    bool awaited[KIND_COUNT];
    bool syncing;
    bool held;    /* CLUSTER_SYNCED waits for mirror_release(). */
    bool foreign; /* The server has become another cluster's. */
    struct buffer kept;
    struct buffer full;

    struct alarm *next_probe;
    struct api_call probe;
    int64_t probe_sent_ms;
    int64_t probe_cursor;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator. */
#define EACH_FED_KIND(each, mirror)                     \
    for (enum kind each = 0; each < KIND_COUNT; each++) \
        if ((mirror)->feeds[each])
/* NOLINTEND(bugprone-macro-parentheses) */

static void post(struct mirror *mirror, const struct cluster_event *event)
{
    if (mirror->foreign)
        return;
    inbox_post(mirror->options.inbox, event);
    mirror->options.on_posted(mirror->options.context, event);
}

/* What the feeds bring. */

static void on_list_asked(void *context, enum kind kind)
{
    struct mirror *mirror = context;

    object_cache_list_asked(mirror->options.object_cache, kind);
}

static void on_list_begin(void *context, enum kind kind)
{
    struct mirror *mirror = context;

    object_cache_list_begin(mirror->options.object_cache, kind);
    post(mirror, &(struct cluster_event){.type = CLUSTER_LIST_BEGIN, .listed = kind});
}

static void check_cluster(struct mirror *mirror, const struct object_record *namespace)
{
    struct cluster_event event = {.type = CLUSTER_STOP};

    if (!text_equal(namespace->name, "kube-system") ||
        text_equal(namespace->uid, mirror->options.cluster))
        return;
    error_format(&event.stop, ERROR_REFUSED,
                 "the API server now belongs to another cluster: kube-system was %s and is %s",
                 mirror->options.cluster, namespace->uid);
    post(mirror, &event);
    mirror->foreign = true;
}

static void keep_device_config(struct buffer *kept, const struct doc *config_map)
{
    struct arena arena = {0};
    struct doc copy = doc_copy(&arena, config_map);
    struct error error;
    uint32_t line;

    if (!device_config_parse(&arena, &copy, &error) ||
        !kept_check(KIND_CONFIG_MAP, &copy, &line, &error))
        log_warning(
            "ConfigMap %s is not understood, so devices have their default configuration: %s",
            doc_text(doc_path(config_map, "metadata.name")), error.message);
    kept_pack(kept, KIND_CONFIG_MAP, &copy);
    arena_deinit(&arena);
}

static void on_object(void *context, enum kind kind, struct doc *object, bool deleted)
{
    struct mirror *mirror = context;
    struct doc *metadata = doc_edit(object, "metadata");
    struct cluster_event event = {
        .type = CLUSTER_OBJECT,
        .object.change = deleted ? OBJECT_DELETED : OBJECT_MODIFIED,
        .object.kind = kind,
        .object.namespace = doc_text(doc_get(metadata, "namespace")),
        .object.name = doc_text(doc_get(metadata, "name")),
        .object.uid = doc_text(doc_get(metadata, "uid")),
        .object.version = doc_text(doc_get(metadata, "resourceVersion")),
    };

    if (kind == KIND_NAMESPACE)
        check_cluster(mirror, &event.object);
    if (mirror->options.full_objects) {
        pack_doc(&mirror->full, object);
        event.object.full = buffer_bytes(&mirror->full);
        doc_remove(metadata, "managedFields");
    }
    if (deleted) {
        object_cache_remove(mirror->options.object_cache, kind, event.object.uid);
    } else {
        if (kind == KIND_CONFIG_MAP)
            keep_device_config(&mirror->kept, object);
        else
            kept_pack(&mirror->kept, kind, object);
        event.object.kept = buffer_bytes(&mirror->kept);
        object_cache_put(mirror->options.object_cache, kind, object);
    }
    post(mirror, &event);
    mirror->options.on_object(mirror->options.context, event.object.uid);
    scratch_buffer_release(&mirror->kept);
    scratch_buffer_release(&mirror->full);
}

static void sync_if_due(struct mirror *mirror)
{
    if (!mirror->syncing || mirror->held || mirror_is_listing(mirror))
        return;
    mirror->syncing = false;
    post(mirror, &(struct cluster_event){.type = CLUSTER_SYNCED});
}

static void on_list_end(void *context, enum kind kind, bool complete)
{
    struct mirror *mirror = context;

    if (complete) {
        object_cache_list_end(mirror->options.object_cache, kind);
        post(mirror, &(struct cluster_event){.type = CLUSTER_LIST_END, .listed = kind});
    }
    mirror->awaited[kind] = false;
    sync_if_due(mirror);
    mirror->options.on_listed(mirror->options.context, kind);
}

static bool is_full(void *context)
{
    struct mirror *mirror = context;

    return inbox_is_full(mirror->options.inbox);
}

static void on_stuck(void *context)
{
    struct mirror *mirror = context;

    if (!mirror->probe.http)
        alarm_set(mirror->next_probe, 0);
}

static void on_frozen(void *context)
{
    struct mirror *mirror = context;

    http_client_reset(mirror->options.client, "the API server has stopped answering");
}

static const struct feed_sink FEED_SINK = {on_list_begin, on_object, on_list_end,  is_full,
                                           on_stuck,      on_frozen, on_list_asked};

/* Probing. */

static bool heard_since_probe(const struct mirror *mirror)
{
    EACH_FED_KIND (kind, mirror)
        if (feed_heard_ms(mirror->feeds[kind]) > mirror->probe_sent_ms)
            return true;
    return false;
}

static void on_probe_answer(void *context, const struct api_answer *answer)
{
    struct mirror *mirror = context;
    int64_t version = answer->result == API_ACCEPTED ? api_version_number(answer->body) : 0;

    alarm_set(mirror->next_probe, mirror->options.patience_ms);
    if (answer->timed_out && !heard_since_probe(mirror)) {
        on_frozen(mirror);
    } else if (version && version < mirror->probe_cursor) {
        log_warning("the API server has gone back in time, as after a restore: listing again");
        EACH_FED_KIND (kind, mirror)
            mirror_list(mirror, kind);
    }
}

static void probe(void *context)
{
    struct mirror *mirror = context;
    struct api_request request = {
        .verb = API_LIST,
        .target = api_target_of(KIND_POD, "kube-system", NULL),
        .query = "limit=1",
        .timeout_ms = mirror->options.patience_ms,
        .on_answer = on_probe_answer,
        .context = mirror,
    };

    mirror->probe_sent_ms = clock_steady_ms();
    mirror->probe_cursor = feed_cursor(mirror->feeds[KIND_POD]);
    api_send(mirror->options.api, mirror->options.client, &mirror->probe, &request);
}

/* The whole. */

static enum feed_need need_for(enum kind kind, const struct settings *settings)
{
    if (kind == KIND_NODE_SHARD)
        return settings->sharding_mode == SHARDING_NONE ? FEED_UNUSED : FEED_REQUIRED;
    if (kind ==
        KIND_CONFIG_MAP) /* Until a conf is accepted, the journal's last one may be in force. */
        return FEED_UNASKED;
    if (kind == KIND_PRIORITY_CLASS && !settings->priority_classes)
        return FEED_OPTIONAL;
    return kind_info(kind)->required ? FEED_REQUIRED : FEED_OPTIONAL;
}

struct mirror *mirror_open(const struct mirror_options *options)
{
    struct mirror *mirror = NEW(struct mirror);

    mirror->options = *options;
    mirror->feed_options = (struct feed_options){
        .api = options->api,
        .client = options->client,
        .sink = &FEED_SINK,
        .context = mirror,
        .managed_fields = options->full_objects,
        .patience_ms = options->patience_ms,
    };
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        mirror->awaited[kind] = kind_info(kind)->plural;
        if (mirror->awaited[kind])
            mirror->feeds[kind] =
                feed_create(&mirror->feed_options, kind, need_for(kind, options->settings));
    }
    mirror->next_probe = alarm_create(options->api->loop, probe, mirror);
    alarm_set(mirror->next_probe, options->patience_ms);
    return mirror;
}

void mirror_close(struct mirror *mirror)
{
    EACH_FED_KIND (kind, mirror)
        feed_destroy(mirror->feeds[kind]);
    alarm_destroy(mirror->next_probe);
    api_cancel(&mirror->probe);
    buffer_deinit(&mirror->kept);
    buffer_deinit(&mirror->full);
    free(mirror);
}

void mirror_list(struct mirror *mirror, enum kind kind)
{
    mirror->awaited[kind] = true;
    feed_list(mirror->feeds[kind]);
}

bool mirror_follow_conf(struct mirror *mirror, const struct config_record *conf)
{
    struct device_config_name map = device_config_needed_by(conf);

    return !*conf->rejection &&
           feed_narrow(mirror->feeds[KIND_CONFIG_MAP], map.namespace, map.name);
}

void mirror_doubt(struct mirror *mirror, enum kind kind)
{
    if (!feed_is_watching(mirror->feeds[kind]))
        return;
    log_warning("the watch of %s is behind the server: listing again", kind_info(kind)->plural);
    mirror_list(mirror, kind);
}

void mirror_sync(struct mirror *mirror)
{
    mirror->syncing = true;
    /* From the last kind: pods take longest. */
    for (enum kind kind = KIND_COUNT - 1; kind != KIND_UNKNOWN; kind--)
        if (mirror->feeds[kind])
            mirror_list(mirror, kind);
}

void mirror_hold(struct mirror *mirror)
{
    mirror->held = true;
}

void mirror_release(struct mirror *mirror)
{
    if (!mirror->held)
        return;
    mirror->held = false;
    /* Otherwise a watch that was closed catches up while the remaining lists are fetched. */
    if (!mirror_is_listing(mirror))
        EACH_FED_KIND (kind, mirror)
            if (feed_is_paused(mirror->feeds[kind]))
                mirror_list(mirror, kind);
    sync_if_due(mirror);
}

void mirror_resume(struct mirror *mirror)
{
    EACH_FED_KIND (kind, mirror)
        feed_resume(mirror->feeds[kind]);
}

bool mirror_is_listing(const struct mirror *mirror)
{
    return memchr(mirror->awaited, true, sizeof(mirror->awaited));
}

bool mirror_is_current(const struct mirror *mirror, struct buffer *reason)
{
    size_t size_before = reason->size;

    EACH_FED_KIND (kind, mirror) {
        const char *trouble = feed_trouble(mirror->feeds[kind]);
        const char *separator = reason->size > size_before ? "; " : "";

        if (trouble && (mirror->awaited[kind] || kind_info(kind)->required))
            buffer_printf(reason, "%s%s", separator, trouble);
        else if (mirror->awaited[kind])
            buffer_printf(reason, "%slisting %s", separator, kind_info(kind)->plural);
    }
    return reason->size == size_before;
}
