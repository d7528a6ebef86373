/* diagnosis.h - why no node will take a task, in terms that an operator can act on. */
#ifndef TEPHRA_CORE_SEARCH_DIAGNOSIS_H
#define TEPHRA_CORE_SEARCH_DIAGNOSIS_H

#include "core/search/ranking.h"

/* For a search that found nothing. `complaints` has the free filters' complaint for each node that
 * the ranking passes. The reason lives in the arena. */
struct reason diagnose(struct cycle *cycle, const struct search *search,
                       const struct ranking *ranking, const struct complaint *const *complaints,
                       struct arena *arena);

/* The gravest complaint of one plugin's local filter, or NULL. */
const struct complaint *local_complaint(struct instance *self, const struct task *task,
                                        const struct node *node);

#endif
