/* amounts.h - sums of the resources that pods ask for, as controllers work them out. */
#ifndef TEPHRA_WATCHERS_SIM_AMOUNTS_H
#define TEPHRA_WATCHERS_SIM_AMOUNTS_H

#include "core/base/array.h"
#include "core/base/doc.h"

struct sim_amount {
    const char *resource;
    int128 milli;
};

struct amount_list ARRAY_OF(struct sim_amount);

/* Thousandths; 0 for what is no quantity. */
int128 amount_milli(const struct doc *quantity);
struct doc amount_to_doc(struct arena *arena, const struct sim_amount *amount);

/* What a pod's containers need at their peak. `which` is "requests" or "limits". */
struct amount_list amounts_of_containers(struct arena *arena, const struct doc *pod_spec,
                                         const char *which);
/* Adds `count` such pods to a PodGroup's minResources, in the keys of a ResourceQuota. */
void amounts_add_pods(struct arena *arena, struct amount_list *total, const struct doc *pod_spec,
                      int64_t count);
struct doc amounts_to_doc(struct arena *arena, const struct amount_list *amounts);

#endif
