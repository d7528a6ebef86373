/* victim_room.h - exactly how much room each node could be given for a job's first pod.
 *
 * The bounds of prospects.h ask about each victim alone, so they cannot see that a gang has only
 * one pod to spare, or that drf stops after two. A backlog of different shapes would then search
 * every node again for each. But the plugins' choice of victims hardly depends on the claimant's
 * amounts. So once a few like claimants have failed in one state, their victims are chosen on
 * every node, and the room that those would leave answers for the rest. It changes no decision. */
#ifndef TEPHRA_CORE_PLAN_VICTIM_ROOM_H
#define TEPHRA_CORE_PLAN_VICTIM_ROOM_H

#include "core/base/table.h"
#include "core/cycle/cycle.h"

struct evictor;

/* Zeroed, it is ready. */
struct victim_rooms {
    uint64_t state;
    struct arena arena;
    struct table by_claimant;
    uint32_t measured;
};

/* For these two, the claimant's job must hold nothing, and no plugin may tell claimants apart. */

/* Whether it is known that no node has room for the claimant, whoever is evicted. */
bool victim_rooms_rule_out(struct evictor *evictor);
void victim_rooms_note_failure(struct evictor *evictor);

void victim_rooms_deinit(struct victim_rooms *rooms);

#endif
