/* preempt_options.h - preempt's topology-aware mode: it finds the fewest victims on several nodes,
 * and takes the node where they matter least. */
#ifndef TEPHRA_CORE_ACTIONS_PREEMPT_OPTIONS_H
#define TEPHRA_CORE_ACTIONS_PREEMPT_OPTIONS_H

#include "core/actions/eviction.h"

struct preempt_settings {
    bool weighs_options;
    int64_t percentage; /* Of the passing nodes: how many options to weigh, within these bounds. */
    int64_t fewest;
    int64_t most;
};

bool preempt_best_option(struct evictor *evictor, const struct preempt_settings *settings);

#endif
