/* mounts.h - a pod's claims, and how claims and volumes say that they belong together. */
#ifndef TEPHRA_CORE_MODEL_MOUNTS_H
#define TEPHRA_CORE_MODEL_MOUNTS_H

#include "core/model/labels.h"
#include "core/model/store.h"

struct mount {
    const char *claim; /* An atom. It is in the pod's namespace. */
    bool ephemeral;
};

struct mounts ARRAY_OF(struct mount);

/* Each claim once. */
struct mounts mounts_read(struct interner *interner, const char *pod_name, const struct doc *spec);

/* A claim or a volume that is understood, else NULL. */
const struct stored *claim_find(const struct store *store, const char *namespace, const char *name);
const struct stored *volume_find(const struct store *store, const char *name);

bool claim_is_bound(const struct stored *claim);
/* The node that it is being provisioned for, or "". */
const char *claim_selected_node(const struct stored *claim);
/* Whether the volume's claimRef names the claim. */
bool volume_is_for(const struct stored *volume, const struct stored *claim);
/* The volume's required node affinity, as a NodeSelector; NULL if it has none. */
const struct doc *volume_affinity(const struct stored *volume);

/* What a bind waits for, as in assignment.volumes: {deadline_ms, claims: [...]}. */
struct volume_order {
    const char *claim;
    const char *claim_uid;
    const char *volume; /* Empty: one is to be provisioned for the pod's node. */
};

/* Copies the texts. */
void volume_orders_add(struct arena *arena, struct doc *volumes, struct volume_order order,
                       int64_t deadline_ms);
bool assignment_orders_volumes(const struct assignment *assignment);
uint32_t volume_orders_count(const struct doc *volumes);
struct volume_order volume_orders_get(const struct doc *volumes, uint32_t index);
int64_t volume_orders_deadline_ms(const struct doc *volumes);

#endif
