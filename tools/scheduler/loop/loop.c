#include "tools/scheduler/loop/loop.h"

#include <inttypes.h>

#include "conf/scheduler_conf.h"
#include "core/base/timestamp.h"
#include "core/extender_client.h"
#include "tools/scheduler/loop/intake.h"
#include "tools/scheduler/loop/outbox.h"
#include "tools/scheduler/loop/pace.h"
#include "tools/scheduler/loop/record_clock.h"
#include "tools/scheduler/metrics/metrics.h"
#include "watchers/system/clock.h"
#include "watchers/system/log.h"

#define HEARTBEAT_MS SECOND_MS
#define TROUBLE_RETRY_MS SECOND_MS

struct loop {
    struct cluster *cluster;
    struct loop_options options;
    struct durable_core durable;
    struct intake intake;
    struct pace pace;
    struct buffer verdict;
    struct arena scratch;
    struct outbox outbox;
    struct record_clock clock;
    bool clock_is_stale; /* A poll may have slept since it was last read. */
    bool clock_stepped;  /* Since the last cycle, whose deadline is therefore void. */

    /* What a term begins with, as packed records: a term may have to begin again. */
    struct buffer start;
    struct buffer conf;
    struct buffer rejected_conf; /* If that is the latest. */
    struct buffer leader;

    struct error trouble; /* Why the journal cannot be written; else ERROR_NONE. */
    int64_t trouble_since_ms;
    int64_t retry_ms;
    struct error failure; /* What ends the loop; else ERROR_NONE. */
    struct error stop;    /* The cluster's reason for stopping. */
    int64_t stop_by_ms;   /* TIME_NEVER until it asks to. */
    bool finished;
};

static bool is_set(const struct error *error)
{
    return error->kind != ERROR_NONE;
}

static bool is_recording(const struct loop *loop)
{
    return loop->start.size && !is_set(&loop->trouble) && !is_set(&loop->failure);
}

/* Time. */

static int64_t read_clock(struct loop *loop)
{
    loop->clock_is_stale = false;
    return loop->durable.now_ms = record_clock_now_ms(&loop->clock, loop->cluster);
}

static void record_clock_gap(struct loop *loop, int64_t by_ms, const char *effect)
{
    int64_t rounded_ms = time_whole_seconds(imaxabs(by_ms) + SECOND_MS / 2);
    const char *reason =
        arena_printf(&loop->scratch, "the wall clock jumped %s %s: %s",
                     duration_format(rounded_ms).text, by_ms > 0 ? "ahead" : "back", effect);

    log_warning("%s", reason);
    durable_core_record(&loop->durable, &(struct record){RECORD_GAP, .gap = {reason}});
}

/* What was due in a second is still due in a second. */
static void move_deadlines(struct loop *loop, int64_t step_ms)
{
    int64_t *times[] = {&loop->pace.next_allowed_ms,   &loop->outbox.reports_allowed_ms,
                        &loop->outbox.linger_until_ms, &loop->durable.commit_due_ms,
                        &loop->durable.prune_due_ms,   &loop->stop_by_ms};

    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (*times[i] != TIME_NEVER)
            *times[i] += step_ms;
    loop->clock_stepped = true;
}

static void watch_wall_clock(struct loop *loop)
{
    int64_t jump_ms = record_clock_compare(&loop->clock, loop->cluster);

    if (jump_ms && loop->clock.skew_ms)
        record_clock_gap(loop, jump_ms,
                         "records keep the former time unless that lasts for a minute, and the "
                         "API server agrees");
    else if (jump_ms)
        log_info("the wall clock agrees with the journal again");
    /* The core times open intents by their records, and must not see a step between them. */
    if (core_status(loop->durable.core).open_intents || loop->intake.doubt != DOUBT_NONE)
        return;

    int64_t step_ms = record_clock_follow(&loop->clock, loop->cluster);
    if (!step_ms)
        return;
    move_deadlines(loop, step_ms);
    read_clock(loop);
    record_clock_gap(loop, step_ms, "that has lasted, so records follow it from here");
}

/* Terms. */

static void remember(struct buffer *memory, const struct record *record)
{
    buffer_clear(memory);
    record_pack(memory, record);
}

static void remember_conf(struct loop *loop, const struct config_record *conf)
{
    bool rejected = conf->rejection && *conf->rejection;

    buffer_clear(&loop->rejected_conf);
    remember(rejected ? &loop->rejected_conf : &loop->conf,
             &(struct record){RECORD_CONFIG, .config = *conf});
}

static void record_remembered(struct loop *loop, const struct buffer *memory)
{
    const struct config_record *in_force = core_status(loop->durable.core).config;
    struct record record;

    if (!memory->size ||
        !record_unpack(&loop->scratch, buffer_bytes(memory), &record, &loop->failure))
        return;
    if (record.type != RECORD_CONFIG ||
        !scheduler_conf_same(&(struct scheduler_conf){.record = record.config}, in_force))
        durable_core_record(&loop->durable, &record);
}

