/* predicates.h - what an action may ask of the predicates plugin beyond its hooks. */
#ifndef TEPHRA_CORE_PLUGINS_PREDICATES_H
#define TEPHRA_CORE_PLUGINS_PREDICATES_H

#include "core/cycle/cycle.h"

/* Volcano's dry runs of preemption tell a plugin of the victims only if it has enablePreemptable or
 * enabledAllocatable on. True if predicates has neither, and inter-pod affinity bars the node. */
bool predicates_bar_dry_run(const struct task *task, const struct node *node);

#endif
