#include "watchers/kube/replica.h"

#include <stdio.h>

#include "core/base/timestamp.h"
#include "core/device_config.h"
#include "core/extender_client.h"
#include "watchers/kube/greeting.h"
#include "watchers/kube/mirror.h"
#include "watchers/kube/queues.h"
#include "watchers/kube/writer.h"
#include "watchers/load/node_usage.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

#define WIND_DOWN_MS SECOND_MS
#define RELEASE_MS (2 * SECOND_MS)
#define FINISH_CHECK_MS 5
/* With this much, stale objects are reported within a minute (see feed.h). */
#define LONGEST_PATIENCE_MS (15 * SECOND_MS)

struct replica {
    struct replica_options options;
    struct inbox *inbox;
    struct object_cache *object_cache;
    struct arena arena;
    const char *identity;
    struct api api;
    struct http_client *reading;
    struct greeting *greeting;
    struct mirror *mirror; /* NULL until the server has been greeted. */
    bool following;        /* The mirror has been set going. */
    struct lease *lease;   /* NULL without an election. */
    struct config_record first_conf;
    struct buffer held_conf;
    struct node_usage *node_usage;

    bool attended;      /* The core has read its journal. */
    bool fit;           /* It can decide. */
    bool queues_listed; /* In this term. */
    bool leading;
    int64_t term;
    struct writer *writer;
    struct queue_maker *queue_maker;

    struct alarm *finishing;
    int64_t finish_by_ms;
    void (*finished)(void *context);
    void *finished_context;
};

/* Terms. */

static bool may_write(void *context)
{
    const struct replica *replica = context;

    return !replica->lease || lease_is_held(replica->lease);
}

static void on_stale(void *context, enum kind kind)
{
    struct replica *replica = context;

    mirror_doubt(replica->mirror, kind);
}

static void announce(struct replica *replica, const char *news)
{
    char message[400];

    if (!replica->lease || !replica->writer)
        return;

    struct event_subject subject = lease_subject(replica->lease);

    snprintf(message, sizeof(message), "%s %s", replica->identity, news);
    writer_note(replica->writer, &subject, &(struct notice){"LeaderElection", message, false});
}

static void open_writer(struct replica *replica)
{
    const struct settings *settings = replica->options.settings;

    replica->writer = writer_open(&(struct writer_options){
        .api = &replica->api,
        .object_cache = replica->object_cache,
        .inbox = replica->inbox,
        .component =
            settings->scheduler_names.count == 1 ? settings->scheduler_names.items[0] : "volcano",
        .identity = replica->identity,
        .late_write_ms = settings->late_write_ms,
        .requests_per_second = replica->options.requests_per_second,
        .burst = replica->options.burst,
        .may_write = may_write,
        .on_stale = on_stale,
        .context = replica,
    });
}

/* Returns how much longer one of its writes might yet commit. */
static int64_t close_writer(struct replica *replica)
{
    int64_t doubt_ms = replica->writer ? writer_close(replica->writer) : 0;

    if (replica->queue_maker)
        queue_maker_close(replica->queue_maker);
    replica->writer = NULL;
    replica->queue_maker = NULL;
    replica->queues_listed = false;
    return doubt_ms;
}

static void make_queues_if_due(struct replica *replica)
{
    if (replica->fit && replica->queues_listed && !replica->queue_maker)
        replica->queue_maker = queue_maker_open(&replica->api, replica->object_cache,
                                                replica->options.settings, may_write, replica);
}

static void follow(struct replica *replica)
{
    replica->following = true;
    mirror_sync(replica->mirror);
}

static void post_leader(struct replica *replica, struct leader_record leader)
{
    replica->leading = leader.leading;
    inbox_post(replica->inbox, &(struct cluster_event){.type = CLUSTER_LEADER, .leader = leader});
}

static void begin_term(struct replica *replica)
{
    struct lease *lease = replica->lease;

    replica->term++;
    post_leader(replica,
                (struct leader_record){true, replica->identity, .elected = lease != NULL,
                                       .predecessor = lease ? lease_predecessor(lease) : ""});
    if (!replica->options.settings->dry_run)
        open_writer(replica);
    announce(replica, "became leader");
    follow(replica);
}

static int64_t end_term(struct replica *replica, const char *holder)
{
    if (replica->leading)
        post_leader(replica, (struct leader_record){.holder = holder});
    return close_writer(replica);
}

/* The first lists wait for the first attempt, since a win would have them begin again. */
static void on_lease(void *context, bool leading, const char *holder)
{
    struct replica *replica = context;

    if (leading) {
        log_info("won the Lease as %s", holder);
        begin_term(replica);
        return;
    }
    if (replica->leading)
        log_warning("lost the Lease: nothing more is written");
    if (*holder)
        log_info("standing by: %s holds the Lease", holder);
    end_term(replica, holder);
    if (!replica->following)
        follow(replica);
}

static void seek_lead(struct replica *replica)
{
    if (replica->lease)
        lease_seek(replica->lease);
    else if (!replica->leading)
        begin_term(replica);
}