static void record_confs(struct loop *loop)
{
    record_remembered(loop, &loop->conf);
    record_remembered(loop, &loop->rejected_conf);
}

static void begin_term(struct loop *loop)
{
    intake_reset(&loop->intake);
    record_remembered(loop, &loop->start);
    record_confs(loop);
    record_remembered(loop, &loop->leader);
}

static bool adopt_journal(struct loop *loop, struct error *error)
{
    struct record start;

    return record_unpack(&loop->scratch, buffer_bytes(&loop->start), &start, error) &&
           durable_core_adopt(&loop->durable, start.start.cluster, error);
}

static void take_ready(struct loop *loop, const struct cluster_event *event)
{
    const struct loop_options *options = &loop->options;
    struct record start = {
        RECORD_START,
        .start = {options->version, event->ready.identity, event->ready.cluster, RULES_REVISION,
                  options->settings},
    };
    struct error error;

    if (record_clock_begin(&loop->clock, loop->cluster)) {
        log_warning(
            "this machine's clock is far from the API server's, whose time the records take");
        read_clock(loop);
    }
    if (options->adapt_settings)
        options->adapt_settings(options->context, event->ready.minor_version,
                                &start.start.settings);
    remember(&loop->start, &start);
    if (adopt_journal(loop, &error))
        begin_term(loop);
    else
        loop->failure = error;
}

static void take_leader(struct loop *loop, const struct leader_record *leader)
{
    struct record again = {RECORD_LEADER, .leader = *leader};

    again.leader.predecessor = ""; /* A term that has to begin again follows itself. */
    remember(&loop->leader, &again);
    if (!is_recording(loop))
        return;
    if (leader->leading)
        intake_reset(&loop->intake);
    durable_core_record(&loop->durable, &(struct record){RECORD_LEADER, .leader = *leader});
}

static void take_event(void *context, const struct cluster_event *event)
{
    struct loop *loop = context;

    if (loop->clock_is_stale)
        read_clock(loop);
    switch (event->type) {
    case CLUSTER_READY:
        take_ready(loop, event);
        break;
    case CLUSTER_LEADER:
        take_leader(loop, &event->leader);
        break;
    case CLUSTER_CONF:
        remember_conf(loop, &event->conf);
        if (is_recording(loop))
            record_confs(loop);
        break;
    case CLUSTER_STOP:
        if (!is_set(&loop->stop))
            loop->stop = event->stop;
        loop->stop_by_ms =
            MINIMUM(loop->stop_by_ms, loop->durable.now_ms + loop->options.stop_grace_ms);
        break;
    default:
        if (is_recording(loop))
            intake_take(&loop->intake, &loop->durable, event);
    }
}

/* A journal that cannot be written. */

static void report_health(struct loop *loop)
{
    bool troubled = is_set(&loop->trouble);

    loop->cluster->methods->report_health(loop->cluster, troubled ? loop->trouble.message : NULL);
    metrics_observe_turn(loop->options.metrics, loop->durable.core, troubled);
}

static void meet_fault(struct loop *loop, const struct error *error)
{
    bool passes = error->kind == ERROR_FULL || error->kind == ERROR_IO ||
                  (error->kind == ERROR_CORRUPT && loop->options.set_aside_on_damage);

    if (!passes || is_set(&loop->durable.fault)) {
        loop->failure = *error;
        return;
    }
    if (!is_set(&loop->trouble)) {
        log_error("nothing is decided until the journal can be written: %s", error->message);
        loop->trouble_since_ms = loop->durable.now_ms;
    }
    loop->trouble = *error;
    loop->retry_ms = loop->durable.now_ms + TROUBLE_RETRY_MS;
}

static bool commit(struct loop *loop)
{
    struct error error;

    if (durable_core_commit(&loop->durable, &error))
        return true;
    meet_fault(loop, &error);
    return false;
}

static void inspect(struct loop *loop)
{
    struct error error;

    if (!durable_core_inspect(&loop->durable, &error))
        meet_fault(loop, &error);
}

static void prune(struct loop *loop)
{
    struct error error;

    if (durable_core_prune_if_due(&loop->durable, &error))
        return;
    if (error.kind == ERROR_CORRUPT && loop->options.set_aside_on_damage)
        meet_fault(loop, &error);
    else
        log_error("%s", error.message);
}

static bool regain_journal(struct loop *loop)
{
    if (loop->trouble.kind == ERROR_CORRUPT) {
        struct error error;
        bool replaced = durable_core_set_aside(&loop->durable, &loop->trouble, &error) &&
                        adopt_journal(loop, &error);

        if (!replaced)
            loop->failure = error;
        return replaced;
    }
    prune(loop);
    if (!commit(loop))
        return false;

    const char *reason =
        arena_printf(&loop->scratch, "events since %s were not recorded: %s",
                     time_format(loop->trouble_since_ms).text, loop->trouble.message);
    durable_core_record(&loop->durable, &(struct record){RECORD_GAP, .gap = {reason}});
    return true;
}

