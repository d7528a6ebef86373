/* apply.c - how each type of record changes the state. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/schema.h"
#include "core/search/searcher.h"
#include "core/state/runs.h"
#include "core/state/state.h"

static void wake_by(struct progress *progress, int64_t time_ms)
{
    if (!progress->deadline_ms || time_ms < progress->deadline_ms)
        progress->deadline_ms = time_ms;
}

/* Terms. */

static void end_term(struct core *core, int64_t time_ms)
{
    intents_end_term(&core->intents, &core->model);
    gate_clear(&core->gate);
    core->progress.decided_in_term = false;
    core->progress.stale_since_ms = time_ms;
}

static void decode_outdated(struct core *core)
{
    struct model *model = &core->model;

    while (model->outdated.count) {
        struct stored_list outdated = {0};

        TABLE_EACH (struct stored, stored, &model->outdated)
            ARRAY_PUSH(&outdated, stored);
        ARRAY_EACH (stored, &outdated) {
            struct arena arena = {0};
            struct doc doc = stored_unpack(*stored, &arena);

            model_update(model, *stored, (*stored)->object.kept, &doc);
            intents_observe(&core->intents, model, *stored);
            arena_deinit(&arena);
        }
        ARRAY_DEINIT(&outdated);
    }
}

/* Settings decide which pods are tasks and what they request, so all is decoded again. */
static void decode_again(struct core *core)
{
    static const enum kind kinds[] = {KIND_POD_GROUP, KIND_POD};
    struct model *model = &core->model;

    model->columns.stale = true;
    model->decoding_revision++;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        TABLE_EACH (struct stored, stored, &model->store.shelves[kinds[i]].by_name)
            set_add(&model->outdated, stored);
    decode_outdated(core);
}

static void review_ignored_resources(struct core *core)
{
    struct text_list *ignored = &core->model.dimensions.ignored;
    struct text_list names = {0};
    struct arena arena = {0};

    for (uint32_t i = 0; core->policies && i < core->policies->all.count; i++)
        ARRAY_EACH (instance, &core->policies->all.items[i]->instances)
            if ((*instance)->plugin->own_resources)
                (*instance)->plugin->own_resources(*instance, &core->model.store, &arena, &names);

    bool same = names.count == ignored->count;
    for (uint32_t i = 0; same && i < names.count; i++)
        same = text_equal(names.items[i], ignored->items[i]);
    arena_deinit(&core->ignored_arena);
    core->ignored_arena = arena;
    *ignored = names;
    if (!same)
        decode_again(core);
}

static bool settings_equal(const struct settings *left, const struct settings *right)
{
    struct buffer first = {0};
    struct buffer second = {0};

    schema_pack(&first, &settings_schema, left);
    schema_pack(&second, &settings_schema, right);

    bool equal = bytes_equal(buffer_bytes(&first), buffer_bytes(&second));
    buffer_deinit(&first);
    buffer_deinit(&second);
    return equal;
}

static void apply_start(struct core *core, const struct record *record)
{
    bool same_settings = settings_equal(&core->start.settings, &record->start.settings);
    struct settings *settings = &core->start.settings;
    struct arena old = core->start_arena;

    core->start_arena = (struct arena){0};
    core->start = record_copy(&core->start_arena, record).start;
    core->started = true;
    core->model.keeps_given = core->start.rules_revision > 1;
    settings->period_ms = MAXIMUM(MINIMUM(settings->period_ms, DAY_MS), 1);
    settings->late_write_ms = MAXIMUM(MINIMUM(settings->late_write_ms, DAY_MS), 0);
    settings->utc_offset_ms %= DAY_MS;
    if (!same_settings)
        decode_again(core);
    arena_deinit(&old);
    end_term(core, record->time_ms);
    core->progress.leading = false;
    core->progress.synced = false;
    ARRAY_EACH (job, &core->model.jobs)
        if ((*job)->wait_reason)
            (*job)->wait_reason->announced = true;
}

/* 0 for nobody. */
static int64_t identity_digest(const char *identity)
{
    if (!identity || !*identity)
        return 0;
    return (int64_t)digest_of((struct bytes){identity, strlen(identity)}, "leader");
}

static void apply_leader(struct core *core, const struct record *record)
{
    struct progress *progress = &core->progress;
    int64_t predecessor = identity_digest(record->leader.predecessor);

    end_term(core, record->time_ms);
    progress->leading = record->leader.leading;
    if (!progress->leading)
        return;
    progress->synced = false;
    progress->superseded |= predecessor && predecessor != progress->leader_digest;
    progress->leader_digest = record->leader.elected ? identity_digest(record->leader.holder) : 0;
}

