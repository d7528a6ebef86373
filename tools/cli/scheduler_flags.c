#include "tools/cli/scheduler_flags.h"

#include <time.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/cli/feature_gates.h"

#define OPTIONS struct scheduler_options
/* The chart passes -v=3 to every installation. */
#define DEBUG_VERBOSITY 4
/* Without an election no successor is waiting, so a write can outlast a webhook that hangs for its
 * default of 10 s. */
#define UNELECTED_LATE_WRITE_MS (15 * SECOND_MS)

static const struct flag scheduling_flags[] = {
    {"scheduler-conf", FLAG_TEXT(OPTIONS, conf.path), .value_name = "PATH",
     .help = "The conf, or a folder with the conf and queue policies"},
    {"disable-default-scheduler-config", FLAG_BOOLEAN(OPTIONS, conf.required),
     .help = "Never fall back on the built-in conf"},
    {"scheduler-name", FLAG_REPEATED(OPTIONS, settings.scheduler_names), .value_name = "NAME",
     .initial = "volcano", .help = "Schedule pods with this schedulerName; may repeat"},
    {"default-queue", FLAG_TEXT(OPTIONS, settings.default_queue), .value_name = "NAME",
     .initial = "default", .help = "The queue of a PodGroup that names none"},
    {"schedule-period", FLAG_DURATION(OPTIONS, settings.period_ms), .initial = "1s", .minimum = 1,
     .help = "The longest wait between a change and the next cycle"},
    {"fixed-period", FLAG_BOOLEAN(OPTIONS, fixed_period),
     .help = "Wait a whole period between cycles, as Volcano does"},
    {"max-evictions-per-minute", FLAG_INTEGER(OPTIONS, settings.max_evictions_per_minute),
     .help = "Hold back whole preemptions beyond this rate; 0 is no limit"},
    {"dry-run", FLAG_BOOLEAN(OPTIONS, settings.dry_run),
     .help = "Shadow mode: record decisions, write nothing to the cluster, take no Lease"},
    {"node-selector", FLAG_LIST(OPTIONS, settings.node_selectors), .value_name = "KEY:VALUE,...",
     .help = "Use only nodes with any of these labels; may repeat"},
    {"scheduler-sharding-mode",
     FLAG_CHOICE(OPTIONS, settings.sharding_mode, "none", "hard", "soft"), .initial = "none",
     .help = "Keep to the nodes of a NodeShard (hard), or prefer them (soft)"},
    {"scheduler-sharding-name", FLAG_TEXT(OPTIONS, settings.shard_name), .value_name = "NAME",
     .initial = "volcano", .help = "That NodeShard"},
    {"priority-class", FLAG_BOOLEAN(OPTIONS, settings.priority_classes), .initial = "true",
     .help = "Read PriorityClasses"},
    {"csi-storage", FLAG_BOOLEAN(OPTIONS, settings.csi_storage), .initial = "true",
     .help = "Read CSIDrivers and their storage capacities"},
    {"ignored-provisioners", FLAG_LIST(OPTIONS, settings.ignored_provisioners),
     .value_name = "NAME,...", .help = "Count no attach limit for these drivers; may repeat"},
    {"feature-gates", FLAG_LIST(OPTIONS, feature_gates), .value_name = "NAME=BOOL,...",
     .help = "Volcano's and Kubernetes' feature gates; may repeat"},
};

static const struct flag journal_flags[] = {
    {"journal-objects", FLAG_CHOICE(OPTIONS, journal.objects, "kept", "full"), .initial = "kept",
     .help = "Record the fields that scheduling reads, or whole objects with any secrets in them"},
    {"journal-retain", FLAG_DURATION(OPTIONS, journal.retain_ms), .initial = "62d",
     .help = "Prune history older than this; 0 is no limit"},
    {"journal-max-size", FLAG_SIZE(OPTIONS, journal.max_size_bytes), .initial = "10Gi",
     .help = "Prune the oldest history beyond this size; 0 is no limit"},
    {"journal-archive", FLAG_TEXT(OPTIONS, journal.archive), .value_name = "DIR",
     .help = "Save what is pruned here first, as self-contained journals"},
    {"on-damage", FLAG_CHOICE(OPTIONS, journal.on_damage, "stop", "set-aside"), .initial = "stop",
     .help = "With a damaged journal: exit, or keep it aside and start a new one"},
};

