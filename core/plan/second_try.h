/* second_try.h - a bounded search for a gang that the usual order could not place.
 *
 * Pods are placed one by one, each on its best node. That can fail although the gang fits: small
 * pods take the nodes that large ones need, or the first pod ties the rest to a zone that is too
 * small. Volcano gets out of that by chance, in some later cycle. tephra would repeat it for ever.
 *
 * So the search takes just the pods that the minimum needs, hardest first, and backtracks over
 * nodes that differ. If the pods must keep together, it begins in each of the roomiest zones in
 * turn. It uses only idle room, and gives up after a fixed amount of work. It is not run for pods
 * that are all alike and have no inter-pod rules, since for those the usual order is the best. */
#ifndef TEPHRA_CORE_PLAN_SECOND_TRY_H
#define TEPHRA_CORE_PLAN_SECOND_TRY_H

#include "core/plan/place.h"

/* Whether it could help, given what the usual order made of the work: `placed` pods found room. */
bool second_try_may_help(const struct work *tried, uint32_t placed);
/* `work` has all of the sub-job's pending pods. On success the sub-job is ready, on trial, and the
 * work has those that are left. Otherwise nothing has changed. */
bool second_try(struct cycle *cycle, struct work *work, struct sub_job *sub_job,
                const struct node_list *within);

#endif
