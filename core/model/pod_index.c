#include "core/model/pod_index.h"

#include "core/model/model.h"

static void index_task(struct label_index *index, struct task *task, int times)
{
    const char *value =
        index->key ? labels_find(task->pod.labels, index->key) : task->pod.namespace;

    if (value && times > 0)
        postings_add(&index->tasks, (struct label){index->key, value}, task);
    else if (value)
        postings_remove(&index->tasks, (struct label){index->key, value}, task);
}

static void index_terms(struct pod_index *pod_index, struct inter_pod_rules *inter_pod, int times)
{
    for (enum term_type type = TERM_REPELS; type < TERM_TYPE_COUNT; type++)
        ARRAY_EACH (term, &inter_pod->terms[type]) {
            if (times > 0)
                term->anchor = selector_index_add(&pod_index->terms[type], &term->selector, term);
            else
                selector_index_remove(&pod_index->terms[type], term->anchor, term);
        }
}

void pod_index_count(struct pod_index *pod_index, struct task *task, int times)
{
    struct inter_pod_rules *inter_pod = task->pod.inter_pod;

    pod_index->log[pod_index->clock++ % POD_INDEX_LOG_LENGTH] =
        (struct view_change){task, task->at.node, times};
    for (uint32_t i = 0; i < pod_index->index_count; i++)
        index_task(&pod_index->indexes[i], task, times);
    if (!inter_pod)
        return;
    if (times < 0)
        set_remove(&inter_pod->residents, task);
    if (!inter_pod->residents.count)
        index_terms(pod_index, inter_pod, times);
    if (times > 0)
        set_add(&inter_pod->residents, task);
}

struct task_list pod_index_everyone(const struct model *model, struct arena *arena)
{
    struct task_list everyone = {0};

    TABLE_EACH (struct node, node, &model->nodes_by_name)
        ARRAY_EACH (task, &node->tasks)
            if ((*task)->at.in_view)
                ARENA_PUSH(arena, &everyone, *task);
    return everyone;
}

static void drop_index(struct label_index *index)
{
    postings_deinit(&index->tasks);
    interner_release(&index->interner);
}

static struct label_index *spare_index(struct pod_index *pod_index)
{
    struct label_index *oldest = pod_index->indexes;

    if (pod_index->index_count < POD_INDEX_KEY_LIMIT)
        return &pod_index->indexes[pod_index->index_count++];
    for (uint32_t i = 1; i < POD_INDEX_KEY_LIMIT; i++)
        if (pod_index->indexes[i].last_use < oldest->last_use)
            oldest = &pod_index->indexes[i];
    drop_index(oldest);
    return oldest;
}

/* The tasks in view with that label. Valid until the next call. */
static const struct table *tasks_with(struct model *model, struct label label, struct arena *arena)
{
    struct pod_index *pod_index = &model->pod_index;
    struct label_index *index = pod_index->indexes;

    while (index < pod_index->indexes + pod_index->index_count && index->key != label.key)
        index++;
    if (index == pod_index->indexes + pod_index->index_count) {
        struct task_list everyone = pod_index_everyone(model, arena);

        index = spare_index(pod_index);
        *index = (struct label_index){.interner.pool = &model->pool};
        index->key = label.key ? intern_text(&index->interner, label.key) : NULL;
        ARRAY_EACH (task, &everyone)
            index_task(index, *task, 1);
    }
    index->last_use = ++pod_index->uses;
    return postings_find(&index->tasks, label);
}

/* The In requirement that the fewest tasks meet, or NULL. */
static const struct requirement *narrowest(struct model *model, const struct selector *selector,
                                           struct arena *arena)
{
    const struct requirement *best = NULL;
    size_t least = SIZE_MAX;

    ARRAY_EACH (requirement, &selector->requirements) {
        size_t count = 0;

        if (requirement->operation != OPERATION_IN)
            continue;
        ARRAY_EACH (value, &requirement->values)
            count += tasks_with(model, (struct label){requirement->key, *value}, arena)->count;
        if (count < least) {
            least = count;
            best = requirement;
        }
    }
    return best;
}

static bool is_repeat(const struct text_list *atoms, uint32_t index)
{
    for (uint32_t i = 0; i < index; i++)
        if (atoms->items[i] == atoms->items[index])
            return true;
    return false;
}

static void collect(struct task_list *tasks, const struct table *set, struct arena *arena)
{
    TABLE_EACH (struct task, task, set)
        ARENA_PUSH(arena, tasks, task);
}

struct task_list pod_index_find(struct model *model, const struct selector *selector,
                                const char *namespace, struct arena *arena)
{
    struct task_list found = {0};

    if (selector->never)
        return found;

    const struct requirement *anchor = narrowest(model, selector, arena);
    if (anchor) {
        for (uint32_t i = 0; i < anchor->values.count; i++) {
            struct label label = {anchor->key, anchor->values.items[i]};

            if (!is_repeat(&anchor->values, i))
                collect(&found, tasks_with(model, label, arena), arena);
        }
    } else if (namespace) {
        collect(&found, tasks_with(model, (struct label){NULL, namespace}, arena), arena);
    } else {
        found = pod_index_everyone(model, arena);
    }
    return found;
}

static struct selection *read_selection(struct stored *stored, const struct doc *selector,
                                        bool is_map)
{
    struct interner *interner = &stored->interner;
    struct selection *selection = ARENA_NEW(&interner->arena, struct selection);

    selection->namespace = intern_text(interner, stored->object.namespace);
    if (is_map)
        selector_require_all(interner, &selection->selector, selector);
    else
        selection->selector = selector_read(interner, selector);
    return selection;
}

void pod_index_update(struct model *model, struct stored *stored, const struct doc *doc)
{
    enum kind kind = stored->object.kind;
    const struct doc *selector = doc_path(doc, "spec.selector");

    if (kind == KIND_SERVICE && stored->selection) {
        selector_index_remove(&model->pod_index.services, stored->selection->anchor,
                              stored->selection);
        stored->selection = NULL;
    }
    if (!doc || stored->object.fault)
        return;
    if (kind == KIND_NAMESPACE) {
        stored->labels = labels_intern(&stored->interner, doc_path(doc, "metadata.labels"));
    } else if (kind_is_spreading_controller(kind)) {
        stored->selection = read_selection(stored, selector, kind == KIND_REPLICATION_CONTROLLER);
    } else if (kind == KIND_SERVICE && doc_count(selector)) {
        struct selection *selection = read_selection(stored, selector, true);

        selection->anchor =
            selector_index_add(&model->pod_index.services, &selection->selector, selection);
        stored->selection = selection;
    }
}

void pod_index_deinit(struct pod_index *pod_index)
{
    for (uint32_t i = 0; i < pod_index->index_count; i++)
        drop_index(&pod_index->indexes[i]);
    for (enum term_type type = 0; type < TERM_TYPE_COUNT; type++)
        selector_index_deinit(&pod_index->terms[type]);
    selector_index_deinit(&pod_index->services);
}
