#include "watchers/sim/unplayed.h"

#include "conf/scheduler_conf.h"
#include "core/base/rows.h"
#include "core/base/text.h"
#include "watchers/sim/fields.h"

static void add_row(struct arena *arena, struct doc *rows, const char *kind,
                    const struct doc *object, const char *file, uint32_t line, const char *message)
{
    struct doc *row = doc_push(arena, rows, DOC_EMPTY_MAP);

    put_text(arena, row, "kind", kind);
    put_text(arena, row, "namespace", field_text(object, "metadata.namespace"));
    put_text(arena, row, "name", field_text(object, "metadata.name"));
    put_text(arena, row, "file", file);
    put_integer(arena, row, "line", line);
    put_text(arena, row, "message", message);
}

/* A pod template, however deep, or what an operator makes one from. */
static bool describes_pods(const struct doc *doc)
{
    if (doc_is(doc_get(doc, "containers"), DOC_LIST) || doc_is(doc_get(doc, "image"), DOC_STRING))
        return true;
    DOC_EACH_MEMBER (member, doc)
        if (describes_pods(&member->value))
            return true;
    DOC_EACH_ITEM (item, doc)
        if (describes_pods(item))
            return true;
    return false;
}

void unplayed_note_skipped(struct arena *arena, struct doc *rows, const struct manifest *manifest)
{
    const struct doc *object = manifest->object;

    if (describes_pods(doc_get(object, "spec")))
        add_row(
            arena, rows, manifest->kind, object, manifest->file, manifest->line,
            "only Volcano Jobs, Jobs and Deployments are turned into pods; give its pods instead");
    if (!text_equal(manifest->kind, "ConfigMap"))
        return;
    DOC_EACH_MEMBER (member, doc_get(object, "data"))
        if (strstr(doc_text(&member->value), "actions") &&
            strstr(doc_text(&member->value), "tiers")) {
            add_row(arena, rows, manifest->kind, object, manifest->file, manifest->line,
                    arena_printf(arena,
                                 "its key %s looks like a conf, but only " SCHEDULER_CONF_NAME
                                 " is read",
                                 member->key));
            return;
        }
}

void unplayed_note_jobs(struct arena *arena, struct doc *rows, const struct world *world)
{
    struct arena scratch = {0};
    const struct sim_object_list jobs = world_list(world, SIM_KIND_VOLCANO_JOB, &scratch);

    ARRAY_EACH (job, &jobs) {
        const struct workload *state = (*job)->workload;

        if (state->ended || (*job)->dependents.count)
            continue;

        const struct doc document = stored_read(*job, &scratch);
        const char *queue = field_text(&document, "spec.queue");

        if (!world_find(world, KIND_QUEUE, "", queue))
            add_row(
                arena, rows, "Job", &document, state->place.file, state->place.line,
                arena_printf(arena, "its queue %s does not exist, so it got no PodGroup", queue));
    }
    arena_deinit(&scratch);
}
