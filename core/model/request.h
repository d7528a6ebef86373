/* request.h - what a pod asks for, from its document alone. */
#ifndef TEPHRA_CORE_MODEL_REQUEST_H
#define TEPHRA_CORE_MODEL_REQUEST_H

#include "core/base/doc.h"
#include "core/record/settings.h"

struct demand {
    const char *resource;
    struct quantity quantity;
};

struct demands ARRAY_OF(struct demand);

/* Demands that are being added up, with an index that keeps that linear in their number. Zeroed, or
 * with only `demands` set, it is ready. All of it lives in one arena. */
struct demand_sums {
    struct demands demands;
    uint32_t *slots; /* A hash table of positions in `demands`, from 1. */
    uint32_t slot_count;
    uint32_t indexed;
};

/* NULL if it is absent. */
const struct demand *demand_sums_find(struct arena *arena, struct demand_sums *sums,
                                      const char *resource);
/* The resource's thousandths, to be changed before the next call. It is added as 0 if need be. */
int128 *demand_sums_open(struct arena *arena, struct demand_sums *sums, const char *resource);

enum request_rule {
    REQUEST_RESIZED = 1,   /* Count what a resize in progress holds. */
    REQUEST_POD_LEVEL = 2, /* spec.resources replaces the containers' total. */
    REQUEST_STAND_INS = 4, /* A container that omits cpu or memory counts 100m or 200Mi. */
    REQUEST_LIMITS = 8,    /* Read limits instead of requests. */
};

/* The rules that decide fit and quota under these settings. */
unsigned request_rules(const struct settings *settings);
/* Over containers, init containers, sidecars, pod-level resources and overhead. Negative and
 * malformed amounts count as 0. The names borrow from the pod. */
struct demands pod_request(struct arena *arena, const struct doc *pod, unsigned rules);
/* From a map of quantities. */
struct demands demands_read(struct arena *arena, const struct doc *map);
void demands_add(struct arena *arena, struct demands *demands, struct demand demand);
/* 0 if it is absent. */
struct quantity demands_get(const struct demands *demands, const char *resource);

bool container_is_sidecar(const struct doc *container);
bool pod_resize_is_infeasible(const struct doc *pod);

#endif
