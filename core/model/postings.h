/* postings.h - sets of things, found by a pair of atoms or by the labels that they select.
 *
 * Zeroed, each of these is empty and ready. They own neither items nor atoms, and their order
 * means nothing. */
#ifndef TEPHRA_CORE_MODEL_POSTINGS_H
#define TEPHRA_CORE_MODEL_POSTINGS_H

#include "core/model/labels.h"

struct postings {
    struct table sets;
};

void postings_add(struct postings *postings, struct label label, void *item);
void postings_remove(struct postings *postings, struct label label, const void *item);
/* Never NULL. Valid until the postings change. */
const struct table *postings_find(const struct postings *postings, struct label label);
void postings_deinit(struct postings *postings);

/* Things with selectors. Each is filed under the values of one In requirement, its anchor. */
struct selector_index {
    struct postings anchored;
    struct table loose;
};

struct item_list ARRAY_OF(void *);

/* Returns the anchor, or NULL, which removal needs. */
const struct requirement *selector_index_add(struct selector_index *index,
                                             const struct selector *selector, void *item);
void selector_index_remove(struct selector_index *index, const struct requirement *anchor,
                           const void *item);
/* Each item whose selector may match the labels, once. */
struct item_list selector_index_find(const struct selector_index *index,
                                     const struct labels *labels, struct arena *arena);
void selector_index_deinit(struct selector_index *index);

static inline bool selector_index_is_empty(const struct selector_index *index)
{
    return !index->anchored.sets.count && !index->loose.count;
}

#endif
