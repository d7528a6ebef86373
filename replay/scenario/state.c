#include "replay/scenario/state.h"

#include "replay/scenario/conf_map.h"

void state_each(const struct core *core, int64_t time_ms, state_sink *sink, void *context)
{
    const struct config_record *config = core_status(core).config;
    struct arena lists = {0}, scratch = {0};

    if (config) {
        struct doc map = conf_map_of(&scratch, config);

        *doc_open(&scratch, &map, "metadata.creationTimestamp") = doc_of_time(&scratch, time_ms);
        sink(context, &map);
    }
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++) {
        const struct object_list objects = core_list(core, kind, &lists);

        ARRAY_EACH (object, &objects) {
            arena_reset(&scratch);

            const struct doc manifest = core_effective_doc(core, *object, &scratch);

            sink(context, &manifest);
        }
    }
    arena_deinit(&lists);
    arena_deinit(&scratch);
}
