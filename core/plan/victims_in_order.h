/* victims_in_order.h - Volcano's usual choice of victims: on the first node that will do, in victim
 * order, until the claimant fits. None is spared afterwards. */
#ifndef TEPHRA_CORE_PLAN_VICTIMS_IN_ORDER_H
#define TEPHRA_CORE_PLAN_VICTIMS_IN_ORDER_H

#include "core/plan/evictor.h"

/* A node_visitor for an evictor: evicts on the node, and pipelines the claimant there. */
bool evict_in_order(void *evictor, struct node *node);

#endif
