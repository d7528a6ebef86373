#include "watchers/sim/sim.h"

#include "conf/file.h"
#include "core/base/timestamp.h"
#include "watchers/sim/controllers.h"
#include "watchers/sim/fields.h"
#include "watchers/sim/server.h"
#include "watchers/sim/stand_in.h"
#include "watchers/sim/timeline.h"
#include "watchers/sim/unplayed.h"
#include "watchers/system/log.h"

#define DEFAULT_START_MS INT64_C(1767225600000) /* 2026-01-01T00:00:00Z */
#define KUBERNETES_MINOR_VERSION 34

struct sim {
    struct cluster cluster; /* First, so that each is found from the other. */
    struct sim_options options;
    struct world world;
    struct timeline timeline;
    int64_t start_ms;
    bool greeted;
    bool listed;
    struct closure_list outcomes; /* Not yet delivered. */
    struct arena scratch;
};

static struct sim *sim_of(struct cluster *cluster)
{
    return (struct sim *)cluster;
}

static bool apply_documents(struct sim *sim, cluster_sink *sink, void *context, struct error *error)
{
    for (bool reached_conf = true; reached_conf;) {
        if (!timeline_apply(&sim->timeline, &sim->world, sim->start_ms, &reached_conf, error))
            return false;
        if (reached_conf && sink && !sim->options.ignore_config_maps)
            sink(context,
                 &(struct cluster_event){.type = CLUSTER_CONF, .conf = sim->timeline.conf->record});
    }
    return true;
}

static bool run_controllers(struct sim *sim, struct error *error)
{
    controllers_run(&sim->world);
    if (sim->world.failure.kind == ERROR_NONE)
        return true;
    *error = sim->world.failure;
    return false;
}

bool sim_advance(struct sim *sim, int64_t time_ms, cluster_sink *sink, void *context,
                 struct error *error)
{
    sim->world.now_ms = time_ms;
    controllers_fire_timers(&sim->world);
    return apply_documents(sim, sink, context, error) && run_controllers(sim, error);
}

static void imply_queue(struct sim *sim, const char *name, bool reclaimable)
{
    struct doc queue = object_named(&sim->scratch, "", name);

    field_set(&sim->scratch, &queue, "spec.reclaimable", doc_of_boolean(reclaimable));
    if (!world_find(&sim->world, KIND_QUEUE, "", name))
        server_create(&sim->world, &sim->scratch, KIND_QUEUE, &queue);
}

bool sim_start(struct sim *sim, struct error *error)
{
    sim->start_ms = sim->options.start_ms != TIME_NEVER ? sim->options.start_ms
                    : sim->timeline.has_creation_time   ? sim->timeline.newest_creation_ms
                                                        : DEFAULT_START_MS;
    if (sim->start_ms < 0 ||
        !time_is_sane(sim->start_ms + MINIMUM(sim->options.until_ms, TIME_NEVER / 2)))
        return error_set(error, ERROR_INPUT,
                         "a run from %s would not stay within the years 1970 to 9999; give "
                         "another --start",
                         time_format(sim->start_ms).text);
    sim->world.now_ms = sim->start_ms;
    if (!apply_documents(sim, NULL, NULL, error))
        return false;
    imply_queue(sim, "root", false);
    imply_queue(sim, "default", true);
    imply_queue(sim, sim->options.settings.default_queue, true);
    return run_controllers(sim, error);
}

/* The cluster's methods. */

static int64_t sim_now_ms(struct cluster *cluster)
{
    return sim_of(cluster)->world.now_ms;
}

struct audience {
    const struct sim *sim;
    cluster_sink *sink;
    void *context;
};

static void forward(void *context, const struct cluster_event *event)
{
    const struct audience *audience = context;
    struct cluster_event copy = *event;

    if (copy.type == CLUSTER_OBJECT && !audience->sim->options.full_objects)
        copy.object.full = (struct bytes){0};
    audience->sink(audience->context, &copy);
}

static void greet(struct sim *sim, struct audience *audience)
{
    forward(audience, &(struct cluster_event){
                          .type = CLUSTER_READY,
                          .ready = {"embedded", "simulate", KUBERNETES_MINOR_VERSION},
                      });
    forward(audience, &(struct cluster_event){.type = CLUSTER_LEADER,
                                              .leader = {true, .holder = "simulate"}});
    sim->greeted = true;
}

static void list_everything(struct sim *sim, struct audience *audience)
{
    server_watch(&sim->world, NULL, NULL);
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
        server_list(&sim->world, kind, forward, audience);
    forward(audience, &(struct cluster_event){.type = CLUSTER_SYNCED});
    sim->listed = true;
}

static void deliver_changes(struct sim *sim, struct audience *audience)
{
    server_watch(&sim->world, forward, audience);
    ARRAY_EACH (closure, &sim->outcomes)
        forward(audience, &(struct cluster_event){.type = CLUSTER_OUTCOME, .outcome = *closure});
    sim->outcomes.count = 0;
}

/* The offset of the next tick in which something happens; TIME_NEVER if there is none. */
static int64_t next_tick_ms(struct sim *sim, int64_t wanted_ms)
{
    struct world *world = &sim->world;
    int64_t period_ms = sim->options.settings.period_ms;
    int64_t timer_ms = timer_next_ms(world);
    int64_t offset_ms = timeline_next_ms(&sim->timeline);

    wanted_ms = MINIMUM(wanted_ms, timer_ms);
    if (world->unwatched.count || sim->outcomes.count)
        wanted_ms = world->now_ms;
    if (wanted_ms != TIME_NEVER)
        offset_ms = MINIMUM(offset_ms, MAXIMUM(wanted_ms, world->now_ms) - sim->start_ms);
    if (offset_ms == TIME_NEVER)
        return TIME_NEVER;
    offset_ms = MAXIMUM(offset_ms, world->now_ms - sim->start_ms + 1);
    return (offset_ms + period_ms - 1) / period_ms * period_ms;
}