static void yield_lead(struct replica *replica)
{
    int64_t doubt_ms = end_term(replica, "");

    if (replica->lease)
        lease_yield(replica->lease, doubt_ms);
}

void replica_set_trouble(struct replica *replica, const char *trouble)
{
    if (replica->finished)
        return;
    replica->attended = true;
    replica->fit = !trouble;
    if (trouble && replica->leading)
        log_warning("giving up the lead: %s", trouble);
    if (trouble)
        yield_lead(replica);
    else if (replica->mirror)
        seek_lead(replica);
    if (replica->mirror)
        mirror_release(replica->mirror);
    make_queues_if_due(replica);
}

void replica_write(struct replica *replica, struct write *write, int64_t term)
{
    if (replica->writer && term == replica->term)
        writer_add(replica->writer, write);
    else
        write_destroy(write);
}

/* The conf. */

static void post_held_conf(struct replica *replica)
{
    struct arena arena = {0};
    struct record record;
    struct error error;

    ASSERT(record_unpack(&arena, buffer_bytes(&replica->held_conf), &record, &error));
    mirror_follow_conf(replica->mirror, &record.config);
    inbox_post(replica->inbox,
               &(struct cluster_event){.type = CLUSTER_CONF, .conf = record.config});
    buffer_deinit(&replica->held_conf);
    arena_deinit(&arena);
}

void replica_post_conf(struct replica *replica, const struct config_record *conf)
{
    static const enum kind SENT[] = {KIND_POD, KIND_NODE, KIND_POD_GROUP, KIND_QUEUE};
    bool accepted = !*conf->rejection;
    bool whole =
        accepted ? config_has_extender(conf) : object_cache_is_whole(replica->object_cache);
    bool needs_lists = whole || *device_config_needed_by(conf).name;
    bool lacking = whole && !object_cache_is_whole(replica->object_cache) && replica->following;

    if (!accepted && replica->mirror) {
        inbox_post(replica->inbox, &(struct cluster_event){.type = CLUSTER_CONF, .conf = *conf});
        return;
    }
    object_cache_set_whole(replica->object_cache, whole);
    for (size_t i = 0; lacking && i < COUNT_OF(SENT); i++)
        mirror_list(replica->mirror, SENT[i]);
    if (replica->following && mirror_follow_conf(replica->mirror, conf))
        mirror_list(replica->mirror, KIND_CONFIG_MAP);
    buffer_clear(&replica->held_conf);
    record_pack(&replica->held_conf, &(struct record){.type = RECORD_CONFIG, .config = *conf});
    if (replica->mirror &&
        !(needs_lists && replica->following && mirror_is_listing(replica->mirror)))
        post_held_conf(replica);
}

void replica_set_metrics_source(struct replica *replica, const struct doc *conf)
{
    node_usage_configure(replica->node_usage, conf);
}

/* Following. */

static void on_posted(void *context, const struct cluster_event *event)
{
    struct replica *replica = context;

    node_usage_observe(replica->node_usage, event);
    if (replica->writer && event->type == CLUSTER_OBJECT && event->object.change == OBJECT_DELETED)
        writer_forget(replica->writer, event->object.uid);
}

static void on_usage(void *inbox, const struct cluster_event *event)
{
    inbox_post(inbox, event);
}

static void on_object(void *context, const char *uid)
{
    struct replica *replica = context;

    if (replica->writer)
        writer_review(replica->writer, uid);
}

static void on_listed(void *context, enum kind kind)
{
    struct replica *replica = context;

    if (replica->held_conf.size && !mirror_is_listing(replica->mirror))
        post_held_conf(replica);
    if (!replica->writer)
        return;
    writer_review_kind(replica->writer, kind);
    replica->queues_listed |= kind == KIND_QUEUE;
    make_queues_if_due(replica);
}

int64_t replica_server_ms(const struct replica *replica)
{
    int64_t epoch_ms = replica->api.server_epoch_ms;

    return epoch_ms ? epoch_ms + clock_steady_ms() : 0;
}

void replica_resync(struct replica *replica)
{
    if (replica->mirror)
        follow(replica);
}

void replica_resume(struct replica *replica)
{
    if (replica->mirror)
        mirror_resume(replica->mirror);
}

bool replica_is_current(const struct replica *replica, struct buffer *reason)
{
    const char *trouble = replica->lease ? lease_trouble(replica->lease) : NULL;

    if (!replica->mirror)
        trouble = "connecting to the API server";
    else if (!mirror_is_current(replica->mirror, reason))
        return false;
    if (trouble)
        buffer_append_text(reason, trouble);
    return !trouble;
}

/* Starting. */

static void give_up(struct replica *replica, const struct error *error)
{
    struct cluster_event event = {.type = CLUSTER_STOP, .stop = *error};

    error_prefix(&event.stop, "API server %s", replica->options.connection->server);
    inbox_post(replica->inbox, &event);
}

