/* pod_index.h - who is in the pod view, found without a scan of all pods.
 *
 * Pods are indexed only by the label keys that selectors have lately asked about, so a cluster
 * without inter-pod rules pays for none. What is indexed changes no answer. */
#ifndef TEPHRA_CORE_MODEL_POD_INDEX_H
#define TEPHRA_CORE_MODEL_POD_INDEX_H

#include "core/model/inter_pod.h"
#include "core/model/node.h"
#include "core/model/postings.h"

enum {
    POD_INDEX_KEY_LIMIT = 16,
    POD_INDEX_IDLE_USES = 4096, /* An index that was used more lately is not given up. */
    POD_INDEX_LOG_LENGTH = 1024,
};

/* A pod has entered (1) or left (-1) the view. Its pointers hold only within one cycle. */
struct view_change {
    const struct task *task;
    const struct node *node;
    int times;
};

/* The selector of a Service or a controller. */
struct selection {
    const char *namespace; /* An atom. */
    struct selector selector;
    const struct requirement *anchor;
};

struct pod_index {
    struct label_index {
        struct interner interner;
        const char *key; /* NULL: the index is by namespace. */
        struct postings tasks;
        uint64_t last_use;
    } indexes[POD_INDEX_KEY_LIMIT];
    uint32_t index_count;
    uint64_t uses;

    /* Selectors, filed by the one namespace that they look at, or under "" if there are more. So a
     * namespace with many costs only its own pods. */
    struct table terms[TERM_TYPE_COUNT]; /* Of pods in view, without required affinity. */
    struct table services;               /* Of struct selection. */

    uint64_t clock;
    struct view_change log[POD_INDEX_LOG_LENGTH]; /* Tick t is at t % POD_INDEX_LOG_LENGTH. */
};

/* Whether its pods are spread by its selector when they have no constraints of their own. */
static inline bool kind_is_spreading_controller(enum kind kind)
{
    return kind == KIND_REPLICATION_CONTROLLER || kind == KIND_REPLICA_SET ||
           kind == KIND_STATEFUL_SET;
}

/* Every task in view that may match the selector, once and in no order. `namespace` is an atom if
 * only that one is of interest, else NULL. */
struct task_list pod_index_find(struct model *model, const struct selector *selector,
                                const char *namespace, struct arena *arena);
/* The terms of that type, of pods in view, that may match the pod: as struct pod_term. */
struct item_list pod_index_find_terms(const struct pod_index *pod_index, enum term_type type,
                                      const struct pod *pod, struct arena *arena);
/* The Services that may select the pod: as struct selection. */
struct item_list pod_index_find_services(const struct pod_index *pod_index, const struct pod *pod,
                                         struct arena *arena);
/* Every task in view, by a scan. */
struct task_list pod_index_everyone(const struct model *model, struct arena *arena);

/* For the model alone. A task enters (1) or leaves (-1) the view at its present position. */
void pod_index_count(struct pod_index *pod_index, struct task *task, int times);
/* Decodes a Namespace, a Service or a controller, and ignores other kinds. `doc` is NULL when
 * it has gone. */
void pod_index_update(struct model *model, struct stored *stored, const struct doc *doc);
void pod_index_deinit(struct pod_index *pod_index);

#endif
