/* score_classes.c - divides the nodes by every topology label and fixed score that a task's scores
 * read. A label that each node has a value of its own for, such as the host name, would leave a
 * class for each node. There the nodes that hold counted pods become exceptions instead.
 *
 * A division costs a few passes over the nodes, and is kept until a Node changes. */
#include "core/plugins/nodes/score_classes.h"

struct division {
    struct shared shared;
    uint32_t *of_node;
    uint32_t count;
};

/* A topology label that divides the nodes. */
struct divider {
    const struct domain_map *map;
    bool by_presence; /* Only into those that have it and those that do not. */
};

struct divider_list ARRAY_OF(struct divider);

/* The nodes of one old class that have one value. */
struct subclass {
    uint64_t old_class;
    int64_t value;
    uint32_t number;
};

static bool is_subclass(const void *item, const void *key)
{
    const struct subclass *left = item, *right = key;

    return left->old_class == right->old_class && left->value == right->value;
}

/* Splits each class by `values`, which is indexed by node. */
static void split(struct domain_counts *counted_pods, struct division *division,
                  const int64_t *values)
{
    struct table seen = {0};

    division->count = 0;
    for (uint32_t node = 0; node < counted_pods->cycle->columns->nodes.count; node++) {
        const struct subclass wanted = {division->of_node[node], values[node], division->count};
        const uint64_t hash = hash_bytes(&wanted.value, sizeof(wanted.value), wanted.old_class);
        const struct subclass *found = table_find(&seen, hash, is_subclass, &wanted);

        if (!found) {
            table_insert(&seen, hash, arena_copy(&counted_pods->scratch, &wanted, sizeof(wanted)));
            division->count++;
        }
        division->of_node[node] = found ? found->number : wanted.number;
    }
    table_deinit(&seen);
}

static void divide(struct domain_counts *counted_pods, struct division *division,
                   const struct divider_list *dividers, const struct fixed_scores *fixed)
{
    const uint32_t node_count = counted_pods->cycle->columns->nodes.count;
    int64_t *values = ARENA_ARRAY(&counted_pods->scratch, int64_t, node_count);

    division->of_node = ARENA_ARRAY(&division->shared.interner.arena, uint32_t, node_count);
    division->count = 1;
    ARRAY_EACH (divider, dividers) {
        for (uint32_t node = 0; node < node_count; node++) {
            const uint32_t domain = divider->map->of_node[node];

            values[node] = divider->by_presence ? domain != NO_DOMAIN : domain;
        }
        split(counted_pods, division, values);
    }
    if (fixed->any_preference) {
        for (uint32_t node = 0; node < node_count; node++)
            values[node] = fixed->nodes[node].preference;
        split(counted_pods, division, values);
    }
    if (fixed->any_taint) {
        for (uint32_t node = 0; node < node_count; node++)
            values[node] = fixed->nodes[node].taints;
        split(counted_pods, division, values);
    }
}

static const struct division *get_division(struct domain_counts *counted_pods,
                                           const struct divider_list *dividers,
                                           const struct score_inputs *inputs)
{
    const bool reads_fixed = inputs->fixed->any_preference || inputs->fixed->any_taint;
    bool fresh;

    domain_counts_key_start(counted_pods, 'd');
    domain_counts_key_number(counted_pods, reads_fixed ? inputs->constraints->shared.serial : 0);
    ARRAY_EACH (divider, dividers)
        domain_counts_key_number(counted_pods,
                                 divider->map->shared.serial << 1 | divider->by_presence);

    struct division *division =
        domain_counts_keep(counted_pods, sizeof(*division),
                           counted_pods->cycle->columns->nodes.count * sizeof(uint32_t), &fresh);
    if (fresh)
        divide(counted_pods, division, dividers, inputs->fixed);
    return division;
}

static void add_divider(struct domain_counts *counted_pods, struct divider_list *dividers,
                        struct divider divider)
{
    ARRAY_EACH (earlier, dividers)
        if (earlier->map == divider.map && earlier->by_presence == divider.by_presence)
            return;
    ARENA_PUSH(&counted_pods->scratch, dividers, divider);
}

/* Beyond this many, scoring every node is about as quick. */
static uint32_t length_limit(const struct domain_counts *counted_pods)
{
    return counted_pods->cycle->columns->nodes.count / 4 + 8;
}

static bool add_exceptions(struct domain_counts *counted_pods, const struct headcount *headcount,
                           struct node_classes *classes)
{
    if (classes->exceptions.count + headcount->occupied.count > length_limit(counted_pods))
        return false;
    ARRAY_EACH (domain, &headcount->occupied)
        ARENA_PUSH(&counted_pods->scratch, &classes->exceptions,
                   headcount->map->only_node[*domain]);
    return true;
}

bool score_classes_find(struct domain_counts *counted_pods, const struct score_inputs *inputs,
                        struct node_classes *classes)
{
    struct divider_list dividers = {0};

    *classes = (struct node_classes){.owner = counted_pods};
    ARRAY_EACH (credit, inputs->credits) {
        if (!(*credit)->map->only_node)
            add_divider(counted_pods, &dividers, (struct divider){(*credit)->map, false});
        else if (!add_exceptions(counted_pods, *credit, classes))
            return false;
    }
    ARRAY_EACH (count, &inputs->spread->counts) {
        if (!count->per_node || count->map->has_unlabelled)
            add_divider(counted_pods, &dividers, (struct divider){count->map, count->per_node});
        if (count->per_node && !add_exceptions(counted_pods, count->pods, classes))
            return false;
    }

    const struct division *division = get_division(counted_pods, &dividers, inputs);
    classes->serial = division->shared.serial;
    classes->of_node = division->of_node;
    classes->count = division->count;
    return division->count <= length_limit(counted_pods);
}
