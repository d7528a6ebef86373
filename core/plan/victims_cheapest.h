/* victims_cheapest.h - the strategy that weighs all nodes, and evicts where that does least harm.
 */
#ifndef TEPHRA_CORE_PLAN_VICTIMS_CHEAPEST_H
#define TEPHRA_CORE_PLAN_VICTIMS_CHEAPEST_H

#include "core/plan/evictor.h"

/* `within` is NULL for all nodes. A pod that its gang needs goes only with all of that gang. */
bool evict_cheapest(struct evictor *evictor, const struct node_list *within);

#endif
