#include "tools/cli/simulation/rerun.h"

#include <fnmatch.h>

#include "conf/json.h"
#include "conf/manifests.h"
#include "core/base/table.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "replay/history/subject.h"
#include "replay/scenario/figures.h"
#include "tools/cli/command.h"
#include "tools/cli/simulation/scratch_folder.h"
#include "tools/cli/terminal.h"
#include "tools/scheduler/loop/loop.h"
#include "watchers/sim/sim.h"

struct rerun {
    const struct rerun_changes *changes;
    struct arena arena;
    struct sim *sim;
    struct table replaced; /* Of `char *`: the keys of the objects in the files. */
    bool *matched;         /* By pattern. */
    struct buffer text;
    struct error failure; /* ERROR_NONE until the cluster refuses a manifest. */
};

/* A conf stands for every other, whatever its ConfigMap is called. */
static const char *key_of(struct arena *arena, const struct doc *manifest)
{
    const char *kind = doc_text(doc_get(manifest, "kind"));
    const char *namespace = doc_text(doc_path(manifest, "metadata.namespace"));

    if (doc_get(doc_get(manifest, "data"), SCHEDULER_CONF_NAME))
        return "conf";
    return arena_printf(arena, "%s/%s/%s", kind,
                        !kind_info(kind_named(kind))->namespaced ? ""
                        : *namespace                             ? namespace
                                                                 : "default",
                        doc_text(doc_path(manifest, "metadata.name")));
}

static void feed(struct rerun *rerun, const char *name, const struct doc *manifest)
{
    struct error error;

    buffer_clear(&rerun->text);
    json_write(&rerun->text, manifest);
    if (rerun->failure.kind == ERROR_NONE &&
        !sim_parse(rerun->sim, name, buffer_bytes(&rerun->text), &error))
        rerun->failure = error;
}

static bool add_replacement(void *context, const struct manifest *manifest, struct error *error)
{
    struct rerun *rerun = context;
    const char **key = ARENA_NEW(&rerun->arena, const char *);

    *key = key_of(&rerun->arena, manifest->object);
    if (!table_find_named(&rerun->replaced, *key))
        table_insert_named(&rerun->replaced, key);
    return sim_add(rerun->sim, manifest, error);
}

static bool is_left_out(struct rerun *rerun, const char *node, bool counts)
{
    const struct text_list *patterns = &rerun->changes->without;
    bool left_out = false;

    for (uint32_t index = 0; *node && index < patterns->count; index++)
        if (!fnmatch(patterns->items[index], node, 0)) {
            rerun->matched[index] |= counts;
            left_out = true;
        }
    return left_out;
}

/* A pod of ours that ran on a node that is left out has to find another. */
static void add_recorded(void *context, const struct doc *manifest)
{
    struct rerun *rerun = context;
    const bool is_node = text_equal(doc_text(doc_get(manifest, "kind")), "Node");
    struct arena arena = {0};

    if (is_left_out(rerun,
                    doc_text(doc_path(manifest, is_node ? "metadata.name" : "spec.nodeName")),
                    is_node)) {
        struct doc pod = doc_copy(&arena, manifest);

        doc_remove(doc_edit(&pod, "spec"), "nodeName");
        doc_remove(&pod, "status");
        if (!is_node && *pod_group_name(manifest) && !pod_has_finished(manifest) &&
            !doc_path(manifest, "metadata.deletionTimestamp"))
            feed(rerun, "the history", &pod);
    } else if (!table_find_named(&rerun->replaced, key_of(&arena, manifest))) {
        feed(rerun, "the history", manifest);
    }
    arena_deinit(&arena);
}

static bool load(struct rerun *rerun, const struct scenario_writer *scenario, struct error *error)
{
    const struct rerun_changes *changes = rerun->changes;

    ARRAY_EACH (path, &changes->with) {
        const size_t before = rerun->replaced.count;

        if (!manifests_read(*path, add_replacement, rerun, error))
            return false;
        if (before == rerun->replaced.count)
            return error_set(error, ERROR_INPUT, "%s: there is no new object in it", *path);
    }
    rerun->matched = ARENA_ARRAY(&rerun->arena, bool, changes->without.count);
    scenario_each(scenario, add_recorded, rerun);
    if (rerun->failure.kind != ERROR_NONE) {
        *error = rerun->failure;
        return false;
    }
    for (uint32_t index = 0; index < changes->without.count; index++)
        if (!rerun->matched[index])
            return error_set(error, ERROR_INPUT, "no node of that range is named like %s",
                             changes->without.items[index]);
    return sim_start(rerun->sim, error);
}

static bool schedule(struct rerun *rerun, const struct scenario_range *range, const char *journal,
                     struct error *error)
{
    const struct scheduler_conf *conf =
        rerun->changes->conf ? rerun->changes->conf : sim_conf(rerun->sim);

    if (!conf)
        return error_set(error, ERROR_NOT_FOUND,
                         "no conf was in force then; give --scheduler-conf");

    const struct loop_options options = {.journal_directory = journal,
                                         .journal_must_be_new = true,
                                         .journal_unsynced = true,
                                         .journal_in_bulk = true,
                                         .version = TEPHRA_VERSION,
                                         .settings = range->settings,
                                         .conf = &conf->record,
                                         .fixed_period = true,
                                         .simulated = true};
    struct cluster *cluster = sim_cluster(rerun->sim);
    struct loop *loop = loop_open(cluster, &options, error);
    struct progress_bar bar;
    bool ok = loop;

    progress_begin(&bar, "Simulated seconds");
    while (ok && !loop_finished(loop)) {
        ok = loop_turn(loop, error);
        progress_update(&bar, (cluster->methods->now_ms(cluster) - range->since_ms) / SECOND_MS,
                        (range->until_ms - range->since_ms) / SECOND_MS);
    }
    progress_end(&bar);
    if (loop)
        loop_close(loop);
    return ok;
}

bool rerun_play(const struct scenario_writer *scenario, const struct rerun_changes *changes,
                struct arena *arena, struct doc *rows, struct error *error)
{
    const struct scenario_range range = scenario_range(scenario);
    struct rerun rerun = {
        changes, .sim = sim_create(&(struct sim_options){range.settings, range.since_ms,
                                                         range.until_ms - range.since_ms,
                                                         .ignore_config_maps = changes->conf})};
    const char *journal = load(&rerun, scenario, error) ? scratch_folder_create(error) : NULL;
    struct history *history = NULL;
    const bool ok = journal && schedule(&rerun, &range, journal, error) &&
                    history_open(&(struct text_list){&journal, 1, 1}, 0, &history, error) &&
                    figures_by_queue(history, range.since_ms, range.until_ms, arena, rows, error);

    history_close(history);
    if (journal)
        scratch_folder_remove();
    sim_destroy(rerun.sim);
    table_deinit(&rerun.replaced);
    buffer_deinit(&rerun.text);
    arena_deinit(&rerun.arena);
    return ok;
}
