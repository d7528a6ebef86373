/* need.h - the pods that a waiting job must place to go on, grouped by shape. */
#ifndef TEPHRA_CORE_PLUGINS_FORECAST_NEED_H
#define TEPHRA_CORE_PLUGINS_FORECAST_NEED_H

#include "core/cycle/cycle.h"

struct pod_set {
    struct amounts request; /* Of each. */
    const uint8_t *suits;   /* By node index: not 0 if the fixed filters pass. NULL: all do. */
    int32_t count;
    uint64_t shape; /* Equal for sets that fare alike. No basis for any order. */
};

struct need {
    struct ARRAY_OF(struct pod_set) sets; /* In task order. None if nothing can be placed. */
    struct amounts total;
};

/* Keeps each set of constraints' nodes for the cycle. Start it zeroed but for the cycle. */
struct needs {
    struct cycle *cycle;
    struct table suitable;
};

/* The rest of a gang's minimum, and otherwise one pod. Pods that do not exist yet are taken to
 * be equal parts of minResources, and to suit every node. */
struct need need_of(struct needs *needs, const struct job *job);
/* Whether one of the nodes suits one of its pending pods, or it has no pods yet. */
bool job_suits_any(struct needs *needs, const struct job *job, const uint32_t *nodes,
                   uint32_t count);
void needs_deinit(struct needs *needs);

#endif
