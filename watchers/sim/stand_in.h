/* stand_in.h - plays the owner of pods that a scenario gives without their owner.
 *
 * A journal has no Jobs or Deployments, so a scenario that is made from one has only their pods.
 * The annotation tephra.sim/owner says how their controller behaves:
 *
 *   replicas                An evicted pod is replaced at once, under a new name.
 *   volcano-job             The pod is made only once its PodGroup is admitted, and again after an
 *                           eviction. The PodGroup is deleted when all such pods have finished.
 *   restarting-volcano-job  Likewise, but an eviction deletes the PodGroup and all its pods, and
 *                           they begin again. */
#ifndef TEPHRA_WATCHERS_SIM_STAND_IN_H
#define TEPHRA_WATCHERS_SIM_STAND_IN_H

#include "watchers/sim/world.h"

#define OWNER_ANNOTATION "tephra.sim/owner"

/* Takes over a pod that has the annotation, which is then made by stand_ins_sync(), and not made
 * again from `delete_ms` on. ERROR_INPUT for an unknown value, or a pod that names no PodGroup. */
MUST_CHECK bool stand_in_add(struct world *world, struct doc *pod, int64_t delete_ms,
                             struct error *error);
/* Is told of every object that has changed. */
void stand_ins_notice(struct world *world, struct arena *arena, const struct sim_object *object);
void stand_ins_sync(struct world *world, struct arena *arena);
void stand_ins_deinit(struct world *world);

#endif
