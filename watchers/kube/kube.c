#include "watchers/kube/kube.h"

#include <signal.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"
#include "watchers/system/allocator.h"

#define INBOX_LIMIT_BYTES ((size_t)2 << 20)
#define LONGEST_WAIT_MS HOUR_MS
/* The core has stalled when one turn takes this many Lease durations. The probes must say so
 * within a minute, however long the Lease. */
#define STALL_DURATIONS 4
#define LONGEST_STALL_MS (50 * SECOND_MS)

struct order {
    struct write *write;
    int64_t term;
};

/* What the core's thread has to say. */
struct requests {
    struct ARRAY_OF(struct order) orders;
    bool resync;
    bool close;
};

struct vitals {
    bool attended;    /* It has polled, so its journal is open. */
    int64_t since_ms; /* When it began its present work; 0 while it waits for events. */
    struct error trouble;
};

struct kube {
    struct cluster cluster;
    uv_loop_t *loop;
    struct inbox *inbox;
    struct object_cache *object_cache;
    struct replica *replica;
    uv_async_t wake;
    struct alarm *watchdog;
    int64_t stall_ms;
    int64_t epoch_ms; /* The wall clock less the steady one, at the start. */

    /* The core's thread's alone. */
    uv_thread_t thread;
    bool started;
    int64_t term; /* How many wins it has been told of. */
    bool leading;
    cluster_sink *sink;
    void *sink_context;

    uv_mutex_t lock;
    struct requests requests;
    struct vitals vitals;
};

/* On the loop's thread. */

static struct vitals read_vitals(struct kube *kube)
{
    uv_mutex_lock(&kube->lock);

    struct vitals vitals = kube->vitals;

    uv_mutex_unlock(&kube->lock);
    if (!vitals.trouble.kind && vitals.since_ms &&
        clock_steady_ms() - vitals.since_ms > kube->stall_ms)
        error_format(&vitals.trouble, ERROR_IO, "the scheduling loop has been stuck for over %s",
                     duration_format(kube->stall_ms).text);
    return vitals;
}

static void check_vitals(struct kube *kube)
{
    struct vitals vitals = read_vitals(kube);

    if (vitals.attended)
        replica_set_trouble(kube->replica, vitals.trouble.kind ? vitals.trouble.message : NULL);
    alarm_set_within(kube->watchdog, vitals.trouble.kind ? SECOND_MS : kube->stall_ms / 10);
}

static void on_watchdog(void *kube)
{
    check_vitals(kube);
    allocator_give_back();
}

static void on_finished(void *context)
{
    struct kube *kube = context;

    uv_stop(kube->loop);
}

static void on_wake(uv_async_t *handle)
{
    struct kube *kube = handle->data;

    uv_mutex_lock(&kube->lock);

    struct requests requests = kube->requests;

    kube->requests = (struct requests){0};
    uv_mutex_unlock(&kube->lock);
    check_vitals(kube);
    ARRAY_EACH (order, &requests.orders)
        replica_write(kube->replica, order->write, order->term);
    ARRAY_DEINIT(&requests.orders);
    if (requests.resync)
        replica_resync(kube->replica);
    if (requests.close)
        replica_finish(kube->replica, on_finished, kube);
}

static void on_room(void *context)
{
    struct kube *kube = context;

    replica_resume(kube->replica);
}

static void run_loop(void *context)
{
    struct kube *kube = context;

    uv_run(kube->loop, UV_RUN_DEFAULT);
}

void kube_post(struct kube *kube, const struct cluster_event *event)
{
    if (event->type == CLUSTER_CONF)
        replica_post_conf(kube->replica, &event->conf);
    else
        inbox_post(kube->inbox, event);
}

void kube_set_metrics_source(struct kube *kube, const struct doc *conf)
{
    replica_set_metrics_source(kube->replica, conf);
}

bool kube_is_healthy(struct kube *kube, struct buffer *reason)
{
    struct vitals vitals = read_vitals(kube);

    if (vitals.trouble.kind)
        buffer_append_text(reason, vitals.trouble.message);
    return !vitals.trouble.kind;
}

bool kube_is_ready(struct kube *kube, struct buffer *reason)
{
    if (!read_vitals(kube).attended) {
        buffer_append_text(reason, "reading the journal");
        return false;
    }
    return kube_is_healthy(kube, reason) && replica_is_current(kube->replica, reason);
}

/* On the core's thread. */

static struct kube *kube_of(struct cluster *cluster)
{
    return (struct kube *)cluster;
}

static int64_t kube_now_ms(struct cluster *cluster)
{
    return kube_of(cluster)->epoch_ms + clock_steady_ms();
}

static int64_t kube_wall_ms(struct cluster *cluster)
{
    (void)cluster;
    return clock_wall_ms();
}

static int64_t kube_server_ms(struct cluster *cluster)
{
    return replica_server_ms(kube_of(cluster)->replica);
}

static void mark_busy(struct kube *kube, bool busy)
{
    uv_mutex_lock(&kube->lock);

    bool first = !kube->vitals.attended;

    kube->vitals.attended = true;
    kube->vitals.since_ms = busy ? clock_steady_ms() : 0;
    uv_mutex_unlock(&kube->lock);
    if (first)
        uv_async_send(&kube->wake);
}