/* Events were dropped and writes never sent, so it goes on as a new process would. */
static void try_recovery(struct loop *loop)
{
    if (!regain_journal(loop))
        return;
    log_info("the journal can be written again");
    loop->trouble.kind = ERROR_NONE;
    begin_term(loop);
    report_health(loop);
    loop->cluster->methods->resync(loop->cluster);
}

/* Deciding and acting. */

static void settle(struct loop *loop, bool abandon)
{
    int64_t time_ms = MINIMUM(loop->durable.now_ms, intake_settle_limit_ms(&loop->intake));
    struct record outcome;

    if (core_settle(loop->durable.core, time_ms, abandon, &loop->scratch, &outcome))
        durable_core_record(&loop->durable, &outcome);
}

static int64_t settle_due_ms(const struct loop *loop)
{
    int64_t due_ms = core_settle_due_ms(loop->durable.core);

    return due_ms <= intake_settle_limit_ms(&loop->intake) ? due_ms : TIME_NEVER;
}

static bool may_act(const struct loop *loop)
{
    struct core_status status = core_status(loop->durable.core);

    return status.leading && status.synced && !intake_is_listing(&loop->intake);
}

static int64_t cycle_due_ms(const struct loop *loop)
{
    int64_t due_ms = core_cycle_due_ms(loop->durable.core);

    if (loop->clock_stepped && due_ms != TIME_NEVER)
        due_ms = 0;
    if (!may_act(loop) || loop->stop_by_ms != TIME_NEVER)
        return TIME_NEVER;
    return MAXIMUM(due_ms, loop->pace.next_allowed_ms);
}

static enum licence licence_of(const struct loop *loop)
{
    if (!may_act(loop))
        return LICENCE_NONE;
    return loop->stop_by_ms == TIME_NEVER ? LICENCE_ALL : LICENCE_INTENTS;
}

static void run_cycle(struct loop *loop)
{
    struct durable_core *durable = &loop->durable;
    struct cycle_request request = {
        .time_ms = durable->now_ms,
        .extender_client = loop->cluster->extender_client,
        .observer = metrics_observer(loop->options.metrics),
    };
    int64_t began_us = clock_steady_us();

    loop->clock_stepped = false;
    buffer_clear(&loop->verdict);
    core_decide(durable->core, &request, &loop->verdict);

    int64_t duration_us = clock_steady_us() - began_us;
    durable_core_record(durable,
                        &(struct record){RECORD_CYCLE, .cycle = {buffer_bytes(&loop->verdict),
                                                                 .duration_us = duration_us}});
    /* Extenders are written for Volcano's cadence. */
    loop->pace.fixed =
        loop->options.fixed_period || config_has_extender(core_status(durable->core).config);
    pace_charge(&loop->pace, request.time_ms, duration_us);
    durable->totals.cycles++;
    durable->totals.decide_us += duration_us;
    durable->totals.last_cycle_us = duration_us;
}

/* The only way out for a write. Taking them first spares a commit when there are none. */
static void commit_and_send(struct loop *loop)
{
    struct durable_core *durable = &loop->durable;

    outbox_collect(&loop->outbox, durable->core, &loop->options, licence_of(loop), durable->now_ms);
    if (loop->outbox.writes.count || durable->now_ms >= durable->commit_due_ms)
        outbox_empty(&loop->outbox,
                     durable_core_put_off_commit(durable) || commit(loop) ? loop->cluster : NULL);
}

static void work(struct loop *loop)
{
    watch_wall_clock(loop);
    if (intake_wants_lists(&loop->intake, &loop->durable))
        loop->cluster->methods->resync(loop->cluster);
    settle(loop, false);
    if (loop->durable.now_ms >= cycle_due_ms(loop)) {
        run_cycle(loop);
        settle(loop, false);
    }
    commit_and_send(loop);
    /* After the writes have left, so that no bind waits for upkeep. */
    if (is_recording(loop) && !intake_is_listing(&loop->intake) &&
        durable_core_checkpoint_if_due(&loop->durable))
        commit(loop);
    if (is_recording(loop))
        inspect(loop);
    if (is_recording(loop))
        prune(loop);
}

