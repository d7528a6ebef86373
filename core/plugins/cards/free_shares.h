/* free_shares.h - a node's shared cards, for plugins other than deviceshare.
 *
 * Both answers are functions of the shape and of that node with its tasks, so local hooks may ask.
 */
#ifndef TEPHRA_CORE_PLUGINS_CARDS_FREE_SHARES_H
#define TEPHRA_CORE_PLUGINS_CARDS_FREE_SHARES_H

#include "core/cycle/cycle.h"

/* Thousandths of a card: the scarcer of memory and cores when free, the larger when asked for. */
struct free_shares {
    uint32_t count;
    int32_t milli[CARD_LIMIT]; /* For each healthy card. 0 if it has no free slot. */
};

/* What is free once terminating pods have gone. With a shape, what would be free after a pod of it
 * had taken the cards that deviceshare would give it; false if it would find none. The count is 0
 * if the node has no shared cards, or the policy no deviceshare. */
bool node_free_shares(const struct policy *policy, const struct node *node,
                      const struct shape *shape, struct free_shares *free);
/* How many of that node's cards a pod of the shape asks for, and at most how much of each. */
struct asked_shares {
    int64_t count;
    int32_t milli;
};

struct asked_shares shape_asked_shares(const struct policy *policy, const struct node *node,
                                       const struct shape *shape);

#endif
