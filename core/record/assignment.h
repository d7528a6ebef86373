/* assignment.h - what a pod is given besides a node: volumes, cards, CPUs and claimed devices.
 *
 * Plugins choose in placed(), give back in removed(), and write their part into the bind in
 * binding(). From there the assignment is journaled, stays with the bind's intent
 * (core/model/open_bind.h) and is saved with it in checkpoints. The gate (core/state/gate/gate.h)
 * writes what must precede the bind. Once the pod is seen bound, the objects hold the facts. */
#ifndef TEPHRA_CORE_RECORD_ASSIGNMENT_H
#define TEPHRA_CORE_RECORD_ASSIGNMENT_H

#include "core/base/array.h"
#include "core/base/doc.h"

/* Zeroed, it is empty. Each member is a field of the decision on disk. */
struct assignment {
    struct doc volumes;       /* PersistentVolumeClaims to bind or provision: see mounts.h. */
    struct doc claims;        /* ResourceClaims to allocate and reserve: see reservation.h. */
    struct doc annotations;   /* Sent with the Binding. Cards and CPUs are given this way. */
    struct text_list devices; /* The ids of cards and claimed devices: sorted, each once. */
    const char *lock;         /* The annotation by which the node must be locked first, if any. */
    int64_t card_milli;       /* Its shares of cards in all, in thousandths of a card. */
};

bool assignment_is_empty(const struct assignment *assignment);
bool assignment_has_claims(const struct assignment *assignment);
/* A copy that shares nothing with the original. */
struct assignment assignment_copy(struct arena *arena, const struct assignment *assignment);
/* These two copy their texts. */
void assignment_add_device(struct arena *arena, struct assignment *assignment, const char *id);
void assignment_annotate(struct arena *arena, struct assignment *assignment, const char *key,
                         const char *value);

#endif
