/* victims_fewest.h - preempt's topology-aware mode: it finds the fewest victims on several nodes,
 * and takes the node where they matter least. */
#ifndef TEPHRA_CORE_PLAN_VICTIMS_FEWEST_H
#define TEPHRA_CORE_PLAN_VICTIMS_FEWEST_H

#include "core/plan/evictor.h"

struct preempt_settings {
    bool weighs_options;
    int64_t percentage; /* Of the passing nodes: how many options to weigh, within these bounds. */
    int64_t fewest;
    int64_t most;
};

bool evict_fewest(struct evictor *evictor, const struct preempt_settings *settings);

#endif
