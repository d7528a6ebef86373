/* no_room.h - answers "no node has room" for a backlog of different shapes, without a search each.
 *
 * On a full cluster thousands of pods fail in the same state, and most differ only in amounts that
 * decide nothing. Two requests are in one class if no node's free or allocatable amount lies
 * between them, in any resource: they are then short of the same things on the same nodes. So once
 * several searches have failed in one state, those amounts are sorted, and one tally of the nodes
 * serves each class. Pods that are pinned to a few nodes share what is counted of all the others.
 *
 * A gang may also find room for a few pods and then fail. Its class then keeps the few nodes that
 * have room, and a tally of the others, so that the next gang looks at those few alone.
 *
 * A look-up costs a binary search for each resource. It never changes an answer or a reason. */
#ifndef TEPHRA_CORE_SEARCH_NO_ROOM_H
#define TEPHRA_CORE_SEARCH_NO_ROOM_H

#include "core/search/diagnosis.h"

/* Whether the search is known to find nothing. If so it fills `why`, unless that is NULL. If not,
 * *roomy is NULL or has every node with room for the task. */
bool no_room_recall(struct cycle *cycle, const struct search *search, struct reason *why,
                    const struct roomy_nodes **roomy);
/* The search has found no node that passes the fixed and local hooks. */
void no_room_note(struct cycle *cycle, const struct search *search);

#endif
