/* evaluate.c - walks the tree of an expression.
 *
 * An error is a value, and the first one among a node's operands is the node's result. The
 * exceptions are &&, ||, all() and exists(): an operand that settles the answer wins over an error
 * on either side of it. Every node costs a unit, and every loop ends once the run is stopped. */
#include "core/cel/tree.h"

#include <inttypes.h>

struct cel_walk {
    struct cel_run *run;
    struct cel_value *slots;
};

static struct cel_value evaluate(struct cel_walk *walk, const struct cel_node *node);

static struct cel_value operand(struct cel_walk *walk, const struct cel_node *node, uint32_t index)
{
    return evaluate(walk, node->operands.items[index]);
}

/* The value if it has that type, and otherwise an error. */
static struct cel_value as_type(struct cel_value value, enum cel_type type)
{
    return value.type == type || value.type == CEL_ERROR ? value : CEL_NO_OVERLOAD;
}

static struct cel_value evaluate_call(struct cel_walk *walk, const struct cel_node *node)
{
    struct cel_call call = {
        .run = walk->run, .count = node->operands.count, .pattern = node->pattern};

    for (uint32_t i = 0; i < call.count; i++)
        if ((call.arguments[i] = operand(walk, node, i)).type == CEL_ERROR)
            return call.arguments[i];
    return cel_overloads_call(&node->overloads, &call);
}

/* Folds one more operand into the result of || (`settling` is true) or && (false). Returns whether
 * the result is settled. */
static bool fold_logic(struct cel_value *result, struct cel_value next, bool settling)
{
    bool settles = next.type == CEL_BOOL && next.boolean == settling;

    if (settles || result->type != CEL_ERROR)
        *result = as_type(next, CEL_BOOL);
    return settles;
}

static struct cel_value evaluate_logic(struct cel_walk *walk, const struct cel_node *node)
{
    bool settling = node->kind == CEL_NODE_OR;
    struct cel_value result = CEL_OF_BOOL(!settling);

    for (uint32_t i = 0; i < node->operands.count && !walk->run->stopped; i++)
        if (fold_logic(&result, operand(walk, node, i), settling))
            break;
    return result;
}

static struct cel_value missing(struct cel_run *run, const char *what, struct cel_value key)
{
    if (!cel_charge(run, 16))
        return cel_stopped(run);
    if (key.type == CEL_STRING)
        return CEL_OF_ERROR(
            arena_printf(run->arena, "%s: %.*s", what, (int)MINIMUM(key.count, 100), key.text));
    if (key.type == CEL_INT)
        return CEL_OF_ERROR(arena_printf(run->arena, "%s: %" PRId64, what, key.integer));
    return CEL_OF_ERROR(what);
}

/* The item as an optional, or an error if the types allow no look-up. */
static struct cel_value look_up(struct cel_run *run, struct cel_value container,
                                struct cel_value key)
{
    static const struct cel_value EMPTY_MAP = {.type = CEL_MAP};
    const struct cel_value *item = NULL;

    if (container.type == CEL_MAP) {
        item = cel_map_find(run, container, key);
        if (!item && container.defaults_to_empty)
            item = &EMPTY_MAP;
    } else if (container.type == CEL_LIST) {
        if (key.type == CEL_DOUBLE && key.real >= 0 && key.real < UINT32_MAX &&
            key.real == (uint32_t)key.real)
            key = CEL_OF_INT((uint32_t)key.real);
        if (key.type != CEL_INT && key.type != CEL_UINT)
            return CEL_NO_OVERLOAD;
        item = key.natural < container.count ? &container.items[key.natural] : NULL;
    } else {
        return missing(run, "no such key", key);
    }
    return CEL_VALUE(CEL_OPTIONAL, .count = item != NULL, .items = item);
}

/* Indexing an optional gives an optional, so that a.?b.c needs only one question mark. */
static struct cel_value evaluate_index(struct cel_walk *walk, const struct cel_node *node)
{
    struct cel_value container = operand(walk, node, 0);
    bool is_optional = container.type == CEL_OPTIONAL;

    if (container.type == CEL_ERROR)
        return container;
    if (is_optional && !container.count)
        return node->kind == CEL_NODE_HAS ? CEL_OF_BOOL(false) : container;