static const struct flag api_flags[] = {
    {"kubeconfig", FLAG_TEXT(OPTIONS, api.kubeconfig), .value_name = "FILE",
     .help = "How to reach the API server from outside a pod"},
    {"context", FLAG_TEXT(OPTIONS, api.context), .value_name = "NAME",
     .help = "The kubeconfig's context, if not its current one"},
    {"master", FLAG_TEXT(OPTIONS, api.master), .value_name = "URL",
     .help = "The API server, in place of the kubeconfig's"},
    {"kube-api-qps", FLAG_REAL(OPTIONS, api.qps), .initial = "2000",
     .help = "Requests a second to the API server"},
    {"kube-api-burst", FLAG_INTEGER(OPTIONS, api.burst), .initial = "2000",
     .help = "Requests that may go at once above that rate"},
};

static const struct flag election_flags[] = {
    {"leader-elect", FLAG_BOOLEAN(OPTIONS, election.enabled), .initial = "true",
     .help = "Schedule only while holding a Lease"},
    {"leader-elect-resource-name", FLAG_TEXT(OPTIONS, election.name), .value_name = "NAME",
     .initial = "volcano", .help = "The Lease"},
    {"leader-elect-resource-namespace", FLAG_TEXT(OPTIONS, election.namespace), .value_name = "NS",
     .initial = "volcano-system", .help = "Its namespace"},
    {"lock-object-namespace", FLAG_TEXT(OPTIONS, election.deprecated_namespace), .value_name = "NS",
     .help = "An older name for the same, which wins"},
    {"leader-elect-lease-duration", FLAG_DURATION(OPTIONS, election.lease_duration_ms),
     .initial = "15s", .help = "How long a standby waits after the last renewal"},
    {"leader-elect-renew-deadline", FLAG_DURATION(OPTIONS, election.renew_deadline_ms),
     .initial = "10s", .help = "How long a leader goes on without a renewal"},
    {"leader-elect-retry-period", FLAG_DURATION(OPTIONS, election.retry_period_ms), .initial = "2s",
     .help = "The time between attempts"},
};

static const struct flag monitoring_flags[] = {
    {"enable-metrics", FLAG_BOOLEAN(OPTIONS, http.metrics), .help = "Serve /metrics"},
    {"listen-address", FLAG_TEXT(OPTIONS, http.metrics_address), .value_name = "HOST:PORT",
     .initial = ":8080", .help = "Where to serve /metrics"},
    {"enable-healthz", FLAG_BOOLEAN(OPTIONS, http.health), .help = "Serve /healthz and /readyz"},
    {"healthz-address", FLAG_TEXT(OPTIONS, http.health_address), .value_name = "HOST:PORT",
     .initial = ":11251", .help = "Where to serve /healthz and /readyz"},
    {"ca-cert-file", FLAG_TEXT(OPTIONS, http.authority_file), .value_name = "FILE",
     .help = "With the next two flags, health is served over HTTPS"},
    {"tls-cert-file", FLAG_TEXT(OPTIONS, http.certificate_file), .value_name = "FILE",
     .help = "The certificate for that"},
    {"tls-private-key-file", FLAG_TEXT(OPTIONS, http.key_file), .value_name = "FILE",
     .help = "Its key"},
    {"log-format", FLAG_CHOICE(OPTIONS, log.format, "text", "json"), .initial = "text",
     .help = "The form of log lines, which go to standard error"},
    {"v", FLAG_INTEGER(OPTIONS, log.verbosity), .letter = 'v',
     .help = "From 4 up, log debug messages too"},
};

#define IGNORED(name, kind)                                                   \
    {                                                                         \
        name, .type = FLAG_TYPE_##kind, .discard = true, .minimum = INT64_MIN \
    }

