/* load_scores.h - Kubernetes' scores for how loaded a node would be, each from 0 to 100.
 *
 * They are defined on integers. The loops use doubles, in which these quotients truncate to the
 * same values for any node with less than 90 TB of memory. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_LOAD_SCORES_H
#define TEPHRA_CORE_PLUGINS_NODES_LOAD_SCORES_H

#include "core/cycle/cycle.h"

struct load_weights {
    double least_requested;
    double most_requested;
    /* How much the pod improves the balance between cpu, memory and, if it asks for any, GPUs. */
    double balance;
};

/* Adds each score, times its weight, to the sums. */
void score_load(const struct cycle *cycle, const struct shape *shape,
                const struct load_weights *weights, struct span span, double *sums);

#endif