static void apply_synced(struct core *core, const struct record *record)
{
    core->progress.synced = true;
    core->progress.changed = true;
    core->progress.stale_since_ms = record->time_ms;
    /* Another scheduler may have written any status meanwhile. */
    ARRAY_EACH (job, &core->model.jobs) {
        model_mark_unreported(&core->model, *job);
        ARRAY_EACH (task, &(*job)->tasks)
            (*task)->reported = false;
    }
    TABLE_EACH (struct stored, queue, &core->model.store.shelves[KIND_QUEUE].by_name)
        queue->queue->reported = 0;
}

/* The new actions are initialised before the old are released, and only between cycles. */
static void apply_config(struct core *core, const struct record *record)
{
    const struct config_record *config = &record->config;
    struct policies *policies =
        config->rejection && *config->rejection ? NULL : policies_create(config, &core->lifecycle);

    if (!policies)
        return;
    searcher_clear(core->searcher);
    policies_destroy(core->policies, &core->lifecycle);
    core->policies = policies;
    review_ignored_resources(core);
    core->progress.changed = true;
    core->config_digest = 0;
    ARRAY_EACH (file, &policies->config.files) {
        struct buffer packed = {0};

        pack_doc(&packed, &file->document);
        core->config_digest += digest_of(buffer_bytes(&packed), file->name);
        buffer_deinit(&packed);
    }
}

/* Objects. */

static void remove_object(struct core *core, struct stored *stored)
{
    gate_observe(&core->gate, stored, NULL);
    intents_object_gone(&core->intents, stored);
    model_remove(&core->model, stored);
}

/* Whether a change to it can alter what a cycle decides. */
static bool matters(const struct core *core, const struct stored *stored)
{
    switch (stored->object.kind) {
    case KIND_POD:
        return stored->task;
    case KIND_SERVICE:
    case KIND_REPLICATION_CONTROLLER:
    case KIND_REPLICA_SET:
    case KIND_STATEFUL_SET:
    case KIND_VOLUME_ATTACHMENT:
    case KIND_CSI_STORAGE_CAPACITY:
        return core->model.pending_tasks > 0;
    default:
        return true;
    }
}

static struct stored *find(const struct core *core, enum kind kind, const char *namespace,
                           const char *name)
{
    return store_find(&core->model.store, kind, kind_info(kind)->namespaced ? namespace : "", name);
}

static bool put_object(struct core *core, const struct object_record *record, struct error *error)
{
    const struct doc *doc = object_record_doc(&core->scratch, record, error);

    if (!doc)
        return error_wrap(error, "a kept %s", kind_info(record->kind)->name);

    const struct doc *metadata = doc_get(doc, "metadata");
    const char *namespace =
        kind_info(record->kind)->namespaced ? doc_text(doc_get(metadata, "namespace")) : "";
    const char *name = doc_text(doc_get(metadata, "name"));
    const char *uid = doc_text(doc_get(metadata, "uid"));
    if (strchr(namespace, '/')) /* No server allows it, and it would confuse the ids of jobs. */
        return true;

    struct stored *stored = find(core, record->kind, namespace, name);
    if (stored && bytes_equal(stored->object.kept, record->kept))
        return true;
    core->progress.changed |= stored && matters(core, stored);
    if (stored && !text_equal(stored->object.uid, uid)) {
        remove_object(core, stored);
        stored = NULL;
    }
    if (stored)
        gate_observe(&core->gate, stored, doc);
    else
        stored = store_add(&core->model.store, record->kind, namespace, name, uid);
    model_update(&core->model, stored, record->kept, doc);
    intents_observe(&core->intents, &core->model, stored);
    core->progress.changed |= matters(core, stored);
    return true;
}

static bool apply_object(struct core *core, const struct object_record *record, struct error *error)
{
    if (record->kind == KIND_UNKNOWN || record->change == OBJECT_TOUCHED)
        return true;
    if (record->change != OBJECT_DELETED)
        return put_object(core, record, error);

    struct stored *stored = find(core, record->kind, record->namespace, record->name);
    if (stored && text_equal(stored->object.uid, record->uid)) {
        core->progress.changed |= matters(core, stored);
        remove_object(core, stored);
    }
    return true;
}

