/* quantity.h - Kubernetes quantities such as 500m and 1.5Gi, without floating point. */
#ifndef TEPHRA_CORE_BASE_QUANTITY_H
#define TEPHRA_CORE_BASE_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/memory.h"

/* Thousandths of a unit, as the API server stores them: rounded away from zero. Amounts beyond
 * any int64 of units saturate, so sums of many quantities cannot overflow. */
struct quantity {
    int128 milli;
};

struct quantity_text {
    char text[48];
};

MUST_CHECK bool quantity_parse(const char *text, struct quantity *quantity);
/* Both round away from zero and saturate. */
int64_t quantity_milli(struct quantity quantity);
int64_t quantity_units(struct quantity quantity);
int64_t saturate(int128 value);

/* The canonical form: the largest suffix that leaves an integer, of Ki, Mi... if `binary`. */
struct quantity_text quantity_format(struct quantity quantity, bool binary);

#endif
