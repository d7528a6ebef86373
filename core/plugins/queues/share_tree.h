/* share_tree.h - hierarchical dominant resource fairness.
 *
 * The annotations volcano.sh/hierarchy (root/a/b) and volcano.sh/hierarchy-weights (1/2/3) place
 * each queue in a tree, whose leaves are jobs. A branch's share is that of its children after the
 * ones that can still grow have been scaled down to the smallest of them. Shares are worked out
 * when an order needs them. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_SHARE_TREE_H
#define TEPHRA_CORE_PLUGINS_QUEUES_SHARE_TREE_H

#include "core/plugins/queues/rows.h"

struct share_tree;

/* The largest fraction of the cluster that `held` is of any resource. */
static inline double dominant_share(const double *held, const double *cluster, uint32_t width)
{
    double highest = 0;

    for (uint32_t dimension = 0; dimension < width; dimension++) {
        double share = cluster[dimension] > 0 ? held[dimension] / cluster[dimension] : 0;

        highest = MAXIMUM(highest, share);
    }
    return highest;
}

/* It lasts for the cycle. */
struct share_tree *share_tree_create(struct cycle *cycle);
/* Follows a placement (1) or an eviction (-1). */
void share_tree_charge(struct share_tree *tree, const struct task *task, int times);
/* Negative if `left` is further behind. */
int share_tree_order(struct share_tree *tree, const struct queue *left, const struct queue *right);
/* Whether the claimant's queue would still be behind the victim's after the exchange. */
bool share_tree_favours(struct share_tree *tree, const struct task *claimant,
                        const struct task *victim);

#endif
