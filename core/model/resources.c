#include "core/model/resources.h"

#include "core/base/text.h"

/* Objects hold a dimension's marks through their interners, so a mark's count of holds tells
 * whether anything but the dimension itself still does. */
struct dimension {
    const char *name;
    uint32_t number;
    bool listed; /* As of the last review. */
    struct interner keeper;
    const struct shared *marks[RESOURCE_LISTED + 1];
};

static const struct shared *hold_mark(struct interner *holder, const char *name,
                                      enum resource_use use)
{
    static const char types[][8] = {[RESOURCE_ASKED] = "asked", [RESOURCE_LISTED] = "listed"};
    bool fresh;

    return intern_shared(holder, types[use], (struct bytes){name, strlen(name)},
                         sizeof(struct shared), &fresh);
}

static bool is_held(const struct dimension *dimension, enum resource_use use)
{
    return dimension->marks[use]->holds > 1;
}

static bool precedes(const struct dimensions *dimensions, uint32_t left, uint32_t right)
{
    if (left <= DIMENSION_MEMORY || right <= DIMENSION_MEMORY)
        return left < right;
    return strcmp(dimensions->names.items[left], dimensions->names.items[right]) < 0;
}

static uint32_t free_number(struct dimensions *dimensions)
{
    for (uint32_t i = 0; dimensions->order.count < dimensions->all.count; i++)
        if (!dimensions->all.items[i])
            return i;
    ARRAY_PUSH(&dimensions->all, NULL);
    ARRAY_PUSH(&dimensions->names, "");
    return dimensions->all.count - 1;
}

static uint32_t dimension_add(struct dimensions *dimensions, const char *name)
{
    struct dimension *dimension = NEW(struct dimension);
    uint32_t number = dimension->number = free_number(dimensions);
    uint32_t at = dimensions->order.count;

    dimension->keeper.pool = dimensions->pool;
    for (enum resource_use use = RESOURCE_ASKED; use <= RESOURCE_LISTED; use++)
        dimension->marks[use] = hold_mark(&dimension->keeper, name, use);
    dimension->name = dimension->marks[RESOURCE_ASKED]->key.data;
    table_insert_named(&dimensions->by_name, dimension);
    dimensions->all.items[number] = dimension;
    dimensions->names.items[number] = dimension->name;
    ARRAY_PUSH(&dimensions->order, number);

    uint32_t *order = dimensions->order.items;
    for (; at > 0 && precedes(dimensions, number, order[at - 1]); at--)
        order[at] = order[at - 1];
    return order[at] = number;
}

static void dimension_remove(struct dimensions *dimensions, struct dimension *dimension)
{
    dimensions->all.items[dimension->number] = NULL;
    dimensions->names.items[dimension->number] = "";
    table_remove_named(&dimensions->by_name, dimension);
    interner_release(&dimension->keeper);
    free(dimension);
}

void dimensions_init(struct dimensions *dimensions, struct pool *pool)
{
    *dimensions = (struct dimensions){.pool = pool};
    dimension_add(dimensions, "cpu");
    dimension_add(dimensions, "memory");
    dimension_add(dimensions, "pods");
}

void dimensions_deinit(struct dimensions *dimensions)
{
    ARRAY_EACH (number, &dimensions->order)
        dimension_remove(dimensions, dimensions->all.items[*number]);
    table_deinit(&dimensions->by_name);
    ARRAY_DEINIT(&dimensions->all);
    ARRAY_DEINIT(&dimensions->names);
    ARRAY_DEINIT(&dimensions->order);
}

bool dimensions_review(struct dimensions *dimensions, struct arena *arena,
                       struct text_list *relisted)
{
    uint32_t before = dimensions->order.count;

