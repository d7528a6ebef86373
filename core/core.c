#include "core/core.h"

#include "core/base/timestamp.h"
#include "core/search/searcher.h"
#include "core/state/status.h"

struct core *core_create(void)
{
    struct core *core = NEW(struct core);

    core->start.settings = settings_default();
    core->searcher = searcher_create();
    model_init(&core->model, &core->start.settings);
    core->gate = (struct gate){.intents = &core->intents, .model = &core->model};
    return core;
}

void core_destroy(struct core *core)
{
    if (!core)
        return;
    searcher_destroy(core->searcher);
    policies_destroy(core->policies, &core->lifecycle);
    intents_deinit(&core->intents);
    model_deinit(&core->model);
    gate_clear(&core->gate);
    plugin_memory_deinit(&core->memory);
    arena_deinit(&core->start_arena);
    arena_deinit(&core->ignored_arena);
    arena_deinit(&core->cycle_arena);
    arena_deinit(&core->scratch);
    free(core);
}

bool core_apply(struct core *core, const struct record *record, struct error *error)
{
    const struct checkpoint_record *checkpoint = &record->checkpoint;
    bool loads = record->type == RECORD_CHECKPOINT &&
                 core->stage == (checkpoint->part ? CORE_LOADING : CORE_EMPTY);
    bool applied =
        loads ? checkpoint_load(core, checkpoint, error) : state_apply(core, record, error);

    if (record->type != RECORD_GAP)
        core->stage = loads && !checkpoint->last ? CORE_LOADING : CORE_LIVE;
    arena_reset(&core->scratch);
    return applied;
}

int64_t core_cycle_due_ms(const struct core *core)
{
    const struct progress *progress = &core->progress;

    if (!core->policies || !progress->leading || !progress->synced)
        return TIME_NEVER;
    if (progress->changed)
        return 0;
    return progress->deadline_ms ? progress->deadline_ms : TIME_NEVER;
}

struct core_status core_status(const struct core *core)
{
    return (struct core_status){
        .start = core->started ? &core->start : NULL,
        .config = core->policies ? &core->policies->config : NULL,
        .cycle = core->progress.cycle,
        .digest = state_digest(core),
        .leading = core->progress.leading,
        .synced = core->progress.synced,
        .objects = core->model.store.count,
        .object_bytes = core->model.store.bytes,
        .open_intents = core->intents.by_id.count - core->intents.settled.count,
        .pending_pods = core->model.pending_tasks,
        .action_inits = core->lifecycle.inits,
        .action_deinits = core->lifecycle.deinits,
    };
}

const struct object *core_find(const struct core *core, enum kind kind, const char *namespace,
                               const char *name)
{
    const struct stored *stored =
        store_find(&core->model.store, kind, kind_info(kind)->namespaced ? namespace : "", name);

    return stored ? &stored->object : NULL;
}

struct object_list core_list(const struct core *core, enum kind kind, struct arena *arena)
{
    return store_list(&core->model.store, kind, arena);
}

struct doc core_effective_doc(const struct core *core, const struct object *object,
                              struct arena *arena)
{
    const struct stored *stored =
        store_find(&core->model.store, object->kind, object->namespace, object->name);
    struct doc kept = stored_unpack(stored, arena);
    struct doc view = DOC_EMPTY_MAP;

    doc_add(arena, &view, "apiVersion", doc_of_text(kind_info(object->kind)->api_version));
    doc_add(arena, &view, "kind", doc_of_text(kind_info(object->kind)->name));
    DOC_EACH_MEMBER (member, &kept)
        doc_put(arena, &view, member->key, member->value);
    for (const struct intent *intent = stored->intents; intent; intent = intent->next) {
        struct write *write = intent_write(intent, arena);

        write_merge(arena, &view, &write->changes);
        write_destroy(write);
        if (intent->type == DECISION_EVICT) {
            int32_t grace = doc_int32(doc_path(&kept, "spec.terminationGracePeriodSeconds"), 30);

            *doc_open(arena, &view, "metadata.deletionTimestamp") =
                doc_of_time(arena, time_whole_seconds(intent->time_ms) + grace * SECOND_MS);
        }
    }
    return view;
}
