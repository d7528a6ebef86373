#include "core/plugins/queues/rows.h"

int128 *row_of_zeros(struct cycle *cycle)
{
    return ARENA_ARRAY(cycle->arena, int128, row_width(cycle));
}

double *row_of_amounts(struct cycle *cycle, const struct amounts *amounts)
{
    double *row = ARENA_ARRAY(cycle->arena, double, row_width(cycle));

    for (uint32_t dimension = DIMENSION_PODS; dimension < row_width(cycle); dimension++)
        row[dimension] = ABSENT;
    ARRAY_EACH (amount, amounts)
        row[amount->dimension] = (double)amount->value;
    return row;
}

double *row_of_cluster(struct cycle *cycle)
{
    double *row = ARENA_ARRAY(cycle->arena, double, row_width(cycle));

    for (uint32_t dimension = 0; dimension < row_width(cycle); dimension++)
        row[dimension] = tally_real(&cycle->columns->total, dimension);
    return row;
}

struct reason shortage(const struct cycle *cycle, enum reason_code code, const char *object,
                       const struct amount *wanted, double used, double limit)
{
    uint32_t dimension = wanted->dimension;

    return (struct reason){
        .code = code,
        .object = object,
        .resource = cycle->model->dimensions.names.items[dimension],
        .needed = dimension_milli(dimension, (double)wanted->value),
        .available = dimension_milli(dimension, or_zero(limit) - used),
        .limit = dimension_milli(dimension, or_zero(limit)),
    };
}