    dimensions->order.count = 0;
    for (uint32_t i = 0; i < before; i++) {
        struct dimension *dimension = dimensions->all.items[dimensions->order.items[i]];
        bool listed = is_held(dimension, RESOURCE_LISTED);

        if (listed != dimension->listed)
            ARENA_PUSH(arena, relisted, arena_copy_text(arena, dimension->name));
        dimension->listed = listed;
        if (listed || dimension->number <= DIMENSION_PODS || is_held(dimension, RESOURCE_ASKED))
            dimensions->order.items[dimensions->order.count++] = dimension->number;
        else
            dimension_remove(dimensions, dimension);
    }
    while (!dimensions->all.items[dimensions->all.count - 1])
        dimensions->names.count = --dimensions->all.count;
    return dimensions->order.count < before;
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

bool resource_is_unlisted(const struct dimensions *dimensions, const char *name)
{
    if (!is_node_resource(name))
        return false;

    const struct dimension *dimension = table_find_named(&dimensions->by_name, name);
    return !dimension || !dimension->listed;
}

struct amounts amounts_of(struct arena *arena, struct interner *holder,
                          struct dimensions *dimensions, const struct demands *demands,
                          enum resource_use use)
{
    struct amount *items = ARENA_ARRAY(arena, struct amount, demands->count + 2);
    uint32_t count = 2;

    items[DIMENSION_MEMORY].dimension = DIMENSION_MEMORY;
    ARRAY_EACH (demand, demands) {
        uint32_t dimension = dimension_find(dimensions, demand->resource);
        uint32_t at = dimension;

        if (use == RESOURCE_ASKED && text_list_has(&dimensions->ignored, demand->resource))
            continue;
        if (dimension == NO_DIMENSION) {
            if (!is_node_resource(demand->resource))
                continue;
            dimension = dimension_add(dimensions, demand->resource);
        }
        if (dimension > DIMENSION_PODS)
            hold_mark(holder, demand->resource, use);
        if (dimension > DIMENSION_MEMORY)
            for (at = count++; precedes(dimensions, dimension, items[at - 1].dimension); at--)
                items[at] = items[at - 1];
        items[at].dimension = dimension;
        items[at].value = dimension_counts_units(dimension) ? quantity_units(demand->quantity)
                                                            : quantity_milli(demand->quantity);
    }
    return (struct amounts){items, count};
}

struct amounts amounts_read(struct interner *holder, struct dimensions *dimensions,
                            const struct doc *map, enum resource_use use)
{
    struct arena scratch = {0};
    struct demands demands = demands_read(&scratch, map);
    struct amounts amounts = amounts_of(&holder->arena, holder, dimensions, &demands, use);

    arena_deinit(&scratch);
    return amounts;
}

bool amounts_are_empty(const struct amounts *amounts)
{
    ARRAY_EACH (amount, amounts)
        if (amount->value && amount->dimension != DIMENSION_PODS)
            return false;
    return true;
}

/* Values between the width and the capacity are 0. */
static void widen(struct arena *arena, struct tally *tally, uint32_t width)
{
    width = MAXIMUM(width, DIMENSION_PODS + 1);
    if (width > tally->capacity) {
        int128 *values = arena ? ARENA_ARRAY(arena, int128, width) : NEW_ARRAY(int128, width);

        if (tally->width)
            memcpy(values, tally->values, tally->width * sizeof(*values));
        if (!arena)
            free(tally->values);
        tally->values = values;
        tally->capacity = width;
    }
    tally->width = width;
}

/* So no tally is wider than the dimensions that exist. */
static void narrow(struct tally *tally)
{
    while (tally->width > DIMENSION_PODS + 1 && !tally->values[tally->width - 1])
        tally->width--;
}

void tally_add(struct arena *arena, struct tally *tally, const struct amounts *amounts, int times)
{
    ARRAY_EACH (amount, amounts) {
        if (amount->dimension >= tally->width)
            widen(arena, tally, amount->dimension + 1);
        tally->values[amount->dimension] += times * amount->value;
    }
    narrow(tally);
}

void tally_add_tally(struct arena *arena, struct tally *tally, const struct tally *other, int times)
{
    if (other->width > tally->width)
        widen(arena, tally, other->width);
    for (uint32_t dimension = 0; dimension < other->width; dimension++)
        tally->values[dimension] +=
            times > 0 ? other->values[dimension] : -other->values[dimension];
    narrow(tally);
}

void tally_deinit(struct tally *tally)
{
    free(tally->values);
    *tally = (struct tally){0};
}
