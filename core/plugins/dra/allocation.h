/* allocation.h - the result of a search, as Kubernetes' status.allocation or as a sentence. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_ALLOCATION_H
#define TEPHRA_CORE_PLUGINS_DRA_ALLOCATION_H

#include "core/plugins/dra/allocator.h"

/* For the picks of one claim, made for that node. It borrows from the classes and the slices, and
 * lacks the claim's own `config`. */
struct doc dra_allocation_of(struct arena *arena, const struct dra_pick_list *picks,
                             const char *node_name);

/* `claim` is the one that the failure's option belongs to; it is read only for DRA_SELECTOR_FAILED.
 */
const char *dra_failure_text(struct arena *arena, const struct dra_failure *failure,
                             const struct stored *claim);

#endif
