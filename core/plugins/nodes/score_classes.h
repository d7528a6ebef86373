/* score_classes.h - which nodes nodeorder's free scores cannot tell apart, for one task. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_SCORE_CLASSES_H
#define TEPHRA_CORE_PLUGINS_NODES_SCORE_CLASSES_H

#include "core/plugins/nodes/fixed_scores.h"
#include "core/plugins/nodes/spread.h"

/* All that those scores read. */
struct score_inputs {
    const struct headcounts *credits;
    const struct spread_plan *spread;
    const struct constraints *constraints;
    const struct fixed_scores *fixed; /* Of those constraints. */
};

/* The result lasts as long as the inputs. False if it would not be much shorter than the nodes. */
bool score_classes_find(struct domain_counts *counted_pods, const struct score_inputs *inputs,
                        struct node_classes *classes);

#endif