static void on_greeted(void *context, const struct error *error, int64_t minor_version,
                       const char *cluster)
{
    struct replica *replica = context;
    const struct replica_options *options = &replica->options;

    if (error) {
        give_up(replica, error);
        return;
    }
    inbox_post(replica->inbox,
               &(struct cluster_event){.type = CLUSTER_READY,
                                       .ready = {cluster, replica->identity, minor_version}});
    replica->mirror = mirror_open(&(struct mirror_options){
        .api = &replica->api,
        .inbox = replica->inbox,
        .object_cache = replica->object_cache,
        .settings = options->settings,
        .client = replica->reading,
        .cluster = arena_copy_text(&replica->arena, cluster),
        .full_objects = options->full_objects,
        .patience_ms =
            MINIMUM(MAXIMUM(options->lease.renew_deadline_ms, SECOND_MS), LONGEST_PATIENCE_MS),
        .on_object = on_object,
        .on_listed = on_listed,
        .on_posted = on_posted,
        .context = replica,
    });
    mirror_follow_conf(replica->mirror, &replica->first_conf);
    if (replica->held_conf.size)
        post_held_conf(replica);
    /* With no Lease to hold, the lists are fetched while the journal is still being read. */
    bool early = !replica->attended && !replica->lease;
    if (early)
        mirror_hold(replica->mirror);
    if ((replica->fit || early) && !replica->finished)
        seek_lead(replica);
}

static void on_credentials(void *context, const struct error *error)
{
    struct replica *replica = context;

    if (error)
        give_up(replica, error);
    else
        replica->greeting =
            greeting_open(&replica->api, replica->reading, replica->options.connect_patience_ms,
                          on_greeted, replica);
}

/* HOSTNAME_UUID, as vc-scheduler names itself. */
static const char *make_identity(struct arena *arena)
{
    char host[UV_MAXHOSTNAMESIZE] = "unknown";
    size_t host_size = sizeof(host);
    uint16_t random[8];

    uv_os_gethostname(host, &host_size);
    arc4random_buf(random, sizeof(random));
    return arena_printf(arena, "%s_%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", host, random[0],
                        random[1], random[2], random[3] & 0xfff, (random[4] & 0x3fff) | 0x8000,
                        random[5], random[6], random[7]);
}

/* Finishing. */

static void go_on_finishing(void *context)
{
    struct replica *replica = context;
    bool late = clock_steady_ms() >= replica->finish_by_ms;

    if (replica->writer && !writer_is_idle(replica->writer) && !late) {
        alarm_set(replica->finishing, FINISH_CHECK_MS);
        return;
    }
    if (replica->writer) {
        replica->finish_by_ms = clock_steady_ms() + RELEASE_MS;
        late = false;
    }
    yield_lead(replica);
    if (replica->lease && lease_is_releasing(replica->lease) && !late)
        alarm_set(replica->finishing, FINISH_CHECK_MS);
    else
        replica->finished(replica->finished_context);
}

void replica_finish(struct replica *replica, void (*finished)(void *context), void *context)
{
    replica->finished = finished;
    replica->finished_context = context;
    replica->finish_by_ms = clock_steady_ms() + WIND_DOWN_MS;
    announce(replica, "stopped leading");
    if (replica->writer)
        writer_wind_down(replica->writer);
    alarm_set(replica->finishing, 0);
}

struct replica *replica_open(uv_loop_t *loop, const struct replica_options *options,
                             struct inbox *inbox, struct object_cache *object_cache)
{
    struct replica *replica = NEW(struct replica);

    replica->options = *options;
    replica->inbox = inbox;
    replica->object_cache = object_cache;
    replica->identity = make_identity(&replica->arena);
    replica->api = (struct api){
        .loop = loop,
        .credentials = credentials_open(loop, options->connection, on_credentials, replica),
        .version = options->version,
        .meter = options->meter,
        .meter_context = options->meter_context,
    };
    replica->reading = http_client_create(loop);
    http_client_pace(replica->reading);
    replica->node_usage = node_usage_open(&replica->api, on_usage, inbox);
    replica->finishing = alarm_create(loop, go_on_finishing, replica);
    if (options->elect && !options->settings->dry_run)
        replica->lease = lease_open(&replica->api, &replica->options.lease, replica->identity,
                                    on_lease, replica);
    struct record first = {.type = RECORD_CONFIG};
    if (options->conf)
        first.config = *options->conf;
    replica->first_conf = record_copy(&replica->arena, &first).config;
    /* A rejected conf gives way to the journal's last good one, which may have an extender. */
    object_cache_set_whole(object_cache, options->conf && (*options->conf->rejection ||
                                                           config_has_extender(options->conf)));
    return replica;
}

void replica_close(struct replica *replica)
{
    close_writer(replica);
    if (replica->lease)
        lease_close(replica->lease);
    if (replica->mirror)
        mirror_close(replica->mirror);
    if (replica->greeting)
        greeting_close(replica->greeting);
    node_usage_close(replica->node_usage);
    http_client_destroy(replica->reading);
    credentials_close(replica->api.credentials);
    api_deinit(&replica->api);
    alarm_destroy(replica->finishing);
    buffer_deinit(&replica->held_conf);
    arena_deinit(&replica->arena);
    free(replica);
}
