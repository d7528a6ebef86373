#include "core/model/model.h"

#include "core/base/text.h"
#include "core/model/limits.h"
#include "core/model/numa.h"
#include "core/model/unlisted.h"
#include "core/record/kept.h"

void model_init(struct model *model, const struct settings *settings)
{
    *model = (struct model){.settings = settings, .columns.stale = true};
    dimensions_init(&model->dimensions, &model->pool);
}

void model_deinit(struct model *model)
{
    struct stored_list all = {0};

    model->columns.stale = true;
    for (size_t kind = KIND_COUNT; kind-- > 0;)
        TABLE_EACH (struct stored, stored, &model->store.shelves[kind].by_name)
            ARRAY_PUSH(&all, stored);
    ARRAY_EACH (stored, &all)
        model_remove(model, *stored);
    ARRAY_DEINIT(&all);
    ARRAY_EACH (warning, &model->warnings)
        write_destroy(*warning);
    ARRAY_DEINIT(&model->warnings);
    ARRAY_DEINIT(&model->jobs);
    ARRAY_DEINIT(&model->active);
    ARRAY_DEINIT(&model->unreported);
    table_deinit(&model->cohorts);
    table_deinit(&model->unlisted);
    table_deinit(&model->jobs_by_id);
    table_deinit(&model->nodes_by_name);
    pod_index_deinit(&model->pod_index);
    columns_deinit(&model->columns);
    arena_deinit(&model->domains.arena);
    store_deinit(&model->store);
    dimensions_deinit(&model->dimensions);
    pool_deinit(&model->pool);
    arena_deinit(&model->scratch);
}

static const struct doc *retain(struct stored *stored, const struct doc *doc)
{
    struct arena *arena = &stored->interner.arena;
    struct doc copy = doc_copy(arena, doc);

    return stored->doc = doc ? arena_copy(arena, &copy, sizeof(copy)) : NULL;
}

/* `doc` is NULL when the object has gone. */
static void decode(struct model *model, struct stored *stored, const struct doc *doc,
                   const struct pod_template *template)
{
    switch (stored->object.kind) {
    case KIND_POD:
        task_update(model, stored, doc, template);
        break;
    case KIND_POD_GROUP:
        job_update(model, stored, doc);
        break;
    case KIND_NODE:
        node_update(model, stored, doc);
        break;
    case KIND_QUEUE:
        roster_reset(model);
        queue_update(model, stored, retain(stored, doc));
        break;
    case KIND_PRIORITY_CLASS:
        roster_reset(model);
        retain(stored, doc);
        break;
    case KIND_RESOURCE_CLAIM:
        stored->claim_spec = retain(stored, doc) ? claim_spec_intern(&stored->interner, doc) : NULL;
        break;
    case KIND_CONFIG_MAP:
        model->columns.stale = true;
        retain(stored, doc);
        break;
    case KIND_NUMA_TOPOLOGY:
        model->columns.stale = true;
        stored->numa =
            doc ? numa_topology_read(&stored->interner.arena, retain(stored, doc)) : NULL;
        break;
    case KIND_NODE_SHARD:
        model->columns.stale = true;
        model->queues_unreported = true;
        retain(stored, doc);
        break;
    default:
        pod_index_update(model, stored, retain(stored, doc));
    }
}

static bool asks_for_resources(const struct stored *stored)
{
    return stored->object.kind == KIND_POD || stored->object.kind == KIND_POD_GROUP;
}

/* Sets the object's fault, and returns what to decode: `doc`, or a trimmed copy in the scratch. */
static const struct doc *admit(struct model *model, struct stored *stored, const struct doc *doc)
{
    struct object *object = &stored->object;
    struct error error;
    uint32_t line;
    /* Of several faults, the one that is found last is told. */
    bool within_limits = limits_check(object->kind, doc, object->kept.size, &error);
    bool keeps_names = !asks_for_resources(stored) || unlisted_update(model, stored, doc, &error);
    bool understood = kept_check(object->kind, doc, &line, &error);

    object->fault = within_limits && keeps_names && understood
                        ? NULL
                        : arena_copy_text(&stored->interner.arena, error.message);
    if (within_limits && keeps_names)
        return doc;

    struct doc *trimmed = ARENA_NEW(&model->scratch, struct doc);
    *trimmed = doc_copy(&model->scratch, doc);
    if (!keeps_names)
        unlisted_trim(&model->dimensions, trimmed);
    limits_trim(&model->scratch, object->kind, trimmed);
    return trimmed;
}

