/* checkpoint.c - the whole state in the ordinary record encodings, and back.
 *
 * The model itself is never saved: it is rebuilt from the objects, as it was built. */
#include "core/base/timestamp.h"
#include "core/record/schema.h"
#include "core/state/state.h"

enum {
    PART_BYTES = 256 << 10
};

struct saved_decision {
    struct decision_id id;
    int64_t time_ms;
    bool stale;
    enum outcome outcome;
    struct decision decision;
};

struct saved_decision_list ARRAY_OF(struct saved_decision);

struct saved_state {
    struct progress progress;
    struct saved_decision_list intents;
    struct saved_decision_list notes; /* The reasons and promises that still stand. */
    struct saved_decision_list given; /* As binds: the devices of pods that now name others. */
    struct doc memory;
};

static const struct field saved_decision_fields[] = {
    FIELD_AS(struct saved_decision, id.cycle, "cycle"),
    FIELD_AS(struct saved_decision, id.index, "index"),
    FIELD(struct saved_decision, time_ms),
    FIELD(struct saved_decision, stale),
    ENUM_FIELD(struct saved_decision, outcome, OUTCOME_NAMES),
    STRUCT_FIELD(struct saved_decision, decision, decision_schema),
};
static const struct schema saved_decision_schema =
    SCHEMA(struct saved_decision, saved_decision_fields);

/* Replay compares checkpoints with the fold of the records before them. So a field that is added
 * here must stay zero under every record that an earlier release wrote. */
static const struct field saved_state_fields[] = {
    FIELD_AS(struct saved_state, progress.cycle, "cycle"),
    FIELD_AS(struct saved_state, progress.leading, "leading"),
    FIELD_AS(struct saved_state, progress.synced, "synced"),
    FIELD_AS(struct saved_state, progress.decided_in_term, "decided_in_term"),
    FIELD_AS(struct saved_state, progress.changed, "changed"),
    FIELD_AS(struct saved_state, progress.deadline_ms, "deadline_ms"),
    FIELD_AS(struct saved_state, progress.stale_since_ms, "stale_since_ms"),
    FIELD_AS(struct saved_state, progress.leader_digest, "leader_digest"),
    FIELD_AS(struct saved_state, progress.superseded, "superseded"),
    LIST_FIELD(struct saved_state, intents, saved_decision_schema),
    LIST_FIELD(struct saved_state, notes, saved_decision_schema),
    LIST_FIELD(struct saved_state, given, saved_decision_schema),
    FIELD(struct saved_state, memory),
};
static const struct schema saved_state_schema = SCHEMA(struct saved_state, saved_state_fields);

/* Saving. */

struct saver {
    record_sink *sink;
    void *context;
    struct record part;
    struct arena arena; /* Of the part. */
    size_t part_bytes;
    struct buffer packed;
};

static void end_part(struct saver *saver)
{
    saver->sink(saver->context, &saver->part);
    saver->part.checkpoint = (struct checkpoint_record){.part = saver->part.checkpoint.part + 1};
    saver->part_bytes = 0;
    arena_reset(&saver->arena);
}

static void save_record(struct saver *saver, struct record record)
{
    record.time_ms = saver->part.time_ms;
    buffer_clear(&saver->packed);
    record_pack(&saver->packed, &record);

    struct doc bytes = {.type = DOC_BYTES,
                        .count = (uint32_t)saver->packed.size,
                        .text = arena_copy(&saver->arena, saver->packed.data, saver->packed.size)};
    doc_push(&saver->arena, &saver->part.checkpoint.records, bytes);
    if ((saver->part_bytes += bytes.count) >= PART_BYTES)
        end_part(saver);
}

static struct decision decision_about(enum decision_type type, const struct object *object)
{
    return (struct decision){
        .type = type, .namespace = object->namespace, .name = object->name, .uid = object->uid};
}

static void collect_note(struct arena *arena, struct saved_state *state,
                         const struct stored *stored)
{
    struct saved_decision note = {0};

    if (stored->object.kind == KIND_POD_GROUP && stored->job->wait_reason) {
        note.id = stored->job->wait_reason->id;
        note.decision = decision_about(DECISION_UNSCHEDULABLE, &stored->object);
        note.decision.reason = stored->job->wait_reason->reason;
    } else if (stored->object.kind == KIND_POD && stored->task && stored->task->promised) {
        note.decision = decision_about(DECISION_PIPELINE, &stored->object);
        note.decision.node = stored->task->promised;
    } else {
        return;
    }
    ARENA_PUSH(arena, &state->notes, note);
}

