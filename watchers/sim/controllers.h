/* controllers.h - the kubelets and controllers of the embedded cluster.
 *
 * Each looks only at what has changed since it last ran. The arenas are for scratch. */
#ifndef TEPHRA_WATCHERS_SIM_CONTROLLERS_H
#define TEPHRA_WATCHERS_SIM_CONTROLLERS_H

#include "watchers/sim/world.h"

/* Deletions, then starts and completions, that are due by world->now_ms. */
void controllers_fire_timers(struct world *world);
/* Runs them all until none has anything left to do. A refusal ends up in world->failure. */
void controllers_run(struct world *world);

/* The rest is between the controllers. */

void kubelet_take_on(struct world *world, struct sim_object *pod);
void kubelet_start(struct world *world, struct arena *arena, struct sim_object *pod);
void kubelet_finish(struct world *world, struct arena *arena, struct sim_object *pod);

void groups_open_queue(struct world *world, struct arena *arena, struct sim_object *queue);
/* Gives the pod a PodGroup, if it is ours and has none. */
void groups_adopt_pod(struct world *world, struct arena *arena, struct sim_object *pod,
                      struct doc *document);
/* Copies the labels and annotations that pass from a Job to its pods and a pod to its group. */
void groups_carry_keys(struct arena *arena, struct doc *to, const struct doc *from);

void volcano_job_sync(struct world *world, struct arena *arena, struct sim_object *object);
void batch_job_sync(struct world *world, struct arena *arena, struct sim_object *job);
void deployment_sync(struct world *world, struct arena *arena, struct sim_object *deployment);

/* A pod as the template describes it, with the workload's tephra.sim/run-for if it has none. */
struct doc workload_draft_pod(struct arena *arena, const struct sim_object *workload,
                              const struct doc *document, const struct doc *template,
                              const char *name);
/* False if the pod is refused. */
bool workload_create_pod(struct world *world, struct arena *arena,
                         const struct sim_object *workload, struct doc *pod);
/* Deletes a dependent without that counting as an eviction. */
void workload_dismiss(struct world *world, struct arena *arena, struct sim_object *dependent);

/* Makes the claims that the pod's templates call for, and lists them in its status. */
void claims_create_for_pod(struct world *world, struct arena *arena, struct sim_object *pod,
                           struct doc *document);
/* The same, for the pods that have been waiting for a template. */
void claims_follow_template(struct world *world, const struct sim_object *template);
/* The pod has finished or gone. */
void claims_release(struct world *world, struct arena *arena, const struct sim_object *pod);

void volumes_create_ephemeral_claims(struct world *world, struct arena *arena,
                                     const struct sim_object *pod, const struct doc *document);
void volumes_release(struct world *world, struct arena *arena, const struct sim_object *gone_claim);
/* Binds or provisions each waiting claim, where it can. */
void volumes_sync(struct world *world, struct arena *arena);

#endif