static void sim_poll(struct cluster *cluster, int64_t until_ms, cluster_sink *sink, void *context)
{
    struct sim *sim = sim_of(cluster);
    const struct sim_options *options = &sim->options;
    struct audience audience = {sim, sink, context};
    struct cluster_event stop = {.type = CLUSTER_STOP, .stop = {ERROR_NONE, ""}};

    if (!sim->greeted)
        greet(sim, &audience);
    if (!sim->listed) {
        list_everything(sim, &audience);
        return;
    }

    int64_t offset_ms = next_tick_ms(sim, until_ms);
    bool goes_on = sim->world.failure.kind == ERROR_NONE && offset_ms <= options->until_ms;

    if (sim->world.failure.kind != ERROR_NONE)
        stop.stop = sim->world.failure;
    else if (goes_on)
        goes_on = sim_advance(sim, sim->start_ms + offset_ms, sink, context, &stop.stop);
    else if (offset_ms != TIME_NEVER || !options->stop_when_idle)
        sim->world.now_ms =
            sim->start_ms + options->until_ms - options->until_ms % options->settings.period_ms;
    /* Even after the last tick, so that its decisions get their outcomes. */
    deliver_changes(sim, &audience);
    if (!goes_on)
        sink(context, &stop);
}

static void sim_send(struct cluster *cluster, struct write *write)
{
    struct sim *sim = sim_of(cluster);
    struct reply reply = server_write(&sim->world, &sim->scratch, write);

    if (write->notice.reason && (reply.type == REPLY_CHANGED || write->type == WRITE_EVENT))
        log_debug("Event on %s %s: %s: %s", kind_info(write->kind)->name, write->name,
                  write->notice.reason, write->notice.message);
    if (write->intent.cycle && reply.type != REPLY_CHANGED)
        ARRAY_PUSH(&sim->outcomes,
                   (struct closure){write->intent, 1,
                                    reply.type == REPLY_REFUSED ? OUTCOME_FAILED : OUTCOME_APPLIED,
                                    reply.refusal ? reply.refusal : ""});
    else if (write->prepares.cycle && reply.type == REPLY_REFUSED)
        ARRAY_PUSH(&sim->outcomes,
                   (struct closure){write->prepares, 1, OUTCOME_FAILED, reply.refusal});
    arena_reset(&sim->scratch);
    write_destroy(write);
}

/* Nobody is there to make room on a full disk, so trouble ends the run. */
static void sim_report_health(struct cluster *cluster, const char *trouble)
{
    if (trouble)
        error_format(&sim_of(cluster)->world.failure, ERROR_IO, "%s", trouble);
}

static void sim_resync(struct cluster *cluster)
{
    sim_of(cluster)->listed = false;
}

static void sim_close(struct cluster *cluster)
{
    sim_destroy(sim_of(cluster));
}

struct sim *sim_create(const struct sim_options *options)
{
    static const struct cluster_methods methods = {
        .now_ms = sim_now_ms,
        .poll = sim_poll,
        .send = sim_send,
        .report_health = sim_report_health,
        .resync = sim_resync,
        .close = sim_close,
    };
    struct sim *sim = NEW(struct sim);

    sim->cluster.methods = &methods;
    sim->options = *options;
    sim->world.scheduler_names = options->settings.scheduler_names;
    return sim;
}

void sim_destroy(struct sim *sim)
{
    stand_ins_deinit(&sim->world);
    world_deinit(&sim->world);
    timeline_deinit(&sim->timeline);
    ARRAY_DEINIT(&sim->outcomes);
    arena_deinit(&sim->scratch);
    free(sim);
}

bool sim_read(struct sim *sim, const char *path, struct error *error)
{
    struct timeline *timeline = &sim->timeline;
    int64_t before = timeline->entries.count + timeline->skipped;

    if (!manifests_read(path, timeline_add, timeline, error))
        return false;
    if (timeline->entries.count + timeline->skipped == before)
        log_warning("%s holds no objects", file_label(path));
    return true;
}

bool sim_parse(struct sim *sim, const char *name, struct bytes text, struct error *error)
{
    return manifests_parse(name, text, timeline_add, &sim->timeline, error);
}

bool sim_add(struct sim *sim, const struct manifest *manifest, struct error *error)
{
    return timeline_add(&sim->timeline, manifest, error);
}

struct doc sim_unplayed(const struct sim *sim, struct arena *arena)
{
    struct doc rows = doc_count(&sim->timeline.unplayed) ? doc_copy(arena, &sim->timeline.unplayed)
                                                         : DOC_EMPTY_LIST;

    unplayed_note_jobs(arena, &rows, &sim->world);
    return rows;
}

struct cluster *sim_cluster(struct sim *sim)
{
    return &sim->cluster;
}

const struct scheduler_conf *sim_conf(const struct sim *sim)
{
    return sim->timeline.conf;
}

int64_t sim_start_ms(const struct sim *sim)
{
    return sim->start_ms;
}

int64_t sim_documents_left(const struct sim *sim)
{
    return sim->timeline.entries.count - sim->timeline.applied;
}

struct world *sim_world(struct sim *sim)
{
    return &sim->world;
}
