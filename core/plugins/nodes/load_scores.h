/* load_scores.h - Kubernetes' scores for how loaded a node would be, each from 0 to 100.
 *
 * They are defined on integers. The loops use doubles, in which these quotients truncate to the
 * same values for any node with less than 90 TB of memory. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_LOAD_SCORES_H
#define TEPHRA_CORE_PLUGINS_NODES_LOAD_SCORES_H

#include "core/cycle/cycle.h"

/* Each adds `weight` times its score to the sums. */
void score_least_requested(const struct cycle *cycle, const struct shape *shape, double weight,
                           struct span span, double *sums);
void score_most_requested(const struct cycle *cycle, const struct shape *shape, double weight,
                          struct span span, double *sums);
/* How much the pod improves the balance between cpu, memory and, if it asks for any, GPUs. */
void score_balance(const struct cycle *cycle, const struct shape *shape, double weight,
                   struct span span, double *sums);

#endif
