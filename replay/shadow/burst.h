/* burst.h - binds that one cycle chose, and that land in another order.
 *
 * A scheduler sends a cycle's binds side by side. Judged against the state just before it, one that
 * overtakes the others would lack their placements, and seem to go to the wrong node. So when a
 * burst of binds begins, tephra decides one whole cycle, and binds are first compared with that
 * plan. */
#ifndef TEPHRA_REPLAY_SHADOW_BURST_H
#define TEPHRA_REPLAY_SHADOW_BURST_H

#include "core/base/table.h"
#include "core/core.h"

/* Zeroed, it is ready. */
struct burst {
    struct table planned; /* The node for each pod that a plan of this burst has placed, by UID. */
    struct arena arena;
    int64_t last_ms;
    bool left_plan; /* A bind has gone elsewhere, so the rest of the plan rests on nothing. */
};

/* Call it for each bind, with the core as it was just before. Says whether the plan has that node.
 * It costs a cycle for a pod that no plan of the burst has placed. */
bool burst_follows_plan(struct burst *burst, struct core *core, int64_t time_ms, const char *uid,
                        const char *node);
void burst_deinit(struct burst *burst);

#endif
