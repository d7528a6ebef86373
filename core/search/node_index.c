#include "core/search/node_index.h"

#include "core/base/text.h"
#include "core/search/searcher.h"

enum {
    KEY_LIMIT = 8, /* Tenants choose the keys. */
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

/* Each of these adds the nodes that something may match, or returns false if they are too many. */

static bool add_labelled(struct cycle *cycle, const struct requirement *requirement,
                         struct node_list *nodes)
{
    const struct table *values =
        requirement->operation == OPERATION_IN && requirement->values.count <= PINNED_LIMIT
            ? values_of(cycle, requirement->key)
            : NULL;

    for (uint32_t i = 0; values && i < requirement->values.count; i++) {
        const struct labelled_nodes *labelled =
            table_find_named(values, requirement->values.items[i]);

        if (!labelled)
            continue;
        if (nodes->count + labelled->nodes.count > PINNED_LIMIT)
            return false;
        ARRAY_EACH (node, &labelled->nodes)
            ARENA_PUSH(cycle->arena, nodes, *node);
    }
    return values;
}

static bool add_selected(struct cycle *cycle, const struct selector *selector,
                         struct node_list *nodes)
{
    uint32_t count = nodes->count;

    ARRAY_EACH (requirement, &selector->requirements) {
        if (add_labelled(cycle, requirement, nodes))
            return true;
        nodes->count = count;
    }
    return false;
}

static bool add_named(struct cycle *cycle, const struct selector *fields, struct node_list *nodes)
{
    ARRAY_EACH (requirement, &fields->requirements) {
        if (fields->never || requirement->operation != OPERATION_IN ||
            !text_equal(requirement->key, "metadata.name"))
            continue;

        struct node *node = model_node(cycle->model, requirement->values.items[0]);
        if (node)
            ARENA_PUSH(cycle->arena, nodes, node);
        return nodes->count <= PINNED_LIMIT;
    }
    return false;
}

static int by_index(const void *left, const void *right)
{
    return COMPARE((*(struct node *const *)left)->index, (*(struct node *const *)right)->index);
}

const struct node_list *nodes_in_name_order(struct cycle *cycle, struct node_list nodes)
{
    uint32_t kept = 0;

    ARRAY_SORT(&nodes, by_index);
    ARRAY_EACH (node, &nodes)
        if (!kept || nodes.items[kept - 1] != *node)
            nodes.items[kept++] = *node;
    nodes.count = kept;
    return arena_copy(cycle->arena, &nodes, sizeof(nodes));
}

const struct node_list *nodes_that_may_match(struct cycle *cycle, const struct node_terms *terms,
                                             bool by_name_too)
{
    struct node_list nodes = {0};

    ARRAY_EACH (term, terms)
        if (!(by_name_too && add_named(cycle, &term->fields, &nodes)) &&
            !add_selected(cycle, &term->labels, &nodes))
            return NULL;
    return nodes_in_name_order(cycle, nodes);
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
    struct node_list nodes = {0};

    if ((!constraints->node_selector.requirements.count && !constraints->has_required_terms) ||
        cycle->request->plain || !selector_is_enforced(job_policy(task->job)))
        return NULL;
    if (add_selected(cycle, &constraints->node_selector, &nodes))
        return nodes_in_name_order(cycle, nodes);
    return constraints->has_required_terms
               ? nodes_that_may_match(cycle, &constraints->required_terms, true)
               : NULL;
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
