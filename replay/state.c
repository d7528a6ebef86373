#include "replay/state.h"

struct doc state_conf_map(struct arena *arena, const struct config_record *config)
{
    struct doc map = DOC_EMPTY_MAP;

    doc_add(arena, &map, "apiVersion", doc_of_text("v1"));
    doc_add(arena, &map, "kind", doc_of_text("ConfigMap"));
    *doc_open(arena, &map, "metadata.name") = doc_of_text("volcano-scheduler-configmap");
    *doc_open(arena, &map, "metadata.namespace") = doc_of_text("volcano-system");
    ARRAY_EACH (file, &config->files)
        doc_put(arena, doc_open(arena, &map, "data"),
                *file->name ? file->name : "volcano-scheduler.conf", doc_of_text(file->text));
    return map;
}

void state_each(const struct core *core, int64_t time_ms, state_sink *sink, void *context)
{
    const struct config_record *config = core_status(core).config;
    struct arena lists = {0}, scratch = {0};

    if (config) {
        struct doc map = state_conf_map(&scratch, config);

        *doc_open(&scratch, &map, "metadata.creationTimestamp") = doc_of_time(&scratch, time_ms);
        sink(context, &map);
    }
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++) {
        const struct object_list objects = core_list(core, kind, &lists);

        ARRAY_EACH (object, &objects) {
            arena_reset(&scratch);

            const struct doc manifest = core_view(core, *object, &scratch);

            sink(context, &manifest);
        }
    }
    arena_deinit(&lists);
    arena_deinit(&scratch);
}