/* Decisions. */

void state_note(struct core *core, const struct decision *decision, struct decision_id id)
{
    struct stored *object = decision_object(&core->model, decision);

    switch (object ? decision->type : DECISION_UNKNOWN) {
    case DECISION_UNSCHEDULABLE:
        job_set_wait_reason(&core->model, object->job, &decision->reason, id);
        model_mark_unreported(&core->model, object->job);
        ARRAY_EACH (task, &object->job->tasks)
            (*task)->reported = false;
        break;
    case DECISION_SCHEDULABLE:
        job_set_wait_reason(&core->model, object->job, NULL, id);
        break;
    case DECISION_PIPELINE:
        task_promise(&core->model, object->task, decision->node);
        break;
    case DECISION_UNPIPELINE:
    case DECISION_BIND:
        task_promise(&core->model, object->task, NULL);
        break;
    default:
        break;
    }
}

static bool apply_cycle(struct core *core, const struct record *record, struct error *error)
{
    struct progress *progress = &core->progress;
    const struct verdict *verdict = cycle_record_verdict(&core->scratch, &record->cycle, error);

    if (!verdict)
        return false;
    if (verdict->cycle < 0 || verdict->cycle == INT64_MAX)
        return error_set(error, ERROR_CORRUPT, "a cycle has no valid number");
    progress->cycle = verdict->cycle;
    progress->decided_in_term = true;
    progress->superseded = false;
    progress->deadline_ms = verdict->deadline_ms;
    progress->changed = doc_count(&verdict->memory) > 0;
    plugin_memory_change(&core->memory, &verdict->memory);
    ARRAY_EACH (decision, &verdict->decisions) {
        struct decision_id id = {verdict->cycle, decision - verdict->decisions.items};

        if (decision->type == DECISION_PIPELINE || decision->type == DECISION_UNPIPELINE)
            progress->changed = true;

        state_note(core, decision, id);
        if (decision_is_intent(decision) && !verdict->dry_run) {
            intents_open(&core->intents, &core->model, decision, id, record->time_ms, false);
            progress->changed = true;
        }
    }
    return true;
}

static void close_intent(struct core *core, struct intent *intent, const struct record *record,
                         enum outcome outcome)
{
    /* What a server has refused it is likely to refuse again, so the retry waits a period. */
    if (intent->object && outcome == OUTCOME_FAILED)
        wake_by(&core->progress, record->time_ms + core->start.settings.period_ms);
    else if (intent->object)
        core->progress.changed = true;
    intents_forget(&core->intents, &core->model, intent);
}

static bool apply_outcome(struct core *core, const struct record *record, struct error *error)
{
    ARRAY_EACH (closure, &record->outcome.closures) {
        if (closure->first.index < 0 || closure->first.index > INT32_MAX ||
            closure->count > INT32_MAX)
            return error_set(error, ERROR_CORRUPT, "an outcome names no valid decision");

        /* No more can be open than there are intents, whatever the record says. */
        int64_t count = MINIMUM(closure->count, (int64_t)core->intents.by_id.count);
        for (int64_t i = 0; i < count; i++) {
            struct intent *intent =
                intents_find(&core->intents,
                             (struct decision_id){closure->first.cycle, closure->first.index + i});

            if (intent)
                close_intent(core, intent, record, closure->outcome);
        }
    }
    intents_prune(&core->intents);
    return true;
}

bool state_apply(struct core *core, const struct record *record, struct error *error)
{
    switch (record->type) {
    case RECORD_START:
        apply_start(core, record);
        return true;
    case RECORD_CONFIG:
        apply_config(core, record);
        return true;
    case RECORD_OBJECT:
        runs_observe(core, record);
        if (!apply_object(core, &record->object, error))
            return false;
        if (record->object.kind == KIND_CONFIG_MAP)
            review_ignored_resources(core);
        core->progress.changed |= core->model.outdated.count > 0;
        decode_outdated(core);
        return true;
    case RECORD_SYNCED:
        apply_synced(core, record);
        return true;
    case RECORD_LEADER:
        apply_leader(core, record);
        return true;
    case RECORD_CYCLE:
        return apply_cycle(core, record, error);
    case RECORD_OUTCOME:
        return apply_outcome(core, record, error);
    default:
        return true;
    }
}

int64_t state_digest(const struct core *core)
{
    return (int64_t)(core->model.store.digest + core->intents.digest + core->memory.digest +
                     core->config_digest);
}
