/* simulate.c - schedules the embedded cluster, through the same loop and journal as a real one. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/cli/command.h"
#include "tools/cli/history/output.h"
#include "tools/cli/scheduler_flags.h"
#include "tools/cli/simulation/scratch_folder.h"
#include "tools/cli/simulation/summary.h"
#include "tools/cli/terminal.h"
#include "tools/scheduler/metrics/metrics.h"
#include "watchers/extender/extender.h"
#include "watchers/sim/sim.h"

/* A century: longer than any scenario, and short enough that every time can be printed. */
#define LONGEST_RUN_MS (36500 * DAY_MS)

struct simulate_options {
    int64_t ticks;
    int64_t until_ms;
    int64_t start_ms;
    int64_t restart_every;
    const char *metrics_path;
};

struct simulation {
    const struct invocation *call;
    const struct simulate_options *options;
    struct sim *sim;
    struct scheduler_conf own_conf; /* Unless the scenario's is used. */
    const struct scheduler_conf *conf;
    struct metrics *metrics;
    FILE *metrics_file;
    struct summary summary;
};

/* Freeing a large cluster object by object would take a tenth of the run, so that is left to the
 * exit. These keep a leak checker from taking it for lost. */
static volatile struct {
    struct loop *loop;
    struct sim *sim;
} left_to_exit;

static bool has_end(const struct invocation *call)
{
    return invocation_has_flag(call, "cycles") || invocation_has_flag(call, "until");
}

static struct sim_options cluster_options(const struct invocation *call)
{
    const struct simulate_options *options = call->options;
    const struct scheduler_options *scheduler = call->scheduler;
    int64_t until_ms = has_end(call) ? LONGEST_RUN_MS : DAY_MS;

    if (invocation_has_flag(call, "until"))
        until_ms = MINIMUM(until_ms, options->until_ms);
    if (options->ticks && options->ticks - 1 <= until_ms / scheduler->settings.period_ms)
        until_ms = (options->ticks - 1) * scheduler->settings.period_ms;
    return (struct sim_options){
        .settings = scheduler->settings,
        .start_ms = invocation_has_flag(call, "start") ? options->start_ms : TIME_NEVER,
        .until_ms = until_ms,
        .stop_when_idle = !has_end(call),
        .ignore_config_maps = scheduler->conf.path,
        .full_objects = scheduler->journal.objects == JOURNAL_OBJECTS_FULL,
    };
}

static bool choose_conf(struct simulation *simulation, struct error *error)
{
    const struct scheduler_options *scheduler = simulation->call->scheduler;

    simulation->conf = &simulation->own_conf;
    if (scheduler->conf.path) {
        if (!scheduler_conf_read(&simulation->own_conf, scheduler->conf.path,
                                 scheduler->conf.policies, error))
            return false;
    } else if (sim_conf(simulation->sim)) {
        simulation->conf = sim_conf(simulation->sim);
    } else {
        scheduler_conf_built_in(&simulation->own_conf);
    }
    ARRAY_EACH (finding, &simulation->conf->findings)
        if (finding->severity == SEVERITY_IGNORED)
            log_warning("%s", finding->text);
    return scheduler_conf_accepted(simulation->conf) ||
           error_set(error, ERROR_INPUT, "%s", simulation->conf->record.rejection);
}

static bool metrics_fault(const struct simulation *simulation, struct error *error)
{
    return error_set(error, ERROR_IO, "%s: %s", simulation->options->metrics_path, strerror(errno));
}

/* All that can be refused is refused here, before a journal exists. */
static bool prepare(struct simulation *simulation, struct error *error)
{
    ARRAY_EACH (path, &simulation->call->operands)
        if (!sim_read(simulation->sim, *path, error))
            return false;
    if (!sim_start(simulation->sim, error) || !choose_conf(simulation, error))
        return false;
    simulation->summary.start_ms = sim_start_ms(simulation->sim);
    if (!simulation->options->metrics_path)
        return true;
    if (!output_check_path(simulation->options->metrics_path, error))
        return false;
    simulation->metrics = metrics_create();
    simulation->metrics_file = text_equal(simulation->options->metrics_path, "-")
                                   ? stdout
                                   : fopen(simulation->options->metrics_path, "we");
    return simulation->metrics_file || metrics_fault(simulation, error);
}

