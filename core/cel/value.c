#include "core/cel/value.h"

#include <string.h>

bool cel_charge(struct cel_run *run, uint64_t units)
{
    if (run->stopped)
        return false;
    if (units > run->cost_limit - run->cost) {
        run->cost = run->cost_limit;
        run->stopped = "cost limit exceeded";
        return false;
    }
    run->cost += units;
    return true;
}

bool cel_charge_bytes(struct cel_run *run, uint64_t bytes)
{
    return cel_charge(run, bytes / CEL_BYTES_PER_UNIT);
}

struct cel_value cel_stopped(const struct cel_run *run)
{
    ASSERT(run->stopped);
    return CEL_OF_ERROR(run->stopped);
}

struct cel_value cel_of_span(const char *text, size_t size)
{
    ASSERT(size <= UINT32_MAX);
    return CEL_VALUE(CEL_STRING, .count = (uint32_t)size, .text = text ? text : "");
}

struct cel_value cel_of_text(const char *text)
{
    return cel_of_span(text, strlen(text));
}

struct cel_value cel_of_list(struct cel_value_list list)
{
    return CEL_VALUE(CEL_LIST, .count = list.count, .items = list.items);
}

struct cel_value cel_of_quantity(struct arena *arena, struct quantity quantity)
{
    return CEL_VALUE(CEL_QUANTITY, .quantity = arena_copy(arena, &quantity, sizeof(quantity)));
}

struct cel_value cel_some(struct cel_run *run, struct cel_value value)
{
    if (value.type == CEL_ERROR)
        return value;
    return CEL_VALUE(CEL_OPTIONAL, .count = 1,
                     .items = arena_copy(run->arena, &value, sizeof(value)));
}

const char *cel_c_text(struct cel_run *run, struct cel_value string)
{
    if (!cel_charge(run, string.count / 4) || memchr(string.text, 0, string.count))
        return NULL;
    return arena_copy_span(run->arena, string.text, string.count);
}

const char *cel_type_name(enum cel_type type)
{
    static const char *const NAMES[] = {
        [CEL_NULL] = "null_type",
        [CEL_BOOL] = "bool",
        [CEL_INT] = "int",
        [CEL_UINT] = "uint",
        [CEL_DOUBLE] = "double",
        [CEL_STRING] = "string",
        [CEL_LIST] = "list",
        [CEL_MAP] = "map",
        [CEL_OPTIONAL] = "optional_type",
        [CEL_QUANTITY] = "kubernetes.Quantity",
        [CEL_SEMVER] = "kubernetes.Semver",
        [CEL_TYPE] = "type",
        [CEL_ERROR] = "error",
    };

    return NAMES[type];
}

static bool is_number(struct cel_value value)
{
    return value.type == CEL_INT || value.type == CEL_UINT || value.type == CEL_DOUBLE;
}

static int128 whole(struct cel_value number)
{
    return number.type == CEL_INT ? (int128)number.integer : (int128)number.natural;
}

static double real(struct cel_value number)
{
    return number.type == CEL_DOUBLE ? number.real : (double)whole(number);
}

static enum cel_order compare_numbers(struct cel_value left, struct cel_value right)
{
    if (left.type != CEL_DOUBLE && right.type != CEL_DOUBLE)
        return COMPARE(whole(left), whole(right));
    if (__builtin_isunordered(real(left), real(right)))
        return CEL_UNORDERED;
    return COMPARE(real(left), real(right));
}

enum cel_order cel_compare(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    if (is_number(left) && is_number(right))
        return compare_numbers(left, right);
    if (left.type == CEL_BOOL && right.type == CEL_BOOL)
        return COMPARE(left.boolean, right.boolean);
    if (left.type != CEL_STRING || right.type != CEL_STRING)
        return CEL_INCOMPARABLE;

    uint32_t common = MINIMUM(left.count, right.count);
    int order = cel_charge_bytes(run, common) ? memcmp(left.text, right.text, common) : 0;
    return order ? COMPARE(order, 0) : COMPARE(left.count, right.count);
}

static bool items_equal(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    for (uint32_t i = 0; i < left.count; i++)
        if (!cel_equal(run, left.items[i], right.items[i]))
            return false;
    return true;
}

static bool entries_equal(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    for (uint32_t i = 0; i < left.count; i++) {
        const struct cel_value *other = cel_map_find(run, right, left.items[2 * i]);

        if (!other || !cel_equal(run, left.items[2 * i + 1], *other))
            return false;
    }
    return true;
}

bool cel_equal(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    if (!cel_charge(run, 1))
        return false;
    if (is_number(left) && is_number(right))
        return compare_numbers(left, right) == CEL_SAME;
    if (left.type != right.type || left.count != right.count)
        return false;
    switch (left.type) {
    case CEL_NULL:
        return true;
    case CEL_LIST:
    case CEL_OPTIONAL:
        return items_equal(run, left, right);
    case CEL_MAP:
        return entries_equal(run, left, right);
    case CEL_QUANTITY:
        return left.quantity->milli == right.quantity->milli;
    case CEL_SEMVER:
        return cel_charge(run, left.semver->prerelease_size / 4) &&
               !semver_compare(left.semver, right.semver);
    case CEL_TYPE:
        return left.integer == right.integer;
    default:
        return cel_compare(run, left, right) == CEL_SAME;
    }
}

bool cel_list_has(struct cel_run *run, struct cel_value list, struct cel_value item)
{
    for (uint32_t i = 0; i < list.count && !run->stopped; i++)
        if (cel_equal(run, item, list.items[i]))
            return true;
    return false;
}

const struct cel_value *cel_map_find(struct cel_run *run, struct cel_value map,
                                     struct cel_value key)
{
    for (uint32_t i = 0; i < map.count && !run->stopped; i++)
        if (cel_equal(run, key, map.items[2 * i]))
            return &map.items[2 * i + 1];
    return NULL;
}
