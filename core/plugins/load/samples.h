/* samples.h - each node's measured load, from the stored NodeUsage objects. */
#ifndef TEPHRA_CORE_PLUGINS_LOAD_SAMPLES_H
#define TEPHRA_CORE_PLUGINS_LOAD_SAMPLES_H

#include "core/cycle/cycle.h"

/* What is measured: DIMENSION_CPU and DIMENSION_MEMORY. */
enum {
    MEASURED_COUNT = 2
};

struct sample {
    int64_t stale_ms; /* From when it no longer counts. */
    double percent[MEASURED_COUNT];
};

/* By node index. They are kept in self->cache, which samples_drop() releases. */
const struct sample *samples_get(struct instance *self);
void samples_drop(struct instance *self);

static inline bool sample_is_fresh(const struct cycle *cycle, const struct sample *sample)
{
    return cycle->time_ms < sample->stale_ms;
}

static inline double node_capacity(const struct node *node, uint32_t dimension)
{
    return (double)amounts_get(&node->machine.capacity, dimension);
}

#endif
