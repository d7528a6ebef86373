/* choice.h - the two ways to give an unbound claim a volume on a node. */
#ifndef TEPHRA_CORE_PLUGINS_VOLUMES_CHOICE_H
#define TEPHRA_CORE_PLUGINS_VOLUMES_CHOICE_H

#include "core/plugins/volumes/storage.h"

/* The volume whose claimRef names the claim and that suits it, or NULL. */
struct volume *claim_earmarked_volume(struct storage *storage, const struct volume_claim *claim);
/* The smallest that is unclaimed, not reserved, suits the claim and reaches the node, or NULL. */
struct volume *claim_best_volume(struct storage *storage, const struct volume_claim *claim,
                                 const struct node *node);

/* Whether its class has a provisioner that may serve the node. */
bool claim_can_be_provisioned(const struct volume_claim *claim, const struct node *node);
/* Whether the driver reports room for it there, or reports none at all. */
bool claim_has_capacity(struct storage *storage, const struct volume_claim *claim,
                        const struct node *node);

#endif
