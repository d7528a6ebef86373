/* store.h - the kept objects, by kind and name. The rest of the model is derived from these. */
#ifndef TEPHRA_CORE_MODEL_STORE_H
#define TEPHRA_CORE_MODEL_STORE_H

#include "core/core.h"
#include "core/model/pool.h"

struct stored {
    struct object object;
    struct interner interner; /* What was decoded from it. Replaced with each version. */
    /* The kept form, for every kind but Pod, PodGroup and Node, which are decoded instead. */
    const struct doc *doc;
    union {
        struct task *task; /* NULL for another scheduler's unbound pod. */
        struct job *job;
        struct node *node;
        struct queue *queue;
        const struct numa_topology *numa;
        const struct labels *labels;         /* Of a Namespace. */
        const struct claim_spec *claim_spec; /* Of a ResourceClaim. */
        struct selection *selection; /* Of a controller, or of a Service that has a selector. */
    };
    struct intent *intents; /* The open ones about it, oldest first. */
    struct open_bind *bind; /* Of a Pod, while a bind with an assignment is among them. */
};

struct stored_list ARRAY_OF(struct stored *);

struct store {
    struct shelf {
        struct table by_name;
        struct stored_list sorted;
        bool is_sorted;
        uint64_t revision; /* Rises with every change: a key for caches. */
    } shelves[KIND_COUNT];
    size_t count;
    size_t bytes;
    uint64_t digest; /* The sum of the kept forms' hashes. */
};

struct stored *store_find(const struct store *store, enum kind kind, const char *namespace,
                          const char *name);
/* The kept form of an object that is understood, else NULL. Not for Pod, PodGroup or Node. */
const struct doc *store_doc(const struct store *store, enum kind kind, const char *namespace,
                            const char *name);
/* All objects of the kind, by namespace and name. */
struct object_list store_list(const struct store *store, enum kind kind, struct arena *arena);
/* The objects that are understood, by namespace and name. A NULL namespace means all. The list
 * is borrowed until the kind next changes. */
struct stored_list store_sorted(struct store *store, enum kind kind, const char *namespace);
/* Decodes the kept form afresh, for a field that the model does not hold. */
struct doc stored_unpack(const struct stored *stored, struct arena *arena);
/* For ARRAY_SORT of a stored_list or an object_list. */
int stored_order(const void *left, const void *right);

/* For the model alone. */
struct stored *store_add(struct store *store, enum kind kind, const char *namespace,
                         const char *name, const char *uid);
void store_set_kept(struct store *store, struct stored *stored, struct bytes kept);
void store_remove(struct store *store, struct stored *stored);
void store_deinit(struct store *store);

/* Stable across releases and machines, as digests need. */
uint64_t digest_of(struct bytes bytes, const char *label);

#endif
