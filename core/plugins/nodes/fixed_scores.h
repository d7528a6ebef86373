/* fixed_scores.h - the raw scores that follow from a pod's constraints and the Node objects. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_FIXED_SCORES_H
#define TEPHRA_CORE_PLUGINS_NODES_FIXED_SCORES_H

#include "core/cycle/cycle.h"

struct fixed_scores {
    bool invalid; /* A preferred term is, which makes scoring fail. */
    bool any_preference;
    bool any_taint;
    bool any_image;
    struct fixed_score {
        int64_t preference; /* The weights of the preferred terms that match. */
        int32_t taints;     /* PreferNoSchedule taints that are not tolerated. */
        int32_t images;     /* From 0 to 100. */
    } nodes[];              /* Absent unless one of those three is set. */
};

/* Valid until the next note is taken. It uses self->cache: free that with fixed_scores_drop(). */
const struct fixed_scores *fixed_scores_get(struct instance *self,
                                            const struct constraints *constraints);
void fixed_scores_drop(struct instance *self);

#endif