    struct cel_value key = operand(walk, node, 1);
    if (key.type == CEL_ERROR)
        return key;

    struct cel_value found = look_up(walk->run, is_optional ? *container.items : container, key);
    if (found.type != CEL_ERROR && node->kind == CEL_NODE_HAS)
        return CEL_OF_BOOL(found.count);
    if (found.type == CEL_ERROR || is_optional || node->kind == CEL_NODE_OPTIONAL_INDEX)
        return found;
    if (found.count)
        return *found.items;
    return missing(walk->run, container.type == CEL_LIST ? "index out of bounds" : "no such key",
                   key);
}

static struct cel_value evaluate_list(struct cel_walk *walk, const struct cel_node *node)
{
    struct cel_value_list list = {0};

    ARRAY_EACH (item, &node->operands) {
        struct cel_value value = evaluate(walk, *item);

        if ((*item)->if_present)
            value = as_type(value, CEL_OPTIONAL);
        if (value.type == CEL_ERROR)
            return value;
        if (!(*item)->if_present || value.count)
            ARENA_PUSH(walk->run->arena, &list, (*item)->if_present ? *value.items : value);
    }
    return cel_of_list(list);
}

static struct cel_value map_of(struct cel_value_list entries)
{
    return CEL_VALUE(CEL_MAP, .count = entries.count / 2, .items = entries.items);
}

static struct cel_value evaluate_map(struct cel_walk *walk, const struct cel_node *node)
{
    struct cel_value_list entries = {0};

    for (uint32_t i = 0; i < node->operands.count; i += 2) {
        bool if_present = node->operands.items[i]->if_present;
        struct cel_value key = operand(walk, node, i);
        struct cel_value value = operand(walk, node, i + 1);

        if (if_present)
            value = as_type(value, CEL_OPTIONAL);
        if (key.type == CEL_ERROR || value.type == CEL_ERROR)
            return key.type == CEL_ERROR ? key : value;
        if (key.type != CEL_BOOL && key.type != CEL_INT && key.type != CEL_UINT &&
            key.type != CEL_STRING)
            return CEL_OF_ERROR("unsupported key type");
        if (if_present && !value.count)
            continue;
        if (cel_map_find(walk->run, map_of(entries), key))
            return CEL_OF_ERROR("repeated key");
        ARENA_PUSH(walk->run->arena, &entries, key);
        ARENA_PUSH(walk->run->arena, &entries, if_present ? *value.items : value);
    }
    return map_of(entries);
}

static struct cel_value evaluate_optional(struct cel_walk *walk, const struct cel_node *node)
{
    struct cel_value optional = as_type(operand(walk, node, 0), CEL_OPTIONAL);

    if (optional.type == CEL_ERROR)
        return optional;
    if (node->kind == CEL_NODE_OR_OPTIONAL)
        return optional.count ? optional : as_type(operand(walk, node, 1), CEL_OPTIONAL);
    if (node->kind == CEL_NODE_OR_VALUE)
        return optional.count ? *optional.items : operand(walk, node, 1);
    if (!optional.count)
        return optional;
    walk->slots[node->slot] = *optional.items;

    struct cel_value result = operand(walk, node, 1);
    return node->kind == CEL_NODE_OPTIONAL_MAP ? cel_some(walk->run, result)
                                               : as_type(result, CEL_OPTIONAL);
}

/* One variable is a list's item or a map's key; two are the index or key, and the value. Returns
 * the first. */
static struct cel_value set_variables(struct cel_walk *walk, const struct cel_node *loop,
                                      struct cel_value range, uint32_t index)
{
    struct cel_value *slots = &walk->slots[loop->slot];
    bool is_map = range.type == CEL_MAP;

    slots[0] = range.items[is_map ? 2 * index : index];
    if (loop->variable_count == 2) {
        slots[1] = range.items[is_map ? 2 * index + 1 : index];
        if (!is_map)
            slots[0] = CEL_OF_INT(index);
    }
    return slots[0];
}

static struct cel_value quantify(struct cel_walk *walk, const struct cel_node *loop,
                                 struct cel_value range)
{
    bool settling = loop->kind == CEL_NODE_EXISTS;
    struct cel_value result = CEL_OF_BOOL(!settling);

