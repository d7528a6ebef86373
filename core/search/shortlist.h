/* shortlist.h - the few nodes that can win a search in which a plugin scores freely. */
#ifndef TEPHRA_CORE_SEARCH_SHORTLIST_H
#define TEPHRA_CORE_SEARCH_SHORTLIST_H

#include "core/search/ranking.h"

/* Fills `shortlist` with RANK_IDLE nodes, in no order: each exception, and the best other node of
 * each class. It lies in the searcher's scratch. False if every node must be scored instead. */
bool shortlist_make(struct cycle *cycle, const struct ranking *ranking,
                    const struct node_classes *classes, struct candidates *shortlist);
/* Accepts NULL. */
void shortlists_destroy(struct shortlists *shortlists);

#endif
