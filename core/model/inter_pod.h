/* inter_pod.h - a pod's inter-pod rules: its affinity terms and spread constraints.
 *
 * These are interned apart from the shape, since they usually name the pod's own job, and would
 * otherwise give each job a shape of its own. */
#ifndef TEPHRA_CORE_MODEL_INTER_POD_H
#define TEPHRA_CORE_MODEL_INTER_POD_H

#include "core/model/labels.h"

enum term_type {
    TERM_ATTRACTS, /* Required affinity. */
    TERM_REPELS,   /* Required anti-affinity. */
    TERM_PREFERS,  /* Preferred affinity, or with a negative weight anti-affinity. */
    TERM_TYPE_COUNT,
};

struct pod_term {
    struct inter_pod_rules *inter_pod;
    struct selector selector;
    struct text_list namespaces; /* Atoms. */
    struct selector namespace_selector;
    const char *topology_key;
    int64_t weight;                   /* 1 if it is required. */
    const struct requirement *anchor; /* The pod index's, while the rules have residents. */
};

struct pod_terms ARRAY_OF(struct pod_term);

struct spread {
    struct selector selector;
    struct text_list match_label_keys; /* Atoms. */
    const char *topology_key;
    int32_t max_skew;
    int32_t min_domains;
    bool honors_affinity;
    bool honors_taints;
};

struct spreads ARRAY_OF(struct spread);

struct inter_pod_rules {
    struct shared shared;
    struct pod_terms terms[TERM_TYPE_COUNT];
    struct spreads hard_spreads;
    struct spreads soft_spreads;
    bool has_invalid_selector;
    struct table residents; /* The pod index's: tasks in view that have these terms. */
};

/* NULL if the pod has no terms and no constraints. */
struct inter_pod_rules *inter_pod_intern(struct interner *interner, const char *namespace,
                                         const struct doc *spec);

#endif
