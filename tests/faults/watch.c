/* watch.c - a replica's view of the cluster: each kind arrives in order, but at its own pace. */
#include <string.h>

#include "tests/faults/run.h"

static struct simulated_replica *replica_of(struct cluster *cluster)
{
    return (struct simulated_replica *)cluster;
}

void watch_post(struct simulated_replica *replica, enum kind kind, int64_t delay_ms,
                const struct cluster_event *event)
{
    struct arena *arena = &replica->run->arena;
    struct queued_event queued = {replica->run->world->now_ms + delay_ms, *event};
    struct object_record *object = &queued.event.object;

    if (event->type == CLUSTER_OBJECT) {
        object->namespace = arena_copy_text(arena, object->namespace);
        object->name = arena_copy_text(arena, object->name);
        object->uid = arena_copy_text(arena, object->uid);
        object->version = arena_copy_text(arena, object->version);
        object->kept.data = arena_copy(arena, object->kept.data, object->kept.size);
        object->full = (struct bytes){0};
    }
    ARENA_PUSH(arena, &replica->queues[kind].events, queued);
}

static void push_listed(void *context, const struct cluster_event *event)
{
    struct simulated_replica *replica = context;
    enum kind kind = event->type == CLUSTER_OBJECT ? event->object.kind : event->listed;

    watch_post(replica, kind, run_delay_ms(replica->run, WATCH_DELAY_LIMIT_MS), event);
}

/* What was on its way is lost, which may be the rest of an earlier list. */
void watch_relist(struct simulated_replica *replica, enum kind kind)
{
    struct event_queue *queue = &replica->queues[kind];
    struct event_queue old = *queue;

    *queue = (struct event_queue){.listed = old.listed};
    server_list(replica->run->world, kind, push_listed, replica);
    for (uint32_t i = old.delivered; i < old.events.count; i++)
        if (old.events.items[i].event.type == CLUSTER_OUTCOME)
            watch_post(replica, kind, 0, &old.events.items[i].event);
}

void watch_resync(struct simulated_replica *replica)
{
    replica->synced_sent = false;
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++) {
        replica->queues[kind].listed = false;
        watch_relist(replica, kind);
    }
}

void watch_connect(struct simulated_replica *replica)
{
    memset(replica->queues, 0, sizeof(replica->queues));
    watch_post(replica, KIND_UNKNOWN, 0,
               &(struct cluster_event){CLUSTER_READY, .ready = {"cluster", replica->name, 34}});
    watch_resync(replica);
}

static void push_to_all(void *context, const struct cluster_event *event)
{
    struct run *run = context;

    for (int i = 0; i < run->replica_count; i++)
        if (run->replicas[i].loop)
            push_listed(&run->replicas[i], event);
}

void watch_broadcast(struct run *run)
{
    server_watch(run->world, push_to_all, run);
}

static void deliver_watch(struct event_queue *queue, int64_t now_ms, cluster_sink *sink,
                          void *context)
{
    for (; queue->delivered < queue->events.count; queue->delivered++) {
        const struct queued_event *next = &queue->events.items[queue->delivered];

        if (next->due_ms > now_ms)
            return;
        queue->listed |= next->event.type == CLUSTER_LIST_END;
        sink(context, &next->event);
    }
}

/* Replies overtake each other. */
static void deliver_posts(struct event_queue *queue, int64_t now_ms, cluster_sink *sink,
                          void *context)
{
    uint32_t kept = 0;

    ARRAY_EACH (queued, &queue->events) {
        if (queued->due_ms <= now_ms)
            sink(context, &queued->event);
        else
            queue->events.items[kept++] = *queued;
    }
    queue->events.count = kept;
}

static void replica_poll(struct cluster *cluster, int64_t until_ms, cluster_sink *sink,
                         void *context)
{
    struct simulated_replica *replica = replica_of(cluster);
    int64_t now_ms = replica->run->world->now_ms;
    uint64_t first = run_below(replica->run, KIND_COUNT - 1);
    bool listed = true;

    (void)until_ms;
    deliver_posts(&replica->queues[KIND_UNKNOWN], now_ms, sink, context);
    for (uint64_t i = 0; i < KIND_COUNT - 1; i++) {
        struct event_queue *queue = &replica->queues[1 + (first + i) % (KIND_COUNT - 1)];

        deliver_watch(queue, now_ms, sink, context);
        listed = listed && queue->listed;
    }
    if (listed && !replica->synced_sent)
        sink(context, &(struct cluster_event){.type = CLUSTER_SYNCED});
    replica->synced_sent = listed;
}

static int64_t replica_now_ms(struct cluster *cluster)
{
    return replica_of(cluster)->run->world->now_ms;
}

static void replica_send(struct cluster *cluster, struct write *write)
{
    requests_add(replica_of(cluster), write);
}

static void replica_report_health(struct cluster *cluster, const char *trouble)
{
    struct simulated_replica *replica = replica_of(cluster);

    replica->troubled = trouble;
    if (trouble)
        run_depose(replica);
}

static void replica_resync(struct cluster *cluster)
{
    watch_resync(replica_of(cluster));
}

const struct cluster_methods REPLICA_METHODS = {
    .now_ms = replica_now_ms,
    .poll = replica_poll,
    .send = replica_send,
    .report_health = replica_report_health,
    .resync = replica_resync,
};