static void deliver(void *context, const struct cluster_event *event)
{
    struct kube *kube = context;

    if (event->type == CLUSTER_LEADER) {
        kube->term += event->leader.leading && !kube->leading;
        kube->leading = event->leader.leading;
    }
    kube->sink(kube->sink_context, event);
}

static void kube_poll(struct cluster *cluster, int64_t until_ms, cluster_sink *sink, void *context)
{
    struct kube *kube = kube_of(cluster);
    int64_t now_ms = kube_now_ms(cluster);

    mark_busy(kube, false);
    if (until_ms > now_ms)
        inbox_wait(kube->inbox, MINIMUM(until_ms - now_ms, LONGEST_WAIT_MS));
    mark_busy(kube, true);
    kube->sink = sink;
    kube->sink_context = context;
    inbox_drain(kube->inbox, deliver, kube);
}

static void kube_send(struct cluster *cluster, struct write *write)
{
    struct kube *kube = kube_of(cluster);

    uv_mutex_lock(&kube->lock);
    ARRAY_PUSH(&kube->requests.orders, (struct order){write, kube->term});
    uv_mutex_unlock(&kube->lock);
    uv_async_send(&kube->wake);
}

static void kube_report_health(struct cluster *cluster, const char *trouble)
{
    struct kube *kube = kube_of(cluster);

    uv_mutex_lock(&kube->lock);

    bool news = !trouble != !kube->vitals.trouble.kind;

    kube->vitals.since_ms = clock_steady_ms();
    if (trouble)
        error_format(&kube->vitals.trouble, ERROR_IO, "%s", trouble);
    else
        kube->vitals.trouble.kind = ERROR_NONE;
    uv_mutex_unlock(&kube->lock);
    if (news)
        uv_async_send(&kube->wake);
}

static void raise_flag(struct kube *kube, bool *flag)
{
    uv_mutex_lock(&kube->lock);
    *flag = true;
    uv_mutex_unlock(&kube->lock);
    uv_async_send(&kube->wake);
}

static void kube_resync(struct cluster *cluster)
{
    raise_flag(kube_of(cluster), &kube_of(cluster)->requests.resync);
}

void kube_finish(struct kube *kube)
{
    raise_flag(kube, &kube->requests.close);
}

static void on_closed(uv_handle_t *handle)
{
    struct kube *kube = handle->data;

    uv_mutex_destroy(&kube->lock);
    free(kube);
}

static void kube_close(struct cluster *cluster)
{
    struct kube *kube = kube_of(cluster);

    if (kube->started) {
        kube_finish(kube);
        uv_thread_join(&kube->thread);
    }
    ARRAY_EACH (order, &kube->requests.orders)
        write_destroy(order->write);
    ARRAY_DEINIT(&kube->requests.orders);
    replica_close(kube->replica);
    object_cache_destroy(kube->object_cache);
    inbox_close(kube->inbox);
    alarm_destroy(kube->watchdog);
    uv_close((uv_handle_t *)&kube->wake, on_closed);
}

static const struct cluster_methods KUBE_METHODS = {
    .now_ms = kube_now_ms,
    .poll = kube_poll,
    .send = kube_send,
    .report_health = kube_report_health,
    .resync = kube_resync,
    .close = kube_close,
    .wall_ms = kube_wall_ms,
    .server_ms = kube_server_ms,
};

struct kube *kube_open(uv_loop_t *loop, const struct replica_options *options)
{
    struct kube *kube = NEW(struct kube);

    kube->cluster.methods = &KUBE_METHODS;
    kube->loop = loop;
    kube->stall_ms = STALL_DURATIONS * MAXIMUM(options->lease.duration_ms, SECOND_MS);
    kube->stall_ms = MINIMUM(kube->stall_ms, LONGEST_STALL_MS);
    kube->epoch_ms = clock_wall_ms() - clock_steady_ms();
    ASSERT(!uv_mutex_init(&kube->lock) && !uv_async_init(loop, &kube->wake, on_wake));
    kube->wake.data = kube;
    kube->watchdog = alarm_create(loop, on_watchdog, kube);
    kube->inbox = inbox_open(loop, INBOX_LIMIT_BYTES, on_room, kube);
    kube->object_cache = object_cache_create(options->settings);
    kube->replica = replica_open(loop, options, kube->inbox, kube->object_cache);
    return kube;
}

void kube_start(struct kube *kube)
{
    /* A peer that hangs up is an error of one request, not the end of the process. */
    signal(SIGPIPE, SIG_IGN);
    ASSERT(!uv_thread_create(&kube->thread, run_loop, kube));
    kube->started = true;
}

struct cluster *kube_cluster(struct kube *kube)
{
    return &kube->cluster;
}

bool kube_full_form(struct kube *kube, enum kind kind, const char *uid, struct arena *arena,
                    struct doc *form)
{
    return object_cache_form(kube->object_cache, kind, uid, arena, form);
}
