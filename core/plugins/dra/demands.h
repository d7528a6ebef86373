/* demands.h - what a pod's unallocated claims ask for together, made ready for the allocator.
 *
 * Pods of one namespace whose claims have the same specs share one demand for the cycle. Tenants
 * write the claims, so each namespace has its own budgets for selectors and for searching, which
 * start afresh in each cycle. A namespace that uses them up delays only its own pods. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_DEMANDS_H
#define TEPHRA_CORE_PLUGINS_DRA_DEMANDS_H

#include "core/cycle/cycle.h"
#include "core/plugins/dra/dead_ends.h"

/* What outlasts a cycle. It never changes an answer. Zeroed, it is empty and ready. */
struct dra_cache {
    struct dra_inventory inventory;
    struct dra_selectors selectors;
    struct dra_dead_ends dead_ends;
};

struct dra_budget {
    const char *namespace;
    uint64_t selector_cost;
    uint64_t search_steps;
    struct table paid; /* A set of the selectors that it has paid for. */
};

struct claim_spec_list ARRAY_OF(const struct claim_spec *);

struct dra_demand {
    struct dra_budget *budget;
    struct claim_spec_list specs;
    uint64_t number; /* From 1, within the cycle. */
    struct dra_request_list requests;
    bool has_alternatives;

    /* If it can be met on no node: why, without an object, and the index of the claim at fault. */
    struct reason refusal;
    uint32_t refused_claim;

    /* The caller's. */
    struct dra_finding *findings; /* By node index, or NULL. */
    bool has_named_a_claim;       /* In a complaint, which then differs from pod to pod. */
};

/* Set the first two members, and zero the rest. */
struct dra_demands {
    struct cycle *cycle;
    struct dra_cache *cache;
    struct table all;
    struct table budgets;           /* By namespace. */
    struct dra_budget class_budget; /* Classes are the administrator's, so it has no limit. */
};

struct dra_demand *dra_demands_get(struct dra_demands *demands, const char *namespace,
                                   const struct claim_spec_list *specs);
void dra_demands_deinit(struct dra_demands *demands);

#endif
