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

struct namespace_selectors {
    char *namespace;
    struct selector_index index;
};

static const struct requirement *file_selector(struct table *by_namespace, const char *namespace,
                                               const struct selector *selector, void *item)
{
    struct namespace_selectors *filed = table_find_named(by_namespace, namespace);

    if (!filed) {
        filed = NEW(struct namespace_selectors);
        filed->namespace = memory_copy_text(namespace);
        table_insert_named(by_namespace, filed);
    }
    return selector_index_add(&filed->index, selector, item);
}

static void unfile_selector(struct table *by_namespace, const char *namespace,
                            const struct requirement *anchor, const void *item)
{
    struct namespace_selectors *filed = table_find_named(by_namespace, namespace);

    if (!filed) /* An In requirement without values is filed under nothing. */
        return;
    selector_index_remove(&filed->index, anchor, item);
    if (!selector_index_is_empty(&filed->index))
        return;
    table_remove_named(by_namespace, filed);
    selector_index_deinit(&filed->index);
    free(filed->namespace);
    free(filed);
}

static struct item_list find_selectors(const struct table *by_namespace, const struct pod *pod,
                                       struct arena *arena)
{
    struct item_list found = {0};

    if (!by_namespace->count)
        return found;

    const struct namespace_selectors *wide = table_find_named(by_namespace, "");
    const struct namespace_selectors *own = table_find_named(by_namespace, pod->namespace);
    if (own)
        found = selector_index_find(&own->index, pod->labels, arena);
    if (wide && wide != own) {
        struct item_list more = selector_index_find(&wide->index, pod->labels, arena);

        ARRAY_EACH (item, &more)
            ARENA_PUSH(arena, &found, *item);
    }
    return found;
}

struct item_list pod_index_find_terms(const struct pod_index *pod_index, enum term_type type,
                                      const struct pod *pod, struct arena *arena)
{
    return find_selectors(&pod_index->terms[type], pod, arena);
}

struct item_list pod_index_find_services(const struct pod_index *pod_index, const struct pod *pod,
                                         struct arena *arena)
{
    return find_selectors(&pod_index->services, pod, arena);
}

static void index_terms(struct pod_index *pod_index, struct inter_pod_rules *inter_pod, int times)
{
    for (enum term_type type = TERM_REPELS; type < TERM_TYPE_COUNT; type++)
        ARRAY_EACH (term, &inter_pod->terms[type]) {
            struct table *terms = &pod_index->terms[type];
            const char *namespace = term->namespaces.count == 1 && term->namespace_selector.never
                                        ? term->namespaces.items[0]
                                        : "";

            if (times > 0)
                term->anchor = file_selector(terms, namespace, &term->selector, term);
            else
                unfile_selector(terms, namespace, term->anchor, term);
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

/* NULL if every index is in use, unless the caller `insists`. Building one costs a pass over all
 * pods, so selectors with more keys than there are indexes must not make them take turns. */
static struct label_index *spare_index(struct pod_index *pod_index, bool insists)
{
    struct label_index *oldest = pod_index->indexes;

    if (pod_index->index_count < POD_INDEX_KEY_LIMIT)
        return &pod_index->indexes[pod_index->index_count++];
    for (uint32_t i = 1; i < POD_INDEX_KEY_LIMIT; i++)
        if (pod_index->indexes[i].last_use < oldest->last_use)
            oldest = &pod_index->indexes[i];
    if (!insists && pod_index->uses - oldest->last_use < POD_INDEX_IDLE_USES)
        return NULL;
    drop_index(oldest);
    return oldest;
}

/* The tasks in view by their value of that label, or with NULL by namespace; only the second can
 * always be had. Valid until the next call. */
static const struct postings *index_by(struct model *model, const char *key, struct arena *arena)
{
    struct pod_index *pod_index = &model->pod_index;
    struct label_index *index = pod_index->indexes;

    pod_index->uses++;
    while (index < pod_index->indexes + pod_index->index_count && index->key != key)
        index++;
    if (index == pod_index->indexes + pod_index->index_count) {
        index = spare_index(pod_index, !key);
        if (!index)
            return NULL;

        struct task_list everyone = pod_index_everyone(model, arena);
        *index = (struct label_index){.interner.pool = &model->pool};
        index->key = key ? intern_text(&index->interner, key) : NULL;
        ARRAY_EACH (task, &everyone)
            index_task(index, *task, 1);
    }
    index->last_use = pod_index->uses;
    return &index->tasks;
}

static void collect(struct task_list *tasks, const struct postings *index, struct label label,
                    struct arena *arena)
{
    const struct table *set = postings_find(index, label);

    TABLE_EACH (struct task, task, set)
        ARENA_PUSH(arena, tasks, task);
}

/* The indexed In requirement that the fewest tasks meet, or NULL. */
static const struct requirement *narrowest(struct model *model, const struct selector *selector,
                                           struct arena *arena)
{
    const struct requirement *best = NULL;
    size_t least = SIZE_MAX;

    ARRAY_EACH (requirement, &selector->requirements) {
        const struct postings *index = requirement->operation == OPERATION_IN && least
                                           ? index_by(model, requirement->key, arena)
                                           : NULL;
        size_t count = 0;

        if (!index)
            continue;
        ARRAY_EACH (value, &requirement->values)
            count += postings_find(index, (struct label){requirement->key, *value})->count;
        if (count < least) {
            least = count;
            best = requirement;
        }
    }
    return best;
}

struct task_list pod_index_find(struct model *model, const struct selector *selector,
                                const char *namespace, struct arena *arena)
{
    struct task_list found = {0};

    if (selector->never)
        return found;

    const struct requirement *anchor = narrowest(model, selector, arena);
    const struct postings *index = anchor ? index_by(model, anchor->key, arena) : NULL;
    if (index) {
        ARRAY_EACH (value, &anchor->values)
            if (value == anchor->values.items || value[-1] != *value)
                collect(&found, index, (struct label){anchor->key, *value}, arena);
        return found;
    }
    index = namespace ? index_by(model, NULL, arena) : NULL;
    if (!index)
        return pod_index_everyone(model, arena);
    collect(&found, index, (struct label){NULL, namespace}, arena);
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
        unfile_selector(&model->pod_index.services, stored->object.namespace,
                        stored->selection->anchor, stored->selection);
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

        selection->anchor = file_selector(&model->pod_index.services, stored->object.namespace,
                                          &selection->selector, selection);
        stored->selection = selection;
    }
}

void pod_index_deinit(struct pod_index *pod_index)
{
    for (uint32_t i = 0; i < pod_index->index_count; i++)
        drop_index(&pod_index->indexes[i]);
    for (enum term_type type = 0; type < TERM_TYPE_COUNT; type++)
        table_deinit(&pod_index->terms[type]);
    table_deinit(&pod_index->services);
}
