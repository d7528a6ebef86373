#include "core/model/resources.h"

#include "core/base/text.h"

struct dimension {
    const char *name;
    uint32_t number;
};

static bool precedes(const struct dimensions *dimensions, uint32_t left, uint32_t right)
{
    if (left <= DIMENSION_MEMORY || right <= DIMENSION_MEMORY)
        return left < right;
    return strcmp(dimensions->names.items[left], dimensions->names.items[right]) < 0;
}

static uint32_t dimension_add(struct dimensions *dimensions, const char *name)
{
    struct dimension *dimension = ARENA_NEW(&dimensions->arena, struct dimension);
    uint32_t at = dimensions->names.count;

    *dimension = (struct dimension){arena_copy_text(&dimensions->arena, name), at};
    table_insert_named(&dimensions->by_name, dimension);
    ARENA_PUSH(&dimensions->arena, &dimensions->names, dimension->name);
    ARENA_PUSH(&dimensions->arena, &dimensions->order, at);

    uint32_t *order = dimensions->order.items;
    for (; at > 0 && precedes(dimensions, dimension->number, order[at - 1]); at--)
        order[at] = order[at - 1];
    return order[at] = dimension->number;
}

void dimensions_init(struct dimensions *dimensions)
{
    *dimensions = (struct dimensions){0};
    dimension_add(dimensions, "cpu");
    dimension_add(dimensions, "memory");
    dimension_add(dimensions, "pods");
}

void dimensions_deinit(struct dimensions *dimensions)
{
    table_deinit(&dimensions->by_name);
    arena_deinit(&dimensions->arena);
}

uint32_t dimension_find(const struct dimensions *dimensions, const char *name)
{
    const struct dimension *dimension = table_find_named(&dimensions->by_name, name);

    return dimension ? dimension->number : NO_DIMENSION;
}

int64_t dimension_milli(uint32_t dimension, double stored)
{
    double milli = dimension_counts_units(dimension) ? stored * 1000 : stored;

    return milli < 9e18 ? (int64_t)MAXIMUM(milli, 0) : INT64_MAX;
}

static bool is_node_resource(const char *name)
{
    if (text_starts_with(name, "count/"))
        return false;
    if (strchr(name, '/'))
        return strstr(name, "kubernetes.io/") || !text_starts_with(name, "requests.");
    return text_equal(name, "ephemeral-storage") || text_starts_with(name, "hugepages-") ||
           text_starts_with(name, "attachable-volumes-");
}

struct amounts amounts_of(struct arena *arena, struct dimensions *dimensions,
                          const struct demands *demands)
{
    struct amount *items = ARENA_ARRAY(arena, struct amount, demands->count + 2);
    uint32_t count = 2;

    items[DIMENSION_MEMORY].dimension = DIMENSION_MEMORY;
    ARRAY_EACH (demand, demands) {
        uint32_t dimension = dimension_find(dimensions, demand->resource);
        uint32_t at = dimension;

        if (dimension == NO_DIMENSION) {
            if (!is_node_resource(demand->resource))
                continue;
            dimension = dimension_add(dimensions, demand->resource);
        }
        if (dimension > DIMENSION_MEMORY)
            for (at = count++; precedes(dimensions, dimension, items[at - 1].dimension); at--)
                items[at] = items[at - 1];
        items[at].dimension = dimension;
        items[at].value = dimension_counts_units(dimension) ? quantity_units(demand->quantity)
                                                            : quantity_milli(demand->quantity);
    }
    return (struct amounts){items, count};
}

struct amounts amounts_read(struct arena *arena, struct dimensions *dimensions,
                            const struct doc *map)
{
    struct arena scratch = {0};
    struct demands demands = demands_read(&scratch, map);
    struct amounts amounts = amounts_of(arena, dimensions, &demands);

    arena_deinit(&scratch);
    return amounts;
}

int64_t amounts_get(const struct amounts *amounts, uint32_t dimension)
{
    ARRAY_EACH (amount, amounts)
        if (amount->dimension == dimension)
            return amount->value;
    return 0;
}

bool amounts_are_empty(const struct amounts *amounts)
{
    ARRAY_EACH (amount, amounts)
        if (amount->value && amount->dimension != DIMENSION_PODS)
            return false;
    return true;
}

static void widen(struct arena *arena, struct tally *tally, uint32_t width)
{
    width = MAXIMUM(width, DIMENSION_PODS + 1);

    int128 *values = arena ? ARENA_ARRAY(arena, int128, width) : NEW_ARRAY(int128, width);
    if (tally->width)
        memcpy(values, tally->values, tally->width * sizeof(*values));
    if (!arena)
        free(tally->values);
    *tally = (struct tally){values, width};
}

void tally_add(struct arena *arena, struct tally *tally, const struct amounts *amounts, int times)
{
    ARRAY_EACH (amount, amounts) {
        if (amount->dimension >= tally->width)
            widen(arena, tally, amount->dimension + 1);
        tally->values[amount->dimension] += times * amount->value;
    }
}

void tally_add_tally(struct arena *arena, struct tally *tally, const struct tally *other, int times)
{
    if (other->width > tally->width)
        widen(arena, tally, other->width);
    for (uint32_t dimension = 0; dimension < other->width; dimension++)
        tally->values[dimension] +=
            times > 0 ? other->values[dimension] : -other->values[dimension];
}

void tally_deinit(struct tally *tally)
{
    free(tally->values);
    *tally = (struct tally){0};
}
