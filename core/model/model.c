#include "core/model/model.h"

#include "core/base/text.h"
#include "core/record/kept.h"

void model_init(struct model *model, const struct settings *settings)
{
    *model = (struct model){.settings = settings, .columns.stale = true};
    dimensions_init(&model->dimensions);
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
static void decode(struct model *model, struct stored *stored, const struct doc *doc)
{
    switch (stored->object.kind) {
    case KIND_POD:
        task_update(model, stored, doc);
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
    case KIND_NODE_SHARD:
        model->columns.stale = true;
        model->queues_unreported = true;
        retain(stored, doc);
        break;
    default:
        pod_index_update(model, stored, retain(stored, doc));
    }
    arena_reset(&model->scratch);
}

void model_update(struct model *model, struct stored *stored, struct bytes kept,
                  const struct doc *doc)
{
    /* Released last, so that what both versions share stays interned. */
    struct interner old = stored->interner;
    struct error error;
    uint32_t line;

    stored->interner = (struct interner){.pool = &model->pool};
    store_set_kept(&model->store, stored, kept);
    stored->object.fault = kept_check(stored->object.kind, doc, &line, &error)
                               ? NULL
                               : arena_copy_text(&stored->interner.arena, error.message);
    decode(model, stored, doc);
    interner_release(&old);
}

void model_remove(struct model *model, struct stored *stored)
{
    decode(model, stored, NULL);
    store_remove(&model->store, stored);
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
