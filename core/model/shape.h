/* shape.h - what pods have in common. Pods of one shape fare alike on any one node, so whatever
 * has been worked out for one of them serves all. */
#ifndef TEPHRA_CORE_MODEL_SHAPE_H
#define TEPHRA_CORE_MODEL_SHAPE_H

#include "core/model/container_requests.h"
#include "core/model/resources.h"

enum effect {
    EFFECT_ANY, /* Only in a toleration. */
    EFFECT_NO_SCHEDULE,
    EFFECT_PREFER_NO_SCHEDULE,
    EFFECT_NO_EXECUTE,
    EFFECT_OTHER,
};

struct taint {
    const char *key;
    const char *value;
    enum effect effect;
};

struct toleration {
    struct taint taint; /* An empty key tolerates every key. */
    bool any_value;
};

struct preference {
    struct node_term term;
    int64_t weight;
};

/* The part of a shape that is matched against the Node object alone. Many shapes share one. */
struct constraints {
    struct shared shared;
    /* A serial that they share with all that require and tolerate the same, and so suit the same
     * nodes. Most jobs differ only in their images. */
    uint64_t selection;
    struct selector node_selector;
    bool has_required_terms;
    struct node_terms required_terms;
    struct ARRAY_OF(struct preference) preferences;
    struct ARRAY_OF(struct toleration) tolerations;
    struct text_list images; /* Atoms, with their tags. */
    uint32_t container_count;
};

struct port {
    const char *address; /* NULL: every address. */
    const char *protocol;
    int64_t number;
};

/* What nodeorder adds up, by Kubernetes' rules rather than Volcano's. */
enum load {
    LOAD_CPU,
    LOAD_MEMORY,
    LOAD_GPU,
    LOAD_CPU_STAND_IN, /* With stand-ins for containers that omit a request. */
    LOAD_MEMORY_STAND_IN,
    LOAD_COUNT,
};

struct shape {
    struct shared shared;
    const struct constraints *constraints;
    struct amounts request; /* Includes one of `pods`. */
    size_t pending_tasks;
    bool best_effort;
    int64_t arriving_load[LOAD_COUNT]; /* When the pod is scored. */
    int64_t resident_load[LOAD_COUNT]; /* When it is on a node. */
    struct ARRAY_OF(struct port) ports;
    const struct labels *scoring_annotations; /* Those of resource-strategy-fit. */
    const struct container_requests *devices; /* NULL if it can need no card or CPU of its own. */
};

#define GPU_RESOURCE "nvidia.com/gpu"

struct shape *shape_intern(struct interner *interner, struct dimensions *dimensions,
                           const struct settings *settings, const struct doc *pod,
                           struct arena *scratch);
/* Appends all that shape_intern() reads of a pod outside its spec. */
void shape_pack_sources(struct buffer *out, const struct doc *pod);

struct taint taint_read(struct interner *interner, const struct doc *doc);
bool constraints_tolerate(const struct constraints *constraints, const struct taint *taint);
/* nodeSelector and required node affinity. */
bool constraints_select(const struct constraints *constraints, const struct labels *labels,
                        const char *node_name);

#endif
