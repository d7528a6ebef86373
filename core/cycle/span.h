/* span.h - a few nodes of the columns that are evaluated together, in vector loops. */
#ifndef TEPHRA_CORE_CYCLE_SPAN_H
#define TEPHRA_CORE_CYCLE_SPAN_H

#include <stdint.h>

/* So that the work on one span stays in the first-level cache. */
enum {
    SPAN_LIMIT = 256
};

struct span {
    uint32_t first;
    uint32_t count;
    const uint32_t *indexes; /* NULL for neighbours, from `first` on. */
};

/* Room for one column's values over a span. */
struct span_room {
    double values[SPAN_LIMIT];
};

static inline struct span span_of_one(uint32_t index)
{
    return (struct span){.first = index, .count = 1};
}

static inline uint32_t span_index(struct span span, uint32_t i)
{
    return span.indexes ? span.indexes[i] : span.first + i;
}

/* The span's values side by side: in the column itself, or else gathered in `room`. */
static inline const double *span_values(struct span span, const double *restrict column,
                                        struct span_room *restrict room)
{
    if (!span.indexes)
        return column + span.first;
    for (uint32_t i = 0; i < span.count; i++)
        room->values[i] = column[span.indexes[i]];
    return room->values;
}

#endif
