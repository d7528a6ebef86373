/* amounts.h - sums of the resources that pods ask for, as controllers work them out. */
#ifndef TEPHRA_WATCHERS_SIM_AMOUNTS_H
#define TEPHRA_WATCHERS_SIM_AMOUNTS_H

#include "core/model/request.h"

/* Thousandths; 0 for what is no quantity. */
int128 amount_milli(const struct doc *quantity);
struct doc amount_to_doc(struct arena *arena, const struct demand *amount);

/* What a pod's containers need at their peak. `which` is "requests" or "limits". */
struct demand_sums amounts_of_containers(struct arena *arena, const struct doc *pod_spec,
                                         const char *which);
/* Adds `count` such pods to a PodGroup's minResources, in the keys of a ResourceQuota. */
void amounts_add_pods(struct arena *arena, struct demand_sums *total, const struct doc *pod_spec,
                      int64_t count);
struct doc amounts_to_doc(struct arena *arena, const struct demand_sums *amounts);

#endif
