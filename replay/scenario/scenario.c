#include "replay/scenario/scenario.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/pack.h"
#include "core/write.h"
#include "replay/history/subject.h"
#include "replay/scenario/completion.h"
#include "replay/scenario/lives.h"

struct scenario_writer {
    struct history *history;
    const struct history_progress *progress;
    struct lives lives;
    int64_t end_ms;
    struct guesses guesses;
};

static bool see(void *context, const struct history_entry *entry, struct error *error)
{
    struct scenario_writer *scenario = context;

    history_progress_report(scenario->progress, scenario->history, entry->position);
    return lives_see(&scenario->lives, entry, error);
}

struct name_use {
    const char *key;
    int count;
};

/* Finished jobs are not deleted in a scenario, so a name that came back needs another. */
static void rename_namesakes(struct lives *lives)
{
    struct table uses = {0};

    ARRAY_EACH (entry, &lives->all) {
        struct life *life = *entry;

        if (life->dropped || (life->kind != KIND_POD && life->kind != KIND_POD_GROUP))
            continue;

        const char *key =
            arena_printf(&lives->arena, "%d/%s/%s", life->kind, life->namespace, life->name);
        struct name_use *use = table_find_named(&uses, key);

        if (!use) {
            use = ARENA_NEW(&lives->arena, struct name_use);
            use->key = key;
            table_insert_named(&uses, use);
        }
        if (use->count++) /* In front, since a pod's index is at the end. */
            life->name = arena_printf(&lives->arena, "again%d.%s", use->count, life->name);
    }
    table_deinit(&uses);
}

static bool extract(struct scenario_writer *scenario, struct error *error)
{
    struct lives *lives = &scenario->lives;
    const struct history_info *info = history_info(scenario->history);
    uint64_t first = 0;

    /* From the last checkpoint before the start, not one that is the first record after it. */
    if (lives->since_ms && lives->since_ms <= info->pruned_ms)
        return error_set(error, ERROR_PRUNED, "%s: what is older than %s has been pruned",
                         info->name, time_format(info->begin_ms).text);
    if (lives->since_ms && !history_find_time(scenario->history, lives->since_ms, &first, error))
        return false;
    if (!history_unfold(scenario->history, first ? first - 1 : 0, 0, see, scenario, error))
        return false;
    if (!lives->start_ms || lives->start_ms > info->end_ms ||
        (lives->until_ms && lives->start_ms >= lives->until_ms))
        return error_set(error, ERROR_NOT_FOUND, "%s: nothing was recorded in that range",
                         info->name);
    scenario->end_ms = lives->until_ms ? MINIMUM(lives->until_ms, info->end_ms) : info->end_ms;
    lives->settings.dry_run = false;
    rename_namesakes(lives);
    scenario->guesses = lives_complete(lives);
    return true;
}

struct scenario_writer *scenario_extract(struct history *history,
                                         const struct scenario_request *request,
                                         struct error *error)
{
    struct scenario_writer *scenario = NEW(struct scenario_writer);

    *scenario = (struct scenario_writer){history, &request->progress,
                                         .lives = {.since_ms = request->since_ms,
                                                   .until_ms = request->until_ms,
                                                   .settings = settings_default()}};
    if (extract(scenario, error))
        return scenario;
    scenario_writer_destroy(scenario);
    return NULL;
}

void scenario_writer_destroy(struct scenario_writer *scenario)
{
    lives_deinit(&scenario->lives);
    free(scenario);
}

struct scenario_range scenario_range(const struct scenario_writer *scenario)
{
    return (struct scenario_range){scenario->lives.start_ms, scenario->end_ms,
                                   scenario->lives.settings};
}

struct doc scenario_guesses(const struct scenario_writer *scenario, struct arena *arena)
{
    return guesses_describe(&scenario->guesses, arena);
}

static void annotate(struct arena *arena, struct doc *manifest, const char *key, const char *text)
{
    doc_put(arena, doc_open(arena, manifest, "metadata.annotations"), key, doc_of_text(text));
}

static void annotate_duration(struct arena *arena, struct doc *manifest, const char *key,
                              int64_t duration_ms)
{
    annotate(arena, manifest, key,
             arena_copy_text(arena, duration_format(MAXIMUM(duration_ms, 0)).text));
}

/* The controller of a Volcano Job makes its pods only once the group has been admitted, which is
 * for the simulation to decide. */
static int64_t arrival_ms(const struct life *life, const struct version *version)
{
    const struct life *group = life->group;

    return group && group->of_volcano_job ? group->versions.items[0].time_ms : version->time_ms;
}

