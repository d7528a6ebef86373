/* lists.c - the functions of lists, and of lists taken as sets. */
#include "core/cel/functions.h"

static struct cel_value size(const struct cel_call *call)
{
    return CEL_OF_INT(call->arguments[0].count);
}

/* The variant says whether to search from the end, here and in the next. */
static struct cel_value index_of(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];

    for (uint32_t i = 0; i < list.count && !call->run->stopped; i++) {
        uint32_t index = call->variant ? list.count - 1 - i : i;

        if (cel_equal(call->run, list.items[index], call->arguments[1]))
            return CEL_OF_INT(index);
    }
    return CEL_OF_INT(-1);
}

static struct cel_value end_of(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];

    if (!list.count)
        return CEL_NONE;
    return cel_some(call->run, list.items[call->variant ? list.count - 1 : 0]);
}

/* Charges for a pass over the list, and says whether its items can be ordered. */
static bool is_ordered(struct cel_run *run, struct cel_value list)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (!cel_charge(run, 2) || cel_compare(run, list.items[0], list.items[i]) > CEL_ABOVE)
            return false;
    return true;
}

/* The variant is the order in which a better item stands to a worse. */
static struct cel_value extreme(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];

    if (!list.count)
        return CEL_OF_ERROR("min or max called on empty list");
    if (!is_ordered(call->run, list))
        return CEL_NO_OVERLOAD;

    struct cel_value best = list.items[0];
    for (uint32_t i = 1; i < list.count; i++)
        if ((int)cel_compare(call->run, list.items[i], best) == call->variant)
            best = list.items[i];
    return best;
}

static struct cel_value is_sorted(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];

    if (!is_ordered(call->run, list))
        return CEL_NO_OVERLOAD;
    for (uint32_t i = 1; i < list.count; i++)
        if (cel_compare(call->run, list.items[i - 1], list.items[i]) == CEL_ABOVE)
            return CEL_OF_BOOL(false);
    return CEL_OF_BOOL(true);
}

static struct cel_value sum(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    struct cel_value total = CEL_VALUE(list.count ? list.items[0].type : CEL_INT, .natural = 0);

    if (!cel_charge(call->run, list.count))
        return cel_stopped(call->run);
    for (uint32_t i = 0; i < list.count && total.type != CEL_ERROR; i++)
        total = cel_add_numbers(total, list.items[i]);
    return total;
}

static struct cel_value slice(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    int64_t start = call->arguments[1].integer;
    int64_t end = call->arguments[2].integer;

    if (start < 0 || start > end || end > list.count)
        return CEL_OF_ERROR("index out of range");
    return CEL_VALUE(CEL_LIST, .count = (uint32_t)(end - start),
                     .items = start < end ? list.items + start : NULL);
}

static struct cel_value distinct(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    struct cel_value_list kept = {0};

    for (uint32_t i = 0; i < list.count && !call->run->stopped; i++)
        if (!cel_list_has(call->run, cel_of_list(kept), list.items[i]))
            ARENA_PUSH(call->run->arena, &kept, list.items[i]);
    return cel_of_list(kept);
}

static struct cel_value range(const struct cel_call *call)
{
    struct cel_value_list list = {0};

    for (int64_t i = 0; i < call->arguments[0].integer && cel_charge(call->run, 1); i++)
        ARENA_PUSH(call->run->arena, &list, CEL_OF_INT(i));
    return cel_of_list(list);
}

/* How many of `items` are in `set`. */
static uint32_t count_in(struct cel_run *run, struct cel_value items, struct cel_value set)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < items.count && cel_charge(run, 1); i++)
        count += cel_list_has(run, set, items.items[i]);
    return count;
}

/* The variant says whether it must hold both ways. */
static struct cel_value set_contains(const struct cel_call *call)
{
    struct cel_value left = call->arguments[0];
    struct cel_value right = call->arguments[1];

    return CEL_OF_BOOL(count_in(call->run, right, left) == right.count &&
                       (!call->variant || count_in(call->run, left, right) == left.count));
}

static struct cel_value set_intersects(const struct cel_call *call)
{
    return CEL_OF_BOOL(count_in(call->run, call->arguments[0], call->arguments[1]));
}

const struct cel_overload CEL_LIST_FUNCTIONS[] = {
    {"size", CEL_EITHER, "l", size, 0},
    {"size", CEL_EITHER, "m", size, 0},
    {"indexOf", CEL_METHOD, "l*", index_of, false},
    {"lastIndexOf", CEL_METHOD, "l*", index_of, true},
    {"first", CEL_METHOD, "l", end_of, false},
    {"last", CEL_METHOD, "l", end_of, true},
    {"min", CEL_METHOD, "l", extreme, CEL_BELOW},
    {"max", CEL_METHOD, "l", extreme, CEL_ABOVE},
    {"isSorted", CEL_METHOD, "l", is_sorted, 0},
    {"sum", CEL_METHOD, "l", sum, 0},
    {"slice", CEL_METHOD, "lii", slice, 0},
    {"distinct", CEL_METHOD, "l", distinct, 0},
    {"lists.range", CEL_FUNCTION, "i", range, 0},
    {"sets.contains", CEL_FUNCTION, "ll", set_contains, false},
    {"sets.equivalent", CEL_FUNCTION, "ll", set_contains, true},
    {"sets.intersects", CEL_FUNCTION, "ll", set_intersects, 0},
    {0},
};