static void collect_given(struct arena *arena, struct saved_state *state,
                          const struct stored *stored)
{
    if (stored->object.kind != KIND_POD || !stored->task || !stored->task->pod.given_was_edited)
        return;

    struct decision bind = decision_about(DECISION_BIND, &stored->object);
    bind.assignment.annotations = labels_doc(arena, stored->task->pod.given);
    ARENA_PUSH(arena, &state->given, {.decision = bind});
}

static void collect_rest(struct arena *arena, struct saved_state *state, const struct core *core)
{
    struct intent_list intents = intents_sorted(&core->intents, arena);
    struct text_list keys = plugin_memory_keys(&core->memory, "", arena);

    ARRAY_EACH (intent, &intents)
        ARENA_PUSH(arena, &state->intents,
                   {(*intent)->id, (*intent)->time_ms, (*intent)->stale && (*intent)->object,
                    (*intent)->outcome, intent_decision(*intent, arena)});
    ARRAY_EACH (key, &keys)
        doc_add(arena, &state->memory, *key, *plugin_memory_get(&core->memory, *key));
}

void core_checkpoint(struct core *core, int64_t time_ms, record_sink *sink, void *context)
{
    struct saver saver = {sink, context, .part = {.type = RECORD_CHECKPOINT, .time_ms = time_ms}};
    struct saved_state state = {.progress = core->progress};
    struct arena arena = {0};

    if (core->started)
        save_record(&saver, (struct record){.type = RECORD_START, .start = core->start});
    if (core->policies)
        save_record(&saver,
                    (struct record){.type = RECORD_CONFIG, .config = core->policies->config});
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++) {
        struct object_list objects = store_list(&core->model.store, kind, &arena);

        ARRAY_EACH (object, &objects) {
            struct object_record added = {
                .change = OBJECT_ADDED, .kind = kind, .kept = (*object)->kept};

            save_record(&saver, (struct record){.type = RECORD_OBJECT, .object = added});
            collect_note(&arena, &state, (const struct stored *)*object);
            collect_given(&arena, &state, (const struct stored *)*object);
        }
    }
    collect_rest(&arena, &state, core);
    buffer_clear(&saver.packed);
    schema_pack(&saver.packed, &saved_state_schema, &state);
    saver.part.checkpoint.state = unpack_trusted(&arena, buffer_bytes(&saver.packed));
    saver.part.checkpoint.last = true;
    end_part(&saver);
    arena_deinit(&saver.arena);
    buffer_deinit(&saver.packed);
    arena_deinit(&arena);
}

/* Loading. */

static void load_intent(struct core *core, struct saved_decision *saved)
{
    if (!decision_is_intent(&saved->decision))
        return;
    if (saved->outcome == OUTCOME_PENDING)
        intents_open(&core->intents, &core->model, &saved->decision, saved->id, saved->time_ms,
                     saved->stale);
    else
        intents_add_settled(&core->intents, &saved->decision, saved->id, saved->time_ms,
                            saved->outcome);
}

static bool load_state(struct core *core, const struct doc *doc, struct error *error)
{
    struct saved_state state = {0};

    if (!schema_read(&core->scratch, &saved_state_schema, doc, &state, error))
        return false;
    if (state.progress.cycle == INT64_MAX || !time_is_sane(state.progress.stale_since_ms))
        return error_set(error, ERROR_CORRUPT, "its cycle or time is out of range");
    ARRAY_EACH (intent, &state.intents) {
        if (!time_is_sane(intent->time_ms) || intent->id.index < 0 || intent->id.index > INT32_MAX)
            return error_set(error, ERROR_CORRUPT, "an intent's index or time is out of range");
        load_intent(core, intent);
    }
    ARRAY_EACH (note, &state.notes)
        state_note(core, &note->decision, note->id);
    ARRAY_EACH (given, &state.given) {
        const struct stored *pod = decision_object(&core->model, &given->decision);

        if (pod && pod->object.kind == KIND_POD)
            task_restore_given(&core->model, pod->task, &given->decision.assignment.annotations);
    }
    plugin_memory_change(&core->memory, &state.memory);
    core->progress = state.progress;
    return true;
}

bool checkpoint_load(struct core *core, const struct checkpoint_record *checkpoint,
                     struct error *error)
{
    DOC_EACH_ITEM (item, &checkpoint->records) {
        struct record record;

        arena_reset(&core->scratch);
        if (!record_unpack(&core->scratch, doc_bytes(item), &record, error) ||
            !state_apply(core, &record, error))
            return error_wrap(error, "checkpoint");
    }
    return !checkpoint->last || load_state(core, &checkpoint->state, error) ||
           error_wrap(error, "checkpoint");
}
