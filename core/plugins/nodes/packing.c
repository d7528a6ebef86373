#include "core/plugins/nodes/packing.h"

#include <math.h>
#include <string.h>

#include "core/cycle/vector.h"

/* An overflow makes the term -inf, which no other term can outweigh. */
VECTOR_BODY double term_of(double allocatable, double after, double counted, double weight)
{
    double term = after > allocatable ? -INFINITY : counted * weight / allocatable;

    return allocatable > 0 ? term : 0;
}

VECTOR_BODY void add_terms_body(size_t count, const double *restrict allocatable,
                                const double *restrict used, double request,
                                struct packing_rule rule, double *restrict terms)
{
    for (size_t i = 0; rule.prefers_empty && i < count; i++)
        terms[i] += term_of(allocatable[i], request + used[i], allocatable[i] - (request + used[i]),
                            rule.weight);
    for (size_t i = 0; !rule.prefers_empty && i < count; i++)
        terms[i] += term_of(allocatable[i], request + used[i], request + used[i], rule.weight);
}
VECTOR_FUNCTION(add_terms,
                (size_t count, const double *allocatable, const double *used, double request,
                 struct packing_rule rule, double *terms),
                (count, allocatable, used, request, rule, terms))

VECTOR_BODY void add_means_body(size_t count, const double *restrict terms, double weights,
                                double scale, double *restrict sums)
{
    for (size_t i = 0; i < count; i++) {
        double score = terms[i] / weights * scale;

        sums[i] += terms[i] > 0 ? score : 0;
    }
}
VECTOR_FUNCTION(add_means,
                (size_t count, const double *terms, double weights, double scale, double *sums),
                (count, terms, weights, scale, sums))

void packing_score(struct cycle *cycle, const struct shape *shape, packing_rules *rules,
                   const void *context, double scale, struct span span, double *sums)
{
    struct span_room rooms[2];
    double terms[SPAN_LIMIT];
    double weights = 0;

    memset(terms, 0, span.count * sizeof(*terms));
    ARRAY_EACH (amount, &shape->request) {
        struct packing_rule rule = {0};

        if (!amount->value ||
            !rules(context, cycle->model->dimensions.names.items[amount->dimension], &rule) ||
            rule.weight == 0)
            continue;

        const struct column *column = columns_get(cycle->columns, amount->dimension);
        add_terms(cycle, span.count, span_values(span, column->allocatable, &rooms[0]),
                  span_values(span, column->used, &rooms[1]), (double)amount->value, rule, terms);
        weights += rule.weight;
    }
    if (weights > 0)
        add_means(cycle, span.count, terms, weights, scale, sums);
}
