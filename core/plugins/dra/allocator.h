/* allocator.h - chooses devices for a pod's unallocated claims, among those of one node. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_ALLOCATOR_H
#define TEPHRA_CORE_PLUGINS_DRA_ALLOCATOR_H

#include "core/model/resource_claim.h"
#include "core/plugins/dra/selectors.h"

/* A device_option with its class and its selectors looked up. */
struct dra_option {
    const struct device_option *asked;
    const struct claim_spec *spec;
    uint32_t claim; /* Which of the claims that are being allocated. */
    uint32_t rank;  /* Among the request's alternatives. */
    bool is_alternative;
    const struct doc *class;
    struct ARRAY_OF(const struct dra_selector *) selectors; /* Evaluated; the class's first. */
    uint32_t class_selector_count;
};

/* The options of one request. */
struct dra_request ARRAY_OF(struct dra_option);
/* The requests of all the claims, in order. */
struct dra_request_list ARRAY_OF(struct dra_request);

struct dra_pick {
    const struct dra_device *device;
    const struct dra_option *option;
};

struct dra_pick_list ARRAY_OF(struct dra_pick);

/* Why there is no allocation. It has no padding, so that equal ones are equal bytes. */
struct dra_failure {
    const struct dra_option *option; /* NULL for the first two kinds. */
    const char *detail;              /* A selector's error, or an unsupported feature. */
    enum dra_failure_kind {
        DRA_NO_COMBINATION, /* Each request can be met, but not all of them together. */
        DRA_GAVE_UP,
        DRA_IN_USE,      /* `count` of the suitable devices are free. */
        DRA_TOO_FEW,     /* `count` devices suit. */
        DRA_TAINTED,     /* `count` of the suitable devices have a taint that is not tolerated. */
        DRA_UNSUPPORTED, /* `count` of them use the feature. */
        DRA_TOO_MANY,    /* It would take `count`, which a claim cannot hold. */
        DRA_UNUSABLE_POOL,
        DRA_SELECTOR_FAILED, /* `count` is its index in the option. */
    } kind;
    uint32_t count;
};

struct dra_search {
    const struct dra_request_list *requests;
    const struct dra_reach *reach;
    const bool *is_free; /* Indexed like the reach's devices. */
    uint64_t step_limit;

    uint64_t steps;
    struct dra_pick_list picks; /* On the heap; it may be used again for the next search. */
    struct dra_failure failure;
};

/* Fills in `picks` or `failure`, and `steps`. */
bool dra_search_run(struct dra_search *search);

#endif
