/* claims.h - the edits that stand in for DRA drivers, the gate and the claim controller. */
#ifndef TEPHRA_REPLAY_REMEDY_CLAIMS_H
#define TEPHRA_REPLAY_REMEDY_CLAIMS_H

#include "replay/remedy/edits.h"

/* The list of the ResourceSlices that name the node. */
struct doc edits_read_slices(struct edits *edits, const char *node);
/* Gives another node a copy of each, in pools of its own. */
void edits_copy_slices(struct edits *edits, const struct doc *slices, const char *node);

/* Allocates and reserves what the bind orders. */
void edits_reserve_claims(struct edits *edits, const struct decision *bind);
/* The pod has gone. */
void edits_release_claims(struct edits *edits, const struct doc *pod);

#endif
