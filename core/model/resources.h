/* resources.h - resource names as numbered dimensions, and amounts along them.
 *
 * Stored units are Volcano's: cpu in millicores, memory in bytes, pods as a count, and everything
 * else in thousandths. A dimension's number depends on the order in which names were first seen,
 * and one that nothing uses any more stays. So neither may reach a decision: wherever order
 * matters, as in a sum of doubles, go by `dimensions.order`. */
#ifndef TEPHRA_CORE_MODEL_RESOURCES_H
#define TEPHRA_CORE_MODEL_RESOURCES_H

#include "core/base/table.h"
#include "core/model/request.h"

enum {
    DIMENSION_CPU,
    DIMENSION_MEMORY,
    DIMENSION_PODS,
};

#define NO_DIMENSION UINT32_MAX

struct dimensions {
    struct arena arena;
    struct table by_name;
    struct text_list names;          /* By number. */
    struct ARRAY_OF(uint32_t) order; /* cpu, memory, then the rest by name. */
};

void dimensions_init(struct dimensions *dimensions);
void dimensions_deinit(struct dimensions *dimensions);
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

/* Drops names that are no resource of a node's, such as count/pods and limits.cpu. */
struct amounts amounts_of(struct arena *arena, struct dimensions *dimensions,
                          const struct demands *demands);
/* From a map of quantities. */
struct amounts amounts_read(struct arena *arena, struct dimensions *dimensions,
                            const struct doc *map);
/* 0 if it is absent. */
int64_t amounts_get(const struct amounts *amounts, uint32_t dimension);
/* Whether it asks for nothing but `pods`. */
bool amounts_are_empty(const struct amounts *amounts);

/* A running total: dense, exact, and so independent of the order of its terms. */
struct tally {
    int128 *values;
    uint32_t width;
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