/* For tephra.sim/owner; NULL for a pod that nobody would replace. */
static const char *owner_of(const struct life *pod, const struct doc *manifest)
{
    if (!pod->group || doc_path(manifest, "metadata.deletionTimestamp"))
        return NULL;
    if (pod->group->of_volcano_job)
        return pod->group->restarts ? "restarting-volcano-job" : "volcano-job";
    return doc_path(manifest, "metadata.ownerReferences") ? "replicas" : NULL;
}

static void finish_pod(struct arena *arena, const struct life *pod, struct doc *manifest)
{
    doc_remove(doc_open(arena, manifest, "metadata.annotations"), DECISION_ANNOTATION);
    if (pod->group)
        annotate(arena, manifest, GROUP_NAME_ANNOTATION, pod->group->name);
    if (!pod->initial) {
        /* Templates are not journaled, so the pod keeps the claims that were made from them. */
        const struct doc *claims = doc_path(manifest, "status.resourceClaimStatuses");

        doc_remove(manifest, "status");
        if (claims)
            *doc_open(arena, manifest, "status.resourceClaimStatuses") = *claims;
        doc_remove(doc_edit(manifest, "metadata"), "deletionTimestamp");
        if (*pod_group_name(manifest))
            doc_remove(doc_open(arena, manifest, "spec"), "nodeName");
    }
    if (pod->run_ms && !pod_has_finished(manifest))
        annotate_duration(arena, manifest, "tephra.sim/run-for", pod->run_ms);
    if (owner_of(pod, manifest))
        annotate(arena, manifest, "tephra.sim/owner", owner_of(pod, manifest));
    if (!doc_count(doc_path(manifest, "metadata.annotations")))
        doc_remove(doc_edit(manifest, "metadata"), "annotations");
}

static struct doc manifest_of(struct arena *arena, const struct life *life,
                              const struct version *version)
{
    const struct doc kept = unpack_trusted(arena, buffer_bytes(&version->packed));
    struct doc manifest = DOC_EMPTY_MAP;

    if (life->kind == KIND_UNKNOWN)
        return kept;
    doc_add(arena, &manifest, "apiVersion", doc_of_text(kind_info(life->kind)->api_version));
    doc_add(arena, &manifest, "kind", doc_of_text(kind_info(life->kind)->name));
    DOC_EACH_MEMBER (member, &kept)
        doc_add(arena, &manifest, member->key, member->value);
    *doc_open(arena, &manifest, "metadata.name") = doc_of_text(life->name);
    return manifest;
}

static struct doc document_of(struct arena *arena, const struct lives *lives,
                              const struct life *life, uint32_t index)
{
    const struct version *version = &life->versions.items[index];
    const bool initial = life->initial && !index;
    struct doc manifest = manifest_of(arena, life, version);
    const int64_t at_ms = arrival_ms(life, version);

    /* The newest creation time is where the simulation's clock starts. */
    if (life->kind == KIND_UNKNOWN && !index)
        *doc_open(arena, &manifest, "metadata.creationTimestamp") =
            doc_of_time(arena, lives->start_ms);
    else if (!initial)
        doc_remove(doc_edit(&manifest, "metadata"), "creationTimestamp");
    if (life->kind == KIND_POD)
        finish_pod(arena, life, &manifest);
    if ((life->kind == KIND_POD_GROUP || life->kind == KIND_RESOURCE_CLAIM) && !initial)
        doc_remove(&manifest, "status");
    if (!initial)
        annotate_duration(arena, &manifest, "tephra.sim/at", at_ms - lives->start_ms);
    /* When a job that ran was deleted depends on when it ran. */
    if (life->deleted_ms && !life->placed && !life->cut && index + 1 == life->versions.count &&
        (!lives->until_ms || life->deleted_ms < lives->until_ms))
        annotate_duration(arena, &manifest, "tephra.sim/delete-at",
                          MAXIMUM(life->deleted_ms, at_ms) - lives->start_ms);
    return manifest;
}

void scenario_each(const struct scenario_writer *scenario, state_sink *sink, void *context)
{
    struct arena arena = {0};

    ARRAY_EACH (life, &scenario->lives.all)
        for (uint32_t index = 0; !(*life)->dropped && index < (*life)->versions.count; index++) {
            const struct doc manifest = document_of(&arena, &scenario->lives, *life, index);

            sink(context, &manifest);
            arena_reset(&arena);
        }
    arena_deinit(&arena);
}