static const struct flag sampling_flags[] = {
    IGNORED("minimum-feasible-nodes", INTEGER),
    IGNORED("minimum-percentage-nodes-to-find", INTEGER),
    IGNORED("percentage-nodes-to-find", INTEGER),
};

static const struct flag runtime_flags[] = {
    IGNORED("enable-pprof", BOOLEAN),
    IGNORED("gate-removal-worker-num", INTEGER),
    IGNORED("leader-elect-resource-lock", TEXT),
    IGNORED("node-worker-threads", INTEGER),
    IGNORED("resource-sync-timeout", DURATION),
    IGNORED("resync-period", DURATION),
};

static const struct flag dump_flags[] = {
    IGNORED("cache-dump-dir", TEXT),
    IGNORED("cache-dumper", BOOLEAN),
};

static const struct flag klog_flags[] = {
    IGNORED("add-dir-header", BOOLEAN),
    IGNORED("alsologtostderr", BOOLEAN),
    IGNORED("alsologtostderrthreshold", TEXT),
    IGNORED("legacy-stderr-threshold-behavior", BOOLEAN),
    IGNORED("log-backtrace-at", TEXT),
    IGNORED("log-dir", TEXT),
    IGNORED("log-file", TEXT),
    IGNORED("log-file-max-size", INTEGER),
    IGNORED("log-flush-frequency", DURATION),
    IGNORED("logtostderr", BOOLEAN),
    IGNORED("one-output", BOOLEAN),
    IGNORED("skip-headers", BOOLEAN),
    IGNORED("skip-log-headers", BOOLEAN),
    IGNORED("stderrthreshold", TEXT),
    IGNORED("vmodule", TEXT),
};

static const struct flag refused_flags[] = {
    {"plugins-dir", FLAG_TEXT(OPTIONS, plugins_folder), .value_name = "DIR",
     .help = "Go plugins cannot be loaded; an extender can do their work"},
};

#define IGNORED_TITLE "Accepted without effect"

static const struct ignored_table {
    struct flag_table table;
    const char *why;
} ignored[] = {
    {FLAG_TABLE(IGNORED_TITLE, sampling_flags), "tephra scores every node"},
    {FLAG_TABLE(IGNORED_TITLE, runtime_flags), "it tunes a part of vc-scheduler that tephra lacks"},
    {FLAG_TABLE(IGNORED_TITLE, dump_flags), "\"tephra state\" prints the cluster from the journal"},
    {FLAG_TABLE(IGNORED_TITLE, klog_flags), "tephra always logs to standard error, in one format"},
};

#define TABLE(title, flags) (&(const struct flag_table)FLAG_TABLE(title, flags))

const struct flag_table *const SCHEDULER_FLAG_TABLES[] = {
    TABLE("Scheduling", scheduling_flags),
    TABLE("Journal", journal_flags),
    TABLE("API server", api_flags),
    TABLE("Leader election", election_flags),
    TABLE("Monitoring", monitoring_flags),
    &ignored[0].table,
    &ignored[1].table,
    &ignored[2].table,
    &ignored[3].table,
    TABLE("Refused", refused_flags),
    NULL,
};

static int64_t local_utc_offset_ms(void)
{
    time_t now = time(NULL);
    struct tm local;

    return localtime_r(&now, &local) ? local.tm_gmtoff * SECOND_MS : 0;
}

struct scheduler_options *scheduler_options_create(struct arena *arena, bool live)
{
    struct scheduler_options *options = ARENA_NEW(arena, struct scheduler_options);

    options->live = live;
    options->settings = settings_default();
    /* A simulation must give the same answer in every time zone. */
    options->settings.utc_offset_ms = live ? local_utc_offset_ms() : 0;
    return options;
}

static void configure_log(const struct scheduler_options *options)
{
    bool plain = !options->live && options->log.format == LOG_FORMAT_TEXT;

    log_configure(plain ? LOG_FORMAT_PLAIN : options->log.format,
                  options->log.verbosity >= DEBUG_VERBOSITY ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO);
}

