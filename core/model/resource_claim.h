/* resource_claim.h - which ResourceClaims a pod uses, and what a claim asks for. */
#ifndef TEPHRA_CORE_MODEL_RESOURCE_CLAIM_H
#define TEPHRA_CORE_MODEL_RESOURCE_CLAIM_H

#include "core/base/doc.h"
#include "core/model/pool.h"

struct claim_use {
    /* An atom; the claim is in the pod's namespace. NULL until it is made from its template. */
    const char *name;
    bool from_template;
};

struct claim_uses ARRAY_OF(struct claim_use);

/* In the pod's order, each claim once. */
struct claim_uses claim_uses_read(struct interner *interner, const struct doc *pod);

/* One way to meet a request: its `exactly`, or one of its `firstAvailable`. */
struct device_option {
    const char *name; /* REQUEST, or REQUEST/ALTERNATIVE. */
    const char *class;
    struct text_list selectors;
    const struct doc *tolerations;
    int64_t count; /* 0: all the node's devices that suit it. */
    bool admin_access;
    uint32_t constraints; /* A bit for each of the claim's that covers it. */
};

enum {
    /* The API server's limits: for a claim's requests and constraints and a request's selectors,
     * and for a request's alternatives. */
    CLAIM_LIST_LIMIT = 32,
    DEVICE_OPTION_LIMIT = 8,
};

struct device_request {
    struct ARRAY_OF(struct device_option) options; /* At least one. */
    bool has_alternatives;
};

struct device_constraint {
    const char *attribute; /* DOMAIN/NAME */
    bool distinct;         /* The values must all differ, rather than all agree. */
};

/* A claim's spec.devices. The claims made from one template share one. */
struct claim_spec {
    struct shared shared;
    struct ARRAY_OF(struct device_request) requests;
    struct ARRAY_OF(struct device_constraint) constraints;
    const char *unsupported; /* A feature that keeps it from being allocated, or NULL. */
};

const struct claim_spec *claim_spec_intern(struct interner *interner, const struct doc *claim);

#endif
