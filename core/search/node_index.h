/* node_index.h - the few nodes that a pod pinned by labels or names can mean, without a pass over
 * all. */
#ifndef TEPHRA_CORE_SEARCH_NODE_INDEX_H
#define TEPHRA_CORE_SEARCH_NODE_INDEX_H

#include "core/cycle/cycle.h"

struct node_index;

enum {
    PINNED_LIMIT = 32 /* A longer list saves too little. */
};

/* A short list, in name order, outside which the fixed filters refuse every node; or NULL if the
 * task has none. It lasts for the cycle. */
const struct node_list *nodes_pinned_to(struct cycle *cycle, const struct task *task);
/* Likewise, one outside which no node matches any of the terms. */
const struct node_list *nodes_that_may_match(struct cycle *cycle, const struct node_terms *terms,
                                             bool by_name_too);
/* Sorts a list that is in the cycle's arena, and drops repeats. */
const struct node_list *nodes_in_name_order(struct cycle *cycle, struct node_list nodes);
void node_index_destroy(struct node_index *index);

#endif
