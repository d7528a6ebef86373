/* run.c - `tephra run`: schedules a real cluster. The main thread owns the core and the journal;
 * the cluster's thread runs the libuv loop, and with it everything set up here but the journal. */
#include <signal.h>

#include "core/base/table.h"
#include "core/base/timestamp.h"
#include "tools/cli/command.h"
#include "tools/cli/scheduler_flags.h"
#include "tools/scheduler/loop/loop.h"
#include "tools/scheduler/metrics/metrics.h"
#include "watchers/conf/conf_watch.h"
#include "watchers/extender/extender.h"
#include "watchers/kube/kube.h"

#define CONNECT_PATIENCE_MS (10 * SECOND_MS)
#define LINGER_MS 50

/* vc-scheduler dumps its cache on the last two, so they must not end the process. */
static const int SIGNALS[] = {SIGTERM, SIGINT, SIGUSR1, SIGUSR2};

struct scheduler_run {
    const struct scheduler_options *options;
    struct kubeconfig connection;
    struct scheduler_conf conf;
    struct metrics *metrics;
    uv_loop_t events;
    uv_signal_t signals[COUNT_OF(SIGNALS)];
    struct kube *kube;
    struct conf_watch *conf_watch;
    struct http_extender *extenders;
    struct http_server *server;
};

/* On the cluster's thread. */

static void on_signal(uv_signal_t *handle, int number)
{
    struct scheduler_run *run = handle->data;

    if (number == SIGUSR1 || number == SIGUSR2) {
        log_info("there is no cache to dump: `tephra state` prints what the scheduler sees");
        return;
    }
    log_info("stopping on %s; another one ends the process at once",
             number == SIGTERM ? "SIGTERM" : "SIGINT");
    uv_signal_stop(handle);
    kube_post(run->kube, &(struct cluster_event){.type = CLUSTER_STOP});
}

static void follow_metrics_source(struct scheduler_run *run, const struct scheduler_conf *conf)
{
    if (scheduler_conf_accepted(conf))
        kube_set_metrics_source(run->kube, &conf->unredacted.items[0]);
}

static void on_conf(void *context, const struct scheduler_conf *conf)
{
    struct scheduler_run *run = context;

    http_extender_learn(run->extenders, conf);
    kube_post(run->kube, &(struct cluster_event){.type = CLUSTER_CONF, .conf = conf->record});
    follow_metrics_source(run, conf);
}

static bool on_probe(void *context, enum http_probe probe, struct buffer *reason)
{
    struct scheduler_run *run = context;

    return probe == HTTP_PROBE_HEALTH ? kube_is_healthy(run->kube, reason)
                                      : kube_is_ready(run->kube, reason);
}

static void on_request(void *context, const char *verb, const char *resource, int code,
                       int64_t duration_us)
{
    metrics_observe_request(context, verb, resource, code, duration_us);
}

/* On the main thread. */

static void adapt_settings(void *context, int64_t minor_version, struct settings *settings)
{
    const struct scheduler_run *run = context;

    *settings = scheduler_settings(run->options, minor_version);
}

/* A conf that is rejected, or cannot be read, is the loop's to replace with the last good one. */
static void read_conf(struct scheduler_run *run)
{
    const char *path = run->options->conf.path;
    struct error unreadable;

    if (!path)
        scheduler_conf_built_in(&run->conf);
    else if (scheduler_conf_read(&run->conf, path, run->options->conf.policies, &unreadable))
        conf_log_ignored(&run->conf);
}

static bool find_full_form(void *kube, const struct object *object, struct arena *arena,
                           struct doc *form)
{
    return kube_full_form(kube, object->kind, object->uid, arena, form);
}

/* No cycle runs while the journal is in trouble, so there is none to report. */
static void give_sign_of_life(void *kube)
{
    struct cluster *cluster = kube_cluster(kube);

    cluster->methods->report_health(cluster, NULL);
}

static void open_extenders(struct scheduler_run *run)
{
    run->extenders = http_extender_create(&(struct extender_host){
        run->kube, .full_form = find_full_form, .sign_of_life = give_sign_of_life});
    http_extender_learn(run->extenders, &run->conf);
    kube_cluster(run->kube)->extender_client = http_extender_client(run->extenders);
}

