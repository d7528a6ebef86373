/* node_index.h - the few nodes that a pod pinned by a label can mean, without a pass over all. */
#ifndef TEPHRA_CORE_SEARCH_NODE_INDEX_H
#define TEPHRA_CORE_SEARCH_NODE_INDEX_H

#include "core/cycle/cycle.h"

struct node_index;

/* A short list, in name order, outside which the fixed filters refuse every node; or NULL if the
 * task has none. It lasts until any Node changes. */
const struct node_list *nodes_pinned_to(struct cycle *cycle, const struct task *task);
void node_index_destroy(struct node_index *index);

#endif
