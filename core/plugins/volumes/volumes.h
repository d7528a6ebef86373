/* volumes.h - what the predicates plugin asks about a pod's volumes.
 *
 * Only a pod with mounts needs any of these but volume_waits_review(). */
#ifndef TEPHRA_CORE_PLUGINS_VOLUMES_VOLUMES_H
#define TEPHRA_CORE_PLUGINS_VOLUMES_VOLUMES_H

#include "core/plugins/volumes/storage.h"

/* Those of the pod's claims that exist, smallest first. */
struct claim_list claims_of(struct storage *storage, const struct task *task, struct arena *arena);

/* Once per task. Each fills `why` and returns false if no node can do. */
bool claims_have_zones(struct storage *storage, const struct task *task, struct reason *why);
bool claims_can_bind(struct storage *storage, const struct task *task, struct reason *why);

/* NULL, or the few nodes that one of the claims' volumes may reach. */
const struct node_list *nodes_of_bound_claims(struct cycle *cycle, const struct claim_list *claims);
/* Appends all that the questions per node read of the claims. False if they read which claims they
 * are: one has a volume or a node already, or its driver counts attachments. */
bool claims_describe(struct storage *storage, const struct claim_list *claims, struct buffer *key);

/* Whether any node has the CSI driver, and so perhaps a limit for it. */
bool driver_is_registered(struct storage *storage, const char *driver);

/* Per node. */
const struct complaint *volume_limit_complaint(struct storage *storage,
                                               const struct claim_list *claims,
                                               const struct node *node);
const struct complaint *volume_zone_complaint(struct storage *storage, const struct task *task,
                                              const struct node *node);
const struct complaint *volume_binding_complaint(struct storage *storage,
                                                 const struct claim_list *claims,
                                                 const struct node *node);

/* Chooses for the task's unbound claims, until it is released. False if the node will not do. */
bool volumes_reserve(struct storage *storage, const struct task *task, const struct node *node);
void volumes_unreserve(struct storage *storage, const struct task *task);
/* Puts the choices into the bind, which then waits for them until the deadline. */
void volumes_order(struct storage *storage, const struct task *task, struct decision *bind,
                   int64_t deadline_ms);

/* When a cycle opens: remembers the claims that binds wait for, and marks the overdue ones. */
void volume_waits_review(struct cycle *cycle);

#endif
