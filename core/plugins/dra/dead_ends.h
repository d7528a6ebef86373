/* dead_ends.h - long searches that found nothing, remembered from one cycle to the next.
 *
 * Nine requests for one device each, on nodes with eight, are given up only after thousands of
 * steps on every node, and every other job would wait for that in each cycle. A search depends only
 * on the claims' specs, the classes, the devices, which of them are free and its limit, so it is
 * filed under a digest of those. Its steps are kept too, and use up a budget just as they did. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_DEAD_ENDS_H
#define TEPHRA_CORE_PLUGINS_DRA_DEAD_ENDS_H

#include "core/plugins/dra/allocator.h"

/* Zeroed, it is empty and ready. */
struct dra_dead_ends {
    struct table met;     /* In this cycle. */
    struct table earlier; /* In the last one, and not yet again. */
};

/* Like dra_search_run(). `class_revision` changes with any DeviceClass. */
bool dra_dead_ends_search(struct dra_dead_ends *dead_ends, struct dra_search *search,
                          uint64_t class_revision);
/* Ends a cycle, and forgets those that it has not met. */
void dra_dead_ends_trim(struct dra_dead_ends *dead_ends);
void dra_dead_ends_deinit(struct dra_dead_ends *dead_ends);

#endif
