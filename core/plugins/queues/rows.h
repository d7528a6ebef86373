/* rows.h - amounts as dense rows, indexed by dimension: exact totals, and limits in doubles. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_ROWS_H
#define TEPHRA_CORE_PLUGINS_QUEUES_ROWS_H

#include "core/cycle/cycle.h"

/* In a row of doubles, a resource that is not named. Some rules read it as 0, some as no limit. */
#define ABSENT (-1.0)
/* Less than this of a resource counts as none. */
#define NEGLIGIBLE 0.1

static inline uint32_t row_width(const struct cycle *cycle)
{
    return cycle->model->dimensions.names.count;
}

static inline double or_zero(double value)
{
    return value > 0 ? value : 0;
}

static inline bool at_most_about(double left, double right)
{
    return left - right < NEGLIGIBLE;
}

/* Whether quota applies to it. `pods` counts towards shares, but is never refused. */
static inline bool is_rationed(const struct amount *amount)
{
    return amount->value > 0 && amount->dimension != DIMENSION_PODS;
}

static inline void row_add(int128 *row, const struct amounts *amounts, int times)
{
    ARRAY_EACH (amount, amounts)
        row[amount->dimension] += times * amount->value;
}

static inline void row_add_tally(int128 *row, const struct tally *tally)
{
    for (uint32_t dimension = 0; dimension < tally->width; dimension++)
        row[dimension] += tally->values[dimension];
}

/* These last for the cycle. */
int128 *row_of_zeros(struct cycle *cycle);
double *row_of_amounts(struct cycle *cycle, const struct amounts *amounts);
/* The sum of the nodes' allocatable. */
double *row_of_cluster(struct cycle *cycle);

/* A refusal of `wanted`, with `used` of `limit` taken already. */
struct reason shortage(const struct cycle *cycle, enum reason_code code, const char *object,
                       const struct amount *wanted, double used, double limit);

#endif
