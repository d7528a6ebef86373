/* room.h - how the nodes of a live cycle look to a pod that found no place. */
#ifndef TEPHRA_CORE_QUERY_ROOM_H
#define TEPHRA_CORE_QUERY_ROOM_H

#include "core/query/holdings.h"

/* A map of the `pod`, its `request`, the `refusals` by filter, the `nearest` misses and what is
 * `free` on the nodes that suit it. */
struct doc room_survey(struct arena *arena, struct cycle *cycle, const struct task *task);

/* Adds a row for each domain up to that tier which has none, with what it lacks in all. */
void room_add_untried_domains(struct arena *arena, struct cycle *cycle, const struct job *job,
                              int64_t tier, struct doc *domains);

/* Of the nodes that would take the pod if they were empty, one that would take the most like it;
 * NULL if there is none. Without a pod, one that has the most of `dimension`. */
const struct node *room_best_template(struct cycle *cycle, const struct task *task,
                                      uint32_t dimension);

#endif
