/* pod_affinity.h - inter-pod affinity and anti-affinity, as a filter and as a score.
 *
 * A plan is one task's view of the pods around it. It lasts until the pod view changes or the
 * domain counts begins on another task. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_POD_AFFINITY_H
#define TEPHRA_CORE_PLUGINS_NODES_POD_AFFINITY_H

#include "core/plugins/nodes/domain_counts.h"

struct affinity_plan {
    struct headcounts wanted;   /* Pods that match all its required affinity, by each term's key. */
    bool is_first;              /* There are none, and it would be one itself. */
    struct headcounts avoided;  /* Pods that its anti-affinity matches. */
    struct headcounts avoiding; /* Pods whose anti-affinity matches it. */
};

/* Returns whether the filter depends on the other pods at all. */
bool affinity_plan_make(struct domain_counts *counted_pods, const struct task *task,
                        struct affinity_plan *plan);
const struct complaint *affinity_complaint(const struct affinity_plan *plan,
                                           const struct node *node);
/* The few nodes that hold the pods beside which it must run, in name order; or NULL. */
const struct node_list *affinity_only_nodes(struct cycle *cycle, const struct affinity_plan *plan);

/* The weights that each domain has for the task, its own preferences' and those of others. Empty
 * if all nodes would score 0. */
struct headcounts affinity_credits(struct domain_counts *counted_pods, const struct task *task);
/* Adds `weight` times a score from 0 to 100 to the sums, which are indexed like the group. */
void affinity_score(struct domain_counts *counted_pods, const struct headcounts *credits,
                    const struct candidates *group, int64_t weight, double *sums);

#endif
