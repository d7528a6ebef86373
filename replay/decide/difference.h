/* difference.h - how two verdicts, or two states, differ. All results live in the arena. */
#ifndef TEPHRA_REPLAY_DECIDE_DIFFERENCE_H
#define TEPHRA_REPLAY_DECIDE_DIFFERENCE_H

#include "core/core.h"

/* Appends the exported decisions of `left` that `right` does not make, in order. Decisions are the
 * same if they do the same to the same object: the action and the amounts do not count. */
void decisions_subtract(struct arena *arena, const struct decision_list *left,
                        const struct decision_list *right, struct decision_list *rest);

/* A sentence on the first thing that differs between verdicts whose bytes do. */
const char *verdicts_first_difference(struct arena *arena, const struct verdict *recorded,
                                      const struct verdict *replayed);

/* The same for a state that was loaded from a checkpoint and one that was folded from records;
 * NULL if they would write the same checkpoint. */
const char *states_first_difference(struct arena *arena, struct core *loaded, struct core *folded);

#endif
