/* write.h - what the core asks of the cluster.
 *
 * The core names changes to fields; the cluster merges them into the object's latest full form,
 * so no field of a user's is lost. Every write is for one UID, never for a namesake. */
#ifndef TEPHRA_CORE_WRITE_H
#define TEPHRA_CORE_WRITE_H

#include "core/record/decision.h"
#include "core/record/kind.h"

#define DECISION_ANNOTATION "tephra/decision"
#define GROUP_NAME_ANNOTATION "scheduling.k8s.io/group-name"
#define SELECTED_NODE_ANNOTATION "volume.kubernetes.io/selected-node"
/* Among changes: the annotations that the object must have, or with null lack, for any to apply. */
#define ONLY_IF_ANNOTATIONS "onlyIfAnnotations"

enum write_type {
    WRITE_BIND,   /* changes: spec.nodeName and metadata.annotations. */
    WRITE_EVICT,  /* Write the changes to the pod's status, then delete it. */
    WRITE_STATUS, /* Of a Pod, PodGroup, Queue or NodeShard. Dropped if it changes nothing. */
    WRITE_UPDATE, /* Of anything else: a pod's gates, a volume's or a claim's binding, a lock. */
    WRITE_EVENT,  /* Only the notice. */
};

/* A Kubernetes Event about the object. */
struct notice {
    const char *reason; /* NULL: there is none. */
    const char *message;
    bool warning;
};

struct write {
    struct arena arena; /* Holds everything below. */
    enum write_type type;
    /* The intent that it carries out. A write without one is a report: it gets no outcome, gives
     * way to every intent, and a pod's is dropped once that pod has a node. */
    struct decision_id intent;
    /* Or else the bind that waits for it, which fails if the server refuses it. */
    struct decision_id prepares;
    enum kind kind;
    const char *namespace;
    const char *name;
    const char *uid;
    struct doc changes;
    struct notice notice; /* Posted when the write has changed the object. */
    bool can_wait;        /* A phase that no controller is waiting for. */
};

/* Copies the texts. */
struct write *write_create(enum write_type type, enum kind kind, const char *namespace,
                           const char *name, const char *uid);
void write_destroy(struct write *write);

/* Merges changes into a whole object, copying them into its arena, and returns whether that made
 * a difference. Maps merge, null removes and anything else replaces, except that:
 *   - `conditions` merge by type, and one that differs only in its times is left alone;
 *   - `allocated` is replaced whole, and compared by amount;
 *   - the gates listed in `schedulingGates` are removed;
 *   - a ResourceClaim has changes of its own (core/record/reservation.h);
 *   - nothing changes in a volume that is another claim's, or a claim that has a selected node. */
bool write_merge(struct arena *arena, struct doc *object, const struct doc *changes);

#endif
