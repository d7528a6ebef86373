/* diagnosis.h - why no node will take a task, in terms that an operator can act on. */
#ifndef TEPHRA_CORE_SEARCH_DIAGNOSIS_H
#define TEPHRA_CORE_SEARCH_DIAGNOSIS_H

#include "core/search/ranking.h"

/* The few nodes that have room for a request, and what a diagnosis would count of the others. */
struct roomy_nodes {
    struct candidates listed;
    const struct node_tally *others;
};

/* In the cycle's arena, as `roomy` must be. NULL if a tally in two parts could differ from one. */
const struct roomy_nodes *roomy_nodes_create(struct cycle *cycle, struct task *task,
                                             const struct node_list *roomy,
                                             const struct node_list *others);

/* For a search that found nothing. `complaints` has the free filters' complaint for each node that
 * the ranking passes. `roomy` may be NULL. The reason lives in the arena. */
struct reason diagnose(struct cycle *cycle, const struct search *search,
                       const struct ranking *ranking, const struct complaint *const *complaints,
                       const struct roomy_nodes *roomy, struct arena *arena);

/* The steps of diagnose(), for one who keeps a tally for several tasks. It lives in the cycle's
 * arena. No free filter is asked. */
struct node_tally *tally_nodes(struct cycle *cycle, const struct search *search);
/* Of the nodes that pass the fixed filters: whether none has room, and whether any ever could. */
bool tally_finds_no_room(const struct node_tally *tally);
bool tally_has_large_enough(const struct node_tally *tally);
/* For a task that is short of the same resources on the same nodes as the one that was tallied. */
struct reason tally_reason(const struct cycle *cycle, struct node_tally *tally,
                           const struct task *task);
struct doc tally_histogram(const struct cycle *cycle, const struct node_tally *tally);

/* The gravest complaint of one plugin's local filter, or NULL. */
const struct complaint *local_complaint(struct instance *self, const struct task *task,
                                        const struct node *node);

#endif
