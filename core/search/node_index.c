#include "core/search/node_index.h"

#include "core/base/text.h"
#include "core/search/searcher.h"

enum {
    KEY_LIMIT = 8,     /* Tenants choose the keys. */
    PINNED_LIMIT = 32, /* A longer list saves too little. */
};

struct labelled_nodes {
    const char *value;
    struct node_list nodes;
};

struct node_index {
    struct arena arena;
    struct indexed_key {
        const char *key;
        struct table by_value;
    } keys[KEY_LIMIT];
    uint32_t count;
};

static void fill(struct node_index *index, struct indexed_key *indexed,
                 const struct node_list *nodes)
{
    ARRAY_EACH (node, nodes) {
        const char *value = labels_get((*node)->machine.labels, indexed->key);
        struct labelled_nodes *labelled =
            value ? table_find_named(&indexed->by_value, value) : NULL;

        if (value && !labelled) {
            labelled = ARENA_NEW(&index->arena, struct labelled_nodes);
            labelled->value = value;
            table_insert_named(&indexed->by_value, labelled);
        }
        if (labelled && labelled->nodes.count <= PINNED_LIMIT)
            ARENA_PUSH(&index->arena, &labelled->nodes, *node);
    }
}

static const struct table *values_of(struct cycle *cycle, const char *key)
{
    if (!cycle->searcher->node_index)
        cycle->searcher->node_index = NEW(struct node_index);

    struct node_index *index = cycle->searcher->node_index;
    for (uint32_t i = 0; i < index->count; i++)
        if (text_equal(index->keys[i].key, key))
            return &index->keys[i].by_value;
    if (index->count == KEY_LIMIT)
        return NULL;

    struct indexed_key *indexed = &index->keys[index->count++];
    indexed->key = arena_copy_text(&index->arena, key);
    fill(index, indexed, &cycle->columns->nodes);
    return &indexed->by_value;
}

static const struct node_list *pinned_by(struct cycle *cycle, const struct selector *selector)
{
    static const struct node_list none = {0};

    ARRAY_EACH (requirement, &selector->requirements) {
        const struct table *values =
            requirement->operation == OPERATION_IN && requirement->values.count == 1
                ? values_of(cycle, requirement->key)
                : NULL;
        const struct labelled_nodes *labelled =
            values ? table_find_named(values, requirement->values.items[0]) : NULL;

        if (values && (!labelled || labelled->nodes.count <= PINNED_LIMIT))
            return labelled ? &labelled->nodes : &none;
    }
    return NULL;
}

static bool selector_is_enforced(const struct policy *policy)
{
    bool enforced = false;

    EACH_PARTICIPANT (policy, HOOK_FILTER) {
        if (!self->plugin->fixed_filter)
            continue;
        if (!self->plugin->enforces_selector || !self->plugin->enforces_selector(self))
            return false;
        enforced = true;
    }
    return enforced;
}

const struct node_list *nodes_pinned_to(struct cycle *cycle, const struct task *task)
{
    const struct constraints *constraints = task->pod.shape->constraints;
    bool one_term = constraints->has_required_terms && constraints->required_terms.count == 1;

    if ((!constraints->node_selector.requirements.count && !one_term) || cycle->request->plain ||
        !selector_is_enforced(job_policy(task->job)))
        return NULL;

    const struct node_list *nodes = pinned_by(cycle, &constraints->node_selector);
    return nodes || !one_term ? nodes
                              : pinned_by(cycle, &constraints->required_terms.items[0].labels);
}

void node_index_destroy(struct node_index *index)
{
    if (!index)
        return;
    for (uint32_t i = 0; i < index->count; i++)
        table_deinit(&index->keys[i].by_value);
    arena_deinit(&index->arena);
    free(index);
}