/* For a pod whose template vouches for its spec. */
static bool is_sound_beside_spec(struct model *model, struct stored *stored, const struct doc *pod)
{
    struct doc rest = DOC_EMPTY_MAP;

    DOC_EACH_MEMBER (member, pod)
        if (!doc_member_has_key(member, bytes_of_text("spec")))
            doc_add(&model->scratch, &rest, member->key, member->value);
    admit(model, stored, &rest);
    return pod->type == DOC_MAP && !stored->object.fault;
}

/* Once an object's old version has let go of what it held. */
static void finish_change(struct model *model)
{
    struct text_list relisted = {0};

    model->columns.stale |= dimensions_review(&model->dimensions, &model->scratch, &relisted);
    ARRAY_EACH (name, &relisted)
        unlisted_note_change(model, *name);
    arena_reset(&model->scratch);
}

void model_update(struct model *model, struct stored *stored, struct bytes kept,
                  const struct doc *doc)
{
    /* Released last, so that what both versions share stays interned. */
    struct interner old = stored->interner;
    const char *old_fault = stored->object.fault ? stored->object.fault : "";

    stored->interner = (struct interner){.pool = &model->pool};
    set_remove(&model->outdated, stored);
    store_set_kept(&model->store, stored, kept);

    const struct pod_template *template =
        stored->object.kind == KIND_POD ? template_find(model, stored, doc) : NULL;

    if (template && is_sound_beside_spec(model, stored, doc))
        decode(model, stored, doc, template);
    else
        decode(model, stored, admit(model, stored, doc), NULL);
    if (!stored->object.fault || (stored->object.kind == KIND_POD && !stored->task))
        set_remove(&model->unannounced, stored);
    else if (!text_equal(stored->object.fault, old_fault))
        set_add(&model->unannounced, stored);
    interner_release(&old);
    finish_change(model);
}

void model_remove(struct model *model, struct stored *stored)
{
    struct error unused;

    ASSERT(!asks_for_resources(stored) || unlisted_update(model, stored, NULL, &unused));
    set_remove(&model->outdated, stored);
    set_remove(&model->unannounced, stored);
    decode(model, stored, NULL, NULL);
    store_remove(&model->store, stored);
    finish_change(model);
}

struct queue *model_queue(const struct model *model, const char *name)
{
    const struct stored *stored = store_find(&model->store, KIND_QUEUE, "", name);

    return stored && !stored->object.fault ? stored->queue : NULL;
}

struct node *model_node(const struct model *model, const char *name)
{
    struct node *node = table_find_named(&model->nodes_by_name, name);

    return node && node->index != NOT_LISTED ? node : NULL;
}

void model_mark_unreported(struct model *model, struct job *job)
{
    model->queues_unreported = true;
    if (job->awaits_report || !job->stored)
        return;
    job->awaits_report = true;
    job->report_slot = model->unreported.count;
    ARRAY_PUSH(&model->unreported, job);
}

void model_mark_reported(struct model *model, struct job *job)
{
    if (!job->awaits_report)
        return;
    job->awaits_report = false;
    model->unreported.items[model->unreported.count - 1]->report_slot = job->report_slot;
    ARRAY_SWAP_REMOVE(&model->unreported, job->report_slot);
}

int32_t doc_int32(const struct doc *doc, int32_t otherwise)
{
    int64_t value = doc_integer(doc, otherwise);

    return (int32_t)MAXIMUM(MINIMUM(value, INT32_MAX), INT32_MIN);
}

bool read_preemptable(const struct doc *metadata, bool *preemptable)
{
    static const char key[] = "volcano.sh/preemptable";
    const struct doc *value = doc_get(doc_get(metadata, "annotations"), key);

    if (!value)
        value = doc_get(doc_get(metadata, "labels"), key);
    if (value && !text_to_boolean(doc_text(value), preemptable))
        *preemptable = false;
    return value;
}
