/* unplayed.h - what a scenario has that the embedded cluster did not play, and why. */
#ifndef TEPHRA_WATCHERS_SIM_UNPLAYED_H
#define TEPHRA_WATCHERS_SIM_UNPLAYED_H

#include "conf/manifests.h"
#include "watchers/sim/world.h"

/* Both append rows of `kind`, `namespace`, `name`, `file`, `line` and `message` to a list. */

/* For a document that is skipped, if it would have made pods or looks like a conf. */
void unplayed_note_skipped(struct arena *arena, struct doc *rows, const struct manifest *manifest);
/* For each Volcano Job that still lacks its queue. */
void unplayed_note_jobs(struct arena *arena, struct doc *rows, const struct world *world);

#endif