static bool turn_to_the_end(struct simulation *simulation, struct loop *loop, struct error *error)
{
    const struct world *world = sim_world(simulation->sim);
    int64_t restart_every = simulation->options->restart_every;
    int64_t restarted_at = 0;
    struct progress_bar progress;
    bool done = true;

    progress_begin(&progress, "Simulated seconds");
    while (done && !loop_finished(loop)) {
        done = loop_turn(loop, error);
        summary_sample(&simulation->summary, world);
        progress_update(&progress, (world->now_ms - simulation->summary.start_ms) / SECOND_MS,
                        simulation->options->until_ms / SECOND_MS);
        if (done && restart_every && loop_totals(loop).cycles - restarted_at >= restart_every) {
            restarted_at = loop_totals(loop).cycles;
            done = loop_reload(loop, error);
        }
    }
    progress_end(&progress);
    if (done)
        summary_finish(&simulation->summary, loop, world->now_ms,
                       simulation->call->scheduler->settings.period_ms);
    return done;
}

static bool find_full_form(void *context, const struct object *object, struct arena *arena,
                           struct doc *form)
{
    const struct simulation *simulation = context;
    const struct sim_object *stored =
        world_find(sim_world(simulation->sim), object->kind, object->namespace, object->name);

    if (stored)
        *form = stored_read(stored, arena);
    return stored;
}

static const struct scheduler_conf *latest_conf(void *context)
{
    const struct simulation *simulation = context;

    return simulation->call->scheduler->conf.path ? &simulation->own_conf
                                                  : sim_conf(simulation->sim);
}

static bool play(struct simulation *simulation, const char *journal, struct error *error)
{
    const struct invocation *call = simulation->call;
    const struct scheduler_options *scheduler = call->scheduler;
    struct loop_options options = {
        .journal_directory = journal,
        .journal_must_be_new = true,
        .journal_unsynced = true, /* Running the scenario again gives the same records. */
        .journal_in_bulk = true,
        /* A simulation keeps all its history, unless it is told otherwise. */
        .retain_ms = invocation_has_flag(call, "journal-retain") ? scheduler->journal.retain_ms : 0,
        .max_size_bytes =
            invocation_has_flag(call, "journal-max-size") ? scheduler->journal.max_size_bytes : 0,
        .archive_directory = scheduler->journal.archive,
        .version = TEPHRA_VERSION,
        .settings = scheduler->settings,
        .conf = &simulation->conf->record,
        .fixed_period = true,
        .simulated = true,
        .metrics = simulation->metrics,
        .listener = summary_listen,
        .context = &simulation->summary,
    };
    struct loop *loop = loop_open(sim_cluster(simulation->sim), &options, error);

    if (!loop)
        return false;

    bool done = turn_to_the_end(simulation, loop, error);
    loop_close_journal(loop);
    left_to_exit.loop = loop;
    return done;
}

static bool play_in_journal(struct simulation *simulation, struct error *error)
{
    /* Without --journal, one is needed only to restart from, or to be measured. */
    if (simulation->call->journal || (!simulation->options->restart_every && !simulation->metrics))
        return play(simulation, simulation->call->journal, error);

    const char *folder = scratch_folder_create(error);
    if (!folder)
        return false;

    bool done = play(simulation, folder, error);
    scratch_folder_remove();
    return done;
}

static bool write_metrics(const struct simulation *simulation, struct error *error)
{
    struct buffer text = {0};

    if (!simulation->metrics_file)
        return true;
    metrics_render(simulation->metrics, &text);

    bool written = fputs(buffer_text(&text), simulation->metrics_file) != EOF &&
                   !fflush(simulation->metrics_file);
    buffer_deinit(&text);
    return written || metrics_fault(simulation, error);
}

/* A forgotten schedulerName would otherwise give an empty result without a word. */
static void warn_of_foreign_pods(const struct simulation *simulation)
{
    const struct text_list *ours = &simulation->call->scheduler->settings.scheduler_names;
    const struct sim_object *first = NULL;
    struct arena arena = {0};
    int64_t count = 0;

    TABLE_EACH (struct sim_object, pod, &sim_world(simulation->sim)->objects[KIND_POD]) {
        if (pod->bound || !pod->pending)
            continue;

        const struct doc document = stored_read(pod, &arena);

        if (!text_list_has(ours, doc_text(doc_path(&document, "spec.schedulerName")))) {
            count++;
            first = first && first->serial < pod->serial ? first : pod;
        }
        arena_reset(&arena);
    }
    if (first)
        log_warning("left %" PRId64 " pod%s, such as %s/%s, to another scheduler: set "
                    "spec.schedulerName to %s, or give --scheduler-name",
                    count, plural(count), first->namespace, first->name, ours->items[0]);
    arena_deinit(&arena);
}

