/* resources.h - resource names as numbered dimensions, and amounts along them.
 *
 * Stored units are Volcano's: cpu in millicores, memory in bytes, pods as a count, and everything
 * else in thousandths. A name has a dimension while some object names it, and the number is then
 * used again. It depends on the order in which names came and went, so it must not reach a decision
 * or be kept across cycles: wherever order matters, as in a sum of doubles, go by
 * `dimensions.order`. */
#ifndef TEPHRA_CORE_MODEL_RESOURCES_H
#define TEPHRA_CORE_MODEL_RESOURCES_H

#include "core/model/pool.h"
#include "core/model/request.h"

enum {
    DIMENSION_CPU,
    DIMENSION_MEMORY,
    DIMENSION_PODS,
};

#define NO_DIMENSION UINT32_MAX

struct dimensions {
    struct pool *pool;
    struct table by_name;
    struct ARRAY_OF(struct dimension *) all; /* By number; NULL where one is free. */
    struct text_list names;                  /* By number; "" where one is free. */
    struct ARRAY_OF(uint32_t) order;         /* cpu, memory, then the rest by name. */
    struct text_list ignored; /* Names that a plugin accounts for: no request includes them. */
};

void dimensions_init(struct dimensions *dimensions, struct pool *pool);
void dimensions_deinit(struct dimensions *dimensions);
/* Frees the dimensions that no object names, and says whether there were any. Adds to `relisted`,
 * in the arena, each name for which resource_is_unlisted() has changed since the last call. */
bool dimensions_review(struct dimensions *dimensions, struct arena *arena,
                       struct text_list *relisted);
/* Whether the name would need a dimension, and yet no Node or Queue lists it. */
bool resource_is_unlisted(const struct dimensions *dimensions, const char *name);
/* NO_DIMENSION if nothing has named it. */
uint32_t dimension_find(const struct dimensions *dimensions, const char *name);

/* Whether it is stored in whole units, and not in thousandths. */
static inline bool dimension_counts_units(uint32_t dimension)
{
    return dimension == DIMENSION_MEMORY || dimension == DIMENSION_PODS;
}

/* From stored units to the thousandths that reasons and quantities use. */
int64_t dimension_milli(uint32_t dimension, double stored);

struct amount {
    uint32_t dimension;
    int64_t value;
};

/* Fixed and sparse, in the order of dimensions. cpu and memory are always there, as items 0 and
 * 1; any other may be absent, which is not always the same as 0. */
struct amounts {
    const struct amount *items;
    uint32_t count;
};

enum resource_use {
    RESOURCE_ASKED,  /* By a pod or a PodGroup. */
    RESOURCE_LISTED, /* By a Node or a Queue, which tenants do not write. */
};

/* Drops names that are no resource of a node's, such as count/pods and limits.cpu. The items are in
 * `arena`, and their dimensions last while `holder` does. */
struct amounts amounts_of(struct arena *arena, struct interner *holder,
                          struct dimensions *dimensions, const struct demands *demands,
                          enum resource_use use);
/* From a map of quantities, in the holder's arena. */
struct amounts amounts_read(struct interner *holder, struct dimensions *dimensions,
                            const struct doc *map, enum resource_use use);
/* 0 if it is absent. */
static inline int64_t amounts_get(const struct amounts *amounts, uint32_t dimension)
{
    ARRAY_EACH (amount, amounts)
        if (amount->dimension == dimension)
            return amount->value;
    return 0;
}

/* Whether it asks for nothing but `pods`. */
bool amounts_are_empty(const struct amounts *amounts);

/* A running total: dense, exact, and so independent of the order of its terms. */
struct tally {
    int128 *values;
    uint32_t width; /* It ends at the last value that is not 0, or at `pods`. */
    uint32_t capacity;
};

/* `times` is 1 or -1. A NULL arena means the heap, and tally_deinit() later. */
void tally_add(struct arena *arena, struct tally *tally, const struct amounts *amounts, int times);
void tally_add_tally(struct arena *arena, struct tally *tally, const struct tally *other,
                     int times);
void tally_deinit(struct tally *tally);

static inline int128 tally_get(const struct tally *tally, uint32_t dimension)
{
    return dimension < tally->width ? tally->values[dimension] : 0;
}

/* The nearest double. Converting from 128 bits is a slow call, so it is avoided where it can be. */
static inline double to_real(int128 value)
{
    return value == (int64_t)value ? (double)(int64_t)value : (double)value;
}

static inline double tally_real(const struct tally *tally, uint32_t dimension)
{
    return to_real(tally_get(tally, dimension));
}

#endif