static void finish_if_due(struct loop *loop)
{
    struct core_status status = core_status(loop->durable.core);
    bool waits = is_recording(loop) && may_act(loop) && status.open_intents;

    if (loop->stop_by_ms == TIME_NEVER || (waits && loop->durable.now_ms < loop->stop_by_ms))
        return;
    if (is_recording(loop)) {
        /* Without the lead or whole lists, it cannot tell what became of an intent. */
        settle(loop, may_act(loop));
        durable_core_record(&loop->durable,
                            &(struct record){RECORD_LEADER, .leader = {false, .holder = ""}});
        commit(loop);
    }
    loop->finished = true;
    if (!is_set(&loop->failure))
        loop->failure = is_set(&loop->trouble) ? loop->trouble : loop->stop;
}

static int64_t wake_ms(const struct loop *loop)
{
    int64_t due[] = {
        loop->options.simulated ? TIME_NEVER : loop->durable.now_ms + HEARTBEAT_MS,
        loop->stop_by_ms,
        is_set(&loop->trouble) ? loop->retry_ms : loop->durable.commit_due_ms,
        is_recording(loop) ? settle_due_ms(loop) : TIME_NEVER,
        is_recording(loop) ? intake_due_ms(&loop->intake) : TIME_NEVER,
        is_recording(loop) ? cycle_due_ms(loop) : TIME_NEVER,
        is_recording(loop) ? outbox_due_ms(&loop->outbox, loop->durable.core, licence_of(loop))
                           : TIME_NEVER,
    };
    int64_t earliest_ms = TIME_NEVER;

    for (size_t i = 0; i < COUNT_OF(due); i++)
        earliest_ms = MINIMUM(earliest_ms, due[i]);
    return earliest_ms;
}

bool loop_turn(struct loop *loop, struct error *error)
{
    int64_t until_ms = wake_ms(loop);

    loop->clock_is_stale = true;
    loop->cluster->methods->poll(
        loop->cluster, until_ms == TIME_NEVER ? TIME_NEVER : until_ms - loop->clock.offset_ms,
        take_event, loop);

    int64_t now_ms = read_clock(loop);
    if (is_recording(loop))
        work(loop);
    else if (is_set(&loop->trouble) && now_ms >= loop->retry_ms)
        try_recovery(loop);
    if (is_set(&loop->durable.fault))
        loop->failure = loop->durable.fault;
    if (!is_set(&loop->failure)) {
        finish_if_due(loop);
        report_health(loop);
    }
    arena_reset(&loop->scratch);
    if (is_set(&loop->failure))
        *error = loop->failure;
    return !is_set(&loop->failure);
}

bool loop_run(struct loop *loop, struct error *error)
{
    while (!loop->finished)
        if (!loop_turn(loop, error))
            return false;
    return true;
}

bool loop_reload(struct loop *loop, struct error *error)
{
    return durable_core_commit(&loop->durable, error) &&
           durable_core_rebuild(&loop->durable, error);
}

static bool lack_conf(const struct config_record *conf, struct error *error)
{
    return error_set(error, ERROR_INPUT, "%s", conf ? conf->rejection : "there is no conf");
}

static bool prepare(struct loop *loop, struct error *error)
{
    const struct config_record *conf = loop->options.conf;
    bool valid = conf && !(conf->rejection && *conf->rejection);

    if (!valid &&
        (loop->options.journal_must_be_new || !journal_exists(loop->options.journal_directory)))
        return lack_conf(conf, error);
    if (!durable_core_open(&loop->durable, &loop->options, read_clock(loop), error))
        return false;

    const struct config_record *last_good = core_status(loop->durable.core).config;
    if (!valid && !last_good)
        return lack_conf(conf, error);
    if (!valid) {
        log_warning("there is no valid conf, so the last good one in the journal is used");
        remember_conf(loop, last_good);
    }
    if (conf)
        remember_conf(loop, conf);
    return true;
}

struct loop *loop_open(struct cluster *cluster, const struct loop_options *options,
                       struct error *error)
{
    struct loop *loop = NEW(struct loop);

    loop->cluster = cluster;
    loop->options = *options;
    loop->pace = (struct pace){options->settings.period_ms, .fixed = options->fixed_period};
    loop->stop_by_ms = loop->outbox.linger_until_ms = TIME_NEVER;
    if (prepare(loop, error))
        return loop;
    loop_close(loop);
    return NULL;
}

void loop_close_journal(struct loop *loop)
{
    durable_core_close_journal(&loop->durable);
}

void loop_close(struct loop *loop)
{
    durable_core_close(&loop->durable);
    intake_reset(&loop->intake);
    buffer_deinit(&loop->verdict);
    buffer_deinit(&loop->start);
    buffer_deinit(&loop->conf);
    buffer_deinit(&loop->rejected_conf);
    buffer_deinit(&loop->leader);
    arena_deinit(&loop->scratch);
    free(loop);
}

bool loop_finished(const struct loop *loop)
{
    return loop->finished;
}

struct loop_totals loop_totals(const struct loop *loop)
{
    return loop->durable.totals;
}

const struct core *loop_core(const struct loop *loop)
{
    return loop->durable.core;
}
