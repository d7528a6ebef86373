/* packing.h - scoring a node by how full, or how empty, a task would leave it. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_PACKING_H
#define TEPHRA_CORE_PLUGINS_NODES_PACKING_H

#include "core/cycle/cycle.h"

struct packing_rule {
    double weight;
    bool prefers_empty;
};

/* False if the resource is not weighted at all. */
typedef bool packing_rules(const void *context, const char *resource, struct packing_rule *rule);

/* Adds to each sum `scale` times the weighted mean, over the weighted resources that the shape
 * requests, of the share that would be used (or left). A node that would overflow gets nothing. */
void packing_score(struct cycle *cycle, const struct shape *shape, packing_rules *rules,
                   const void *context, double scale, struct span span, double *sums);

#endif
