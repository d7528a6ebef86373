#include "core/model/columns.h"

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/model/shard.h"

static double *new_array(struct columns *columns)
{
    return ARENA_ARRAY(&columns->arena, double, columns->padded_count);
}

static void fill_column(struct column *column, uint32_t dimension, const struct node *node)
{
    double used = tally_real(&node->used, dimension);
    double idle = column->allocatable[node->index] - used;

    column->used[node->index] = used;
    column->idle[node->index] = idle;
    column->future[node->index] = idle + to_real(tally_get(&node->releasing, dimension) -
                                                 tally_get(&node->pipelined, dimension));
}

static void fill_node(struct columns *columns, const struct node *node)
{
    ARRAY_EACH (dimension, &columns->made)
        fill_column(columns->by_dimension.items[*dimension], *dimension, node);
    for (size_t load = 0; load < LOAD_COUNT; load++)
        columns->view_load[load][node->index] = to_real(node->view_load[load]);
    columns->view_count[node->index] = node->view_count;
}

const struct column *columns_get(struct columns *columns, uint32_t dimension)
{
    while (columns->by_dimension.count <= dimension)
        ARENA_PUSH(&columns->arena, &columns->by_dimension, NULL);
    if (columns->by_dimension.items[dimension])
        return columns->by_dimension.items[dimension];

    struct column *column = ARENA_NEW(&columns->arena, struct column);
    *column = (struct column){new_array(columns), new_array(columns), new_array(columns),
                              new_array(columns)};
    for (uint32_t i = 0; i < columns->nodes.count; i++) {
        const struct node *node = columns->nodes.items[i];

        nodes_prefetch(&columns->nodes, i);
        column->allocatable[i] = (double)amounts_get(&node->machine.allocatable, dimension);
        fill_column(column, dimension, node);
    }
    ARENA_PUSH(&columns->arena, &columns->made, dimension);
    return columns->by_dimension.items[dimension] = column;
}

void columns_touch(struct columns *columns, const struct node *node)
{
    if (columns->stale || node->index == NOT_LISTED)
        return;
    fill_node(columns, node);
    columns->change_log[++columns->clock % CHANGE_LOG_LENGTH] = node->index;
    columns->changed_at[node->index] = columns->clock;
}

/* Whether --node-selector lets the scheduler use it. */
static bool is_selected(const struct settings *settings, const struct labels *labels)
{
    ARRAY_EACH (pair, &settings->node_selectors)
        ARRAY_EACH (label, labels) {
            size_t length = strlen(label->key);

            if (!strncmp(*pair, label->key, length) && (*pair)[length] == ':' &&
                text_equal(*pair + length + 1, label->value))
                return true;
        }
    return !settings->node_selectors.count;
}

static void list_node(struct model *model, struct node *node)
{
    struct columns *columns = &model->columns;

    node->index = columns->nodes.count;
    node->in_shard = model->settings->sharding_mode == SHARDING_NONE;
    ARENA_PUSH(&columns->arena, &columns->nodes, node);
    ARRAY_EACH (taint, &node->machine.taints)
        columns->any_soft_taint |= taint->effect == EFFECT_PREFER_NO_SCHEDULE;
    tally_add(NULL, &columns->total, &node->machine.allocatable, 1);
    tally_add_tally(NULL, &columns->used, &node->used, 1);
}

void columns_refresh(struct model *model)
{
    struct columns *columns = &model->columns;
    uint64_t epoch = columns->epoch;

    if (!columns->stale)
        return;
    columns_deinit(columns);
    *columns = (struct columns){.epoch = epoch + 1};

    struct stored_list nodes = store_sorted(&model->store, KIND_NODE, NULL);
    ARRAY_EACH (stored, &nodes) {
        (*stored)->node->index = NOT_LISTED;
        if (is_selected(model->settings, (*stored)->node->machine.labels))
            list_node(model, (*stored)->node);
    }
    columns->padded_count = (columns->nodes.count / COLUMN_BLOCK + 1) * COLUMN_BLOCK;
    columns->changed_at = ARENA_ARRAY(&columns->arena, uint64_t, columns->padded_count);
    columns->view_count = new_array(columns);
    for (size_t load = 0; load < LOAD_COUNT; load++)
        columns->view_load[load] = new_array(columns);
    for (size_t load = 0; load < COUNT_OF(columns->own_room); load++) {
        columns->own_room[load] = new_array(columns);
        ARRAY_EACH (node, &columns->nodes)
            columns->own_room[load][(*node)->index] = (double)(*node)->machine.own_room[load];
    }
    ARRAY_EACH (node, &columns->nodes)
        fill_node(columns, *node);

    struct text_list shard = shard_nodes(model, &columns->arena);
    ARRAY_EACH (name, &shard) {
        struct node *node = model_node(model, *name);

        if (node)
            node->in_shard = true;
    }
}

void columns_deinit(struct columns *columns)
{
    tally_deinit(&columns->total);
    tally_deinit(&columns->used);
    arena_deinit(&columns->arena);
}
