/* story.h - plays manifests into a core with no API server to refuse or complete them. */
#ifndef TEPHRA_TESTS_FUZZ_STORY_H
#define TEPHRA_TESTS_FUZZ_STORY_H

#include "core/base/timestamp.h"
#include "core/core.h"

/* Appends to `objects` those of the text that come before any error. */
void story_read(struct arena *arena, struct bytes manifests, struct doc *objects);

/* Applies the objects and runs some cycles. One annotated with tephra.sim/at arrives after the
 * first, and one with tephra.sim/delete-at leaves after the second. Asserts that every cycle
 * decides the same without caches, and that the last does from a checkpoint.
 *
 * `records` is optional, and gets each record behind its size as a uint16_t. */
void story_play(const struct doc *objects, struct buffer *records);

/* Has the core make its writes and reports. */
void story_drop_writes(struct core *core, int64_t time_ms);

#endif
