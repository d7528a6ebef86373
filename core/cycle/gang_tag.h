/* gang_tag.h - the annotation by which any replica can tell that a gang was cut in half.
 *
 * Every bind of one group in one cycle carries the same value:
 *
 *     CYCLE.INDEX,pods=8,spare=2,newest=1767225600
 *
 * It names the first of the binds and says how many there are, how many of the group's pods were
 * left pending, and when its newest pod was created. The last two tell binds that never landed
 * from pods that were bound and have since been replaced. A lone bind has only the first two.
 *
 * Earlier binds that are still on their way count too, if the group's minimum depends on them. */
#ifndef TEPHRA_CORE_CYCLE_GANG_TAG_H
#define TEPHRA_CORE_CYCLE_GANG_TAG_H

#include "core/cycle/cycle.h"

/* Fills in the tag of each of the cycle's binds. */
void gang_tag_binds(struct cycle *cycle);
/* Whether some of the binds of one decision have landed, or are on their way, and others have not.
 */
bool gang_is_cut(struct cycle *cycle, const struct job *job);

#endif
