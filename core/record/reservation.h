/* reservation.h - a ResourceClaim's allocation and consumers, and the two changes made to them.
 *
 * The readers take a whole claim or its kept form. A change is merged into the claim's latest whole
 * form by write_merge(), and does nothing if the claim is no longer as the decision assumed. */
#ifndef TEPHRA_CORE_RECORD_RESERVATION_H
#define TEPHRA_CORE_RECORD_RESERVATION_H

#include "core/base/doc.h"

/* Only a claim with this finalizer is deallocated when its last consumer has gone. */
#define CLAIM_FINALIZER "resource.kubernetes.io/delete-protection"

enum {
    CLAIM_CONSUMER_LIMIT = 256, /* These two are the API server's. */
    CLAIM_DEVICE_LIMIT = 32,
};

/* status.allocation, or NULL. */
const struct doc *resource_claim_allocation(const struct doc *claim);
/* status.reservedFor. */
const struct doc *resource_claim_consumers(const struct doc *claim);
bool resource_claim_has_finalizer(const struct doc *claim);
bool consumer_is_pod(const struct doc *consumer);

/* The list of {request, driver, pool, device}. */
const struct doc *allocation_results(const struct doc *allocation);
/* DRIVER/POOL/DEVICE */
const char *allocation_result_id(struct arena *arena, const struct doc *result);
/* Whether both exist and give the same devices. */
bool allocations_agree(const struct doc *left, const struct doc *right);

/* One item of a bind's assignment.claims. */
struct reservation {
    const char *claim;
    const char *claim_uid;
    /* Without the claim's own `config`, which the journal does not hold. */
    const struct doc *allocation;
    bool allocates; /* False: the claim was seen to have this allocation. */
};

/* It borrows the texts and the allocation. */
struct doc reservation_to_doc(struct arena *arena, struct reservation reservation);
struct reservation reservation_of_doc(const struct doc *doc);

/* Changes for a write, copied into the arena. The first is for the claim, the others for its
 * status. A release that leaves no consumer deallocates, as the claim controller does. */
struct doc changes_to_protect(struct arena *arena);
struct doc changes_to_reserve(struct arena *arena, struct reservation reservation,
                              const char *pod_name, const char *pod_uid);
void changes_add_release(struct arena *arena, struct doc *changes, const char *pod_uid);

/* For write_merge(). */
bool changes_are_for_resource_claim(const struct doc *changes);
bool resource_claim_merge(struct arena *arena, struct doc *claim, const struct doc *changes);

#endif
