/* container_requests.h - what a pod asks of cards and CPUs, container by container.
 *
 * It is part of the pod's shape. Which resources mean cards is the conf's to say, so all extended
 * resources are here. */
#ifndef TEPHRA_CORE_MODEL_CONTAINER_REQUESTS_H
#define TEPHRA_CORE_MODEL_CONTAINER_REQUESTS_H

#include "core/model/labels.h"

struct container_request {
    struct doc limits;   /* Extended resources, as whole numbers. */
    struct doc requests; /* Likewise. */
    int64_t whole_cpus; /* 0 unless the pod is Guaranteed and this container asks for whole ones. */
    bool init;
};

struct container_requests {
    struct shared shared;
    struct ARRAY_OF(struct container_request) containers; /* Those that ask for anything here. */
    const struct labels *annotations;                     /* See key_asks_for_devices(). */
    bool guaranteed;                                      /* Its QoS class. */
    int64_t whole_cpus;                                   /* Of its regular containers. */
};

/* NULL if the pod has no limit on an extended resource and is not Guaranteed. */
const struct container_requests *
container_requests_intern(struct interner *interner, const struct doc *pod, struct arena *scratch);

#endif