static void open_watchers(struct scheduler_run *run)
{
    const struct scheduler_options *options = run->options;
    struct replica_options replica = {
        .connection = &run->connection,
        .version = TEPHRA_VERSION,
        .settings = &options->settings,
        .conf = &run->conf.record,
        .full_objects = options->journal.objects == JOURNAL_OBJECTS_FULL,
        .connect_patience_ms = CONNECT_PATIENCE_MS,
        .requests_per_second = options->api.qps,
        .burst = MAXIMUM(options->api.burst, 1),
        .elect = options->election.enabled,
        .lease = {options->election.namespace, options->election.name,
                  options->election.lease_duration_ms, options->election.renew_deadline_ms,
                  options->election.retry_period_ms},
        .meter = run->metrics ? on_request : NULL,
        .meter_context = run->metrics,
    };

    ASSERT(!uv_loop_init(&run->events));
    run->kube = kube_open(&run->events, &replica);
    follow_metrics_source(run, &run->conf);
    open_extenders(run);
    run->conf_watch = conf_watch_open(&run->events, options->conf.path, options->conf.policies,
                                      &run->conf, on_conf, run);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        uv_signal_init(&run->events, &run->signals[i]);
        run->signals[i].data = run;
        uv_signal_start(&run->signals[i], on_signal, SIGNALS[i]);
    }
}

static void close_watchers(struct scheduler_run *run)
{
    struct cluster *cluster = kube_cluster(run->kube);

    cluster->methods->close(cluster);
    http_server_close(run->server);
    conf_watch_close(run->conf_watch);
    http_extender_destroy(run->extenders);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        uv_close((uv_handle_t *)&run->signals[i], NULL);
    uv_run(&run->events, UV_RUN_DEFAULT);
    uv_loop_close(&run->events);
}

static bool schedule(struct scheduler_run *run, const char *journal, struct error *error)
{
    const struct scheduler_options *options = run->options;
    struct loop_options loop_options = {
        .journal_directory = journal,
        .set_aside_on_damage = options->journal.on_damage == ON_DAMAGE_SET_ASIDE,
        .retain_ms = options->journal.retain_ms,
        .max_size_bytes = options->journal.max_size_bytes,
        .archive_directory = options->journal.archive,
        .version = TEPHRA_VERSION,
        .settings = options->settings,
        .adapt_settings = adapt_settings,
        .conf = &run->conf.record,
        .fixed_period = options->fixed_period,
        .stop_grace_ms = options->settings.late_write_ms,
        .linger_ms = LINGER_MS,
        .metrics = run->metrics,
        .context = run,
    };

    log_info("tephra %s %s %s (%s), with the journal in %s", TEPHRA_VERSION,
             options->settings.dry_run ? "shadows" : "schedules", run->connection.server,
             run->connection.source, journal);
    /* The connection is made, and health is served, while the journal is being read. */
    kube_start(run->kube);

    struct loop *loop = loop_open(kube_cluster(run->kube), &loop_options, error);

    if (!loop)
        return false;

    bool finished = loop_run(loop, error);

    loop_close(loop);
    return finished;
}

/* Tables will hold names that strangers choose. */
static void choose_hash_secret(void)
{
    uint64_t secret = 0;

    if (!uv_random(NULL, NULL, &secret, sizeof(secret), 0, NULL))
        hash_set_secret(secret);
}

static bool run_run(struct invocation *call, struct error *error)
{
    const struct scheduler_options *options = call->scheduler;
    struct kubeconfig_request request = {
        .path = options->api.kubeconfig,
        .context = options->api.context,
        .master = options->api.master,
    };
    struct scheduler_run run = {.options = options};

    choose_hash_secret();

    bool finished = kubeconfig_load(&run.connection, &request, error);

    if (finished) {
        log_never_block();
        read_conf(&run);
        run.metrics = options->http.metrics ? metrics_create() : NULL;
        open_watchers(&run);
        finished = http_server_open(&run.events, &options->http, run.metrics, on_probe, &run,
                                    &run.server, error) &&
                   schedule(&run, call->journal, error);
        close_watchers(&run);
        metrics_destroy(run.metrics);
        scheduler_conf_deinit(&run.conf);
    }
    kubeconfig_deinit(&run.connection);
    return finished;
}

const struct command run_command = {
    .name = "run",
    .summary = "Schedule a real cluster",
    .description =
        "Takes vc-scheduler's place, and its flags. Every event and decision goes into the journal "
        "before anything acts on it. With flags and no command, this is what tephra does.\n"
        "It connects by --kubeconfig or --master, else as the pod's service account, else by "
        "$KUBECONFIG or ~/.kube/config. SIGHUP reads the conf again. SIGTERM lets open writes end, "
        "releases the Lease and exits with 0.",
    .examples = {{"Watch what it would do, writing nothing",
                  "tephra run --journal shadow --dry-run"},
                 {"Schedule, in place of a vc-scheduler that has been stopped",
                  "tephra run --journal /var/lib/tephra --scheduler-conf volcano-scheduler.conf"}},
    .journal = JOURNAL_FLAG_REQUIRED,
    .scheduler = SCHEDULER_FLAGS_LIVE,
    .lasts = true,
    .run = run_run,
};
