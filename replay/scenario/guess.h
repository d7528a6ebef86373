/* guess.h - the pods of a group that never had any.
 *
 * A Volcano Job gets its pods only once its PodGroup is admitted, and the Job itself is not
 * journaled. All that is known of them is minMember, minTaskMember and minResources. */
#ifndef TEPHRA_REPLAY_SCENARIO_GUESS_H
#define TEPHRA_REPLAY_SCENARIO_GUESS_H

#include "core/base/doc.h"

/* A list of pending pods that make up the group's minimum and together request its minResources.
 * They have no selectors, and tolerate only the taints named after their extended resources. */
struct doc guess_pods(struct arena *arena, const struct doc *group, const char *scheduler);

#endif