static void warn_of_unplayed(const struct doc *rows)
{
    enum {
        WARNING_LIMIT = 10
    };

    for (uint32_t index = 0; index < MINIMUM(rows->count, WARNING_LIMIT); index++) {
        const struct doc *row = &rows->items[index];

        log_warning("%s:%" PRId64 ": %s %s was not played: %s", doc_text(doc_get(row, "file")),
                    doc_integer(doc_get(row, "line"), 0), doc_text(doc_get(row, "kind")),
                    doc_text(doc_get(row, "name")), doc_text(doc_get(row, "message")));
    }
    if (rows->count > WARNING_LIMIT)
        log_warning("%" PRIu32 " more were not played; -o json lists all",
                    rows->count - WARNING_LIMIT);
}

static void print_result(struct simulation *simulation)
{
    int64_t left = sim_documents_left(simulation->sim);

    if (left && !has_end(simulation->call))
        log_warning("stopped after a day, with %" PRId64 " of the scenario's documents still to "
                    "come; --until sets a later end",
                    left);
    warn_of_foreign_pods(simulation);
    simulation->summary.unplayed = sim_unplayed(simulation->sim, simulation->call->arena);
    warn_of_unplayed(&simulation->summary.unplayed);
    if (simulation->call->output == OUTPUT_JSON)
        summary_print_json(&simulation->summary);
    else
        summary_print_text(&simulation->summary);
}

static bool simulate_run(struct invocation *call, struct error *error)
{
    struct sim_options options = cluster_options(call);
    struct simulation simulation = {call, call->options, .sim = sim_create(&options)};
    struct http_extender *extenders = http_extender_create(
        &(struct extender_host){&simulation, .full_form = find_full_form, .conf = latest_conf});

    sim_cluster(simulation.sim)->extender_client = http_extender_client(extenders);

    bool done = prepare(&simulation, error) && play_in_journal(&simulation, error) &&
                write_metrics(&simulation, error);

    if (done)
        print_result(&simulation);
    if (simulation.metrics_file && simulation.metrics_file != stdout)
        fclose(simulation.metrics_file);
    http_extender_destroy(extenders);
    metrics_destroy(simulation.metrics);
    summary_deinit(&simulation.summary);
    scheduler_conf_deinit(&simulation.own_conf);
    left_to_exit.sim = simulation.sim;
    return done;
}

static const struct flag simulate_flags[] = {
    {"cycles", FLAG_INTEGER(struct simulate_options, ticks), .minimum = 1,
     .help = "Stop after this many ticks"},
    {"until", FLAG_DURATION(struct simulate_options, until_ms),
     .help = "Stop after the tick at this offset, not when nothing more happens or after a day"},
    {"start", FLAG_TIME(struct simulate_options, start_ms),
     .help = "Start the clock here, not at the newest creationTimestamp"},
    {"restart-every", FLAG_INTEGER(struct simulate_options, restart_every), .minimum = 1,
     .help = "Rebuild the scheduler from the journal after this many cycles"},
    {"metrics-out", FLAG_TEXT(struct simulate_options, metrics_path), .value_name = "FILE",
     .help = "Write what /metrics would answer at the end; - for standard output"},
};

static const struct flag_table simulate_table = FLAG_TABLE("Flags", simulate_flags);

const struct command simulate_command = {
    .name = "simulate",
    .summary = "Schedule an embedded cluster, on a virtual clock",
    .description =
        "Reads Kubernetes manifests, and plays the API server, the kubelets and Volcano's "
        "controller for them. The conf is --scheduler-conf, else a ConfigMap with the key "
        "volcano-scheduler.conf, else the built-in one.\n"
        "The annotations tephra.sim/at and tephra.sim/delete-at say how long after the start an "
        "object is applied and deleted, and tephra.sim/run-for how long a pod runs.",
    .examples = {{"See what would be scheduled", "tephra simulate cluster.yaml jobs/"},
                 {"Try another conf on today's cluster",
                  "kubectl get nodes,queues,podgroups,pods -A -o yaml | "
                  "tephra simulate - --scheduler-conf new.conf"},
                 {"Keep the journal, to ask why afterwards",
                  "tephra simulate scenario.yaml --until 10m --journal run1"}},
    .operands = "FILE|DIR|-...",
    .minimum_operands = 1,
    .maximum_operands = OPERANDS_UNLIMITED,
    .journal = JOURNAL_FLAG_OPTIONAL,
    .scheduler = SCHEDULER_FLAGS_SIMULATED,
    .output = true,
    .flags = &simulate_table,
    .options_size = sizeof(struct simulate_options),
    .run = simulate_run,
};