static void log_ignored_flags(const struct text_list *given)
{
    for (const struct ignored_table *group = ignored; group < ignored + COUNT_OF(ignored); group++)
        for (size_t i = 0; i < group->table.count; i++)
            if (text_list_has(given, group->table.flags[i].name))
                log_info("--%s has no effect: %s", group->table.flags[i].name, group->why);
}

/* A chart writes --flag= for a value that it lacks. */
static void forget_empty_texts(struct scheduler_options *options)
{
    for (const struct flag_table *const *table = SCHEDULER_FLAG_TABLES; *table; table++)
        for (size_t i = 0; i < (*table)->count; i++) {
            const struct flag *flag = &(*table)->flags[i];

            if (flag->type != FLAG_TYPE_TEXT || flag->discard)
                continue;
            const char **text = (const char **)((char *)options + flag->offset);
            if (*text && !**text)
                *text = flag->initial;
        }
}

static bool finish_election(struct scheduler_options *options, struct error *error)
{
    if (options->election.deprecated_namespace)
        options->election.namespace = options->election.deprecated_namespace;
    if (options->settings.dry_run)
        options->election.enabled = false;
    if (options->election.lease_duration_ms > options->election.renew_deadline_ms)
        options->settings.late_write_ms =
            options->election.lease_duration_ms - options->election.renew_deadline_ms;
    if (!options->election.enabled) {
        options->settings.late_write_ms =
            MAXIMUM(options->settings.late_write_ms, UNELECTED_LATE_WRITE_MS);
        return true;
    }

    if (!options->election.retry_period_ms ||
        options->election.renew_deadline_ms <= options->election.retry_period_ms)
        return error_set(error, ERROR_USAGE,
                         "--leader-elect-retry-period must be above 0 and shorter than "
                         "--leader-elect-renew-deadline");
    if (options->election.lease_duration_ms <= options->election.renew_deadline_ms)
        return error_set(error, ERROR_USAGE,
                         "--leader-elect-lease-duration must be longer than "
                         "--leader-elect-renew-deadline");
    return true;
}

static bool check_scheduling(const struct scheduler_options *options, struct error *error)
{
    if (options->plugins_folder)
        return error_set(error, ERROR_REFUSED,
                         "--plugins-dir is not supported: tephra cannot load Go plugins, and would "
                         "decide differently without them");
    if (options->live && options->conf.required && !options->conf.path)
        return error_set(error, ERROR_USAGE,
                         "--disable-default-scheduler-config needs --scheduler-conf");
    if (text_list_has(&options->settings.scheduler_names, ""))
        return error_set(error, ERROR_USAGE, "--scheduler-name is empty");
    ARRAY_EACH (selector, &options->settings.node_selectors)
        if (**selector == ':' || !strchr(*selector, ':'))
            return error_set(error, ERROR_USAGE, "--node-selector: \"%.200s\" is not KEY:VALUE",
                             *selector);
    return true;
}

static void warn_of_partial_tls(const struct http_options *http)
{
    int given = !!http->authority_file + !!http->certificate_file + !!http->key_file;

    if (given > 0 && given < 3)
        log_warning("health is served without TLS: that needs all of --ca-cert-file, "
                    "--tls-cert-file and --tls-private-key-file");
}

static void warn_of_old_lease_name(const struct scheduler_options *options,
                                   const struct text_list *given)
{
    const struct text_list *names = &options->settings.scheduler_names;

    if (options->live && options->election.enabled && names->count == 1 &&
        !text_equal(names->items[0], options->election.name) &&
        !text_list_has(given, "leader-elect-resource-name"))
        log_warning(
            "the Lease is named %s, as from Volcano v1.10 on. To take over from v1.9, which "
            "names it after the scheduler, give --leader-elect-resource-name=%s",
            options->election.name, names->items[0]);
}

bool scheduler_options_finish(struct arena *arena, struct scheduler_options *options,
                              const struct text_list *given, struct error *error)
{
    configure_log(options);
    forget_empty_texts(options);
    if (!check_scheduling(options, error) || !finish_election(options, error) ||
        !feature_gates_apply(arena, options, error))
        return false;
    log_ignored_flags(given);
    warn_of_partial_tls(&options->http);
    warn_of_old_lease_name(options, given);
    return true;
}