    for (uint32_t i = 0; i < range.count && !walk->run->stopped; i++) {
        set_variables(walk, loop, range, i);
        if (fold_logic(&result, operand(walk, loop, 1), settling))
            break;
    }
    return result;
}

static struct cel_value collect(struct cel_walk *walk, const struct cel_node *loop,
                                struct cel_value range)
{
    bool transforms = loop->kind == CEL_NODE_TO_LIST || loop->kind == CEL_NODE_TO_MAP;
    bool has_test = !transforms || loop->operands.count == 3;
    struct cel_value_list results = {0};

    for (uint32_t i = 0; i < range.count; i++) {
        struct cel_value first = set_variables(walk, loop, range, i);
        struct cel_value passes =
            has_test ? as_type(operand(walk, loop, 1), CEL_BOOL) : CEL_OF_BOOL(true);

        if (passes.type == CEL_ERROR)
            return passes;
        if (!passes.boolean)
            continue;

        struct cel_value result = transforms ? operand(walk, loop, 1 + has_test) : first;
        if (result.type == CEL_ERROR)
            return result;
        if (loop->kind == CEL_NODE_TO_MAP)
            ARENA_PUSH(walk->run->arena, &results, first);
        ARENA_PUSH(walk->run->arena, &results, result);
    }
    if (loop->kind == CEL_NODE_EXISTS_ONE)
        return CEL_OF_BOOL(results.count == 1);
    return loop->kind == CEL_NODE_TO_MAP ? map_of(results) : cel_of_list(results);
}

static struct cel_value evaluate_loop(struct cel_walk *walk, const struct cel_node *loop)
{
    struct cel_value range = operand(walk, loop, 0);

    if (range.type != CEL_LIST && range.type != CEL_MAP)
        return as_type(range, CEL_LIST);
    if (loop->kind == CEL_NODE_ALL || loop->kind == CEL_NODE_EXISTS)
        return quantify(walk, loop, range);
    return collect(walk, loop, range);
}

static struct cel_value evaluate_conditional(struct cel_walk *walk, const struct cel_node *node)
{
    struct cel_value condition = as_type(operand(walk, node, 0), CEL_BOOL);

    return condition.type == CEL_ERROR ? condition : operand(walk, node, 2 - condition.boolean);
}

static struct cel_value evaluate(struct cel_walk *walk, const struct cel_node *node)
{
    if (!cel_charge(walk->run, 1))
        return cel_stopped(walk->run);
    switch (node->kind) {
    case CEL_NODE_CONSTANT:
        return node->value;
    case CEL_NODE_VARIABLE:
        return walk->slots[node->slot];
    case CEL_NODE_CALL:
        return evaluate_call(walk, node);
    case CEL_NODE_AND:
    case CEL_NODE_OR:
        return evaluate_logic(walk, node);
    case CEL_NODE_CONDITIONAL:
        return evaluate_conditional(walk, node);
    case CEL_NODE_INDEX:
    case CEL_NODE_OPTIONAL_INDEX:
    case CEL_NODE_HAS:
        return evaluate_index(walk, node);
    case CEL_NODE_LIST:
        return evaluate_list(walk, node);
    case CEL_NODE_MAP:
        return evaluate_map(walk, node);
    case CEL_NODE_OR_OPTIONAL:
    case CEL_NODE_OR_VALUE:
    case CEL_NODE_OPTIONAL_MAP:
    case CEL_NODE_OPTIONAL_FLAT_MAP:
        return evaluate_optional(walk, node);
    case CEL_NODE_BIND:
        /* An error in the variable matters only if the body reads it. */
        walk->slots[node->slot] = operand(walk, node, 0);
        return operand(walk, node, 1);
    default:
        return evaluate_loop(walk, node);
    }
}

struct cel_value cel_evaluate(const struct cel_program *program, struct cel_value variable,
                              struct cel_run *run)
{
    struct cel_walk walk = {run, ARENA_ARRAY(run->arena, struct cel_value, program->slot_count)};

    walk.slots[0] = variable;

    struct cel_value result = evaluate(&walk, program->root);
    return run->stopped ? cel_stopped(run) : result;
}
