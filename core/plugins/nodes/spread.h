/* spread.h - topology spread constraints, as a filter and as a score.
 *
 * A plan lasts until the pod view changes or the domain counts begins on another task. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_SPREAD_H
#define TEPHRA_CORE_PLUGINS_NODES_SPREAD_H

#include "core/plugins/nodes/domain_counts.h"

struct spread_plan {
    struct ARRAY_OF(struct spread_count {
        const struct domain_map *map; /* Of its topology key. */
        const struct headcount *pods;
        int64_t max_skew;
        int64_t most_pods; /* For the filter: the most that a domain may hold already. */
        bool per_node;     /* For the score: pods are counted by node, not by `map`. */
    }) counts;
    bool needs_all_keys;
};

/* Each returns whether any constraint applies. */
bool spread_plan_filter(struct domain_counts *counted_pods, const struct task *task,
                        struct spread_plan *plan);
/* A pod without constraints is spread among the pods of its Services and its controller. */
bool spread_plan_score(struct domain_counts *counted_pods, const struct task *task,
                       struct spread_plan *plan);

const struct complaint *spread_complaint(const struct spread_plan *plan, const struct node *node);
/* Adds `weight` times a score from 0 to 100 to the sums, which are indexed like the group. */
void spread_score(struct domain_counts *counted_pods, const struct spread_plan *plan,
                  const struct candidates *group, int64_t weight, double *sums);

#endif
