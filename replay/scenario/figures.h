/* figures.h - how each queue fared in a range of history: what a what-if compares.
 *
 * A job waits from when its PodGroup is first seen, or from the range's beginning, until a pod of
 * it has a node. One that never starts counts with its wait so far: otherwise starving a job would
 * look like an improvement. A job that restarts after an eviction is still one job. */
#ifndef TEPHRA_REPLAY_SCENARIO_FIGURES_H
#define TEPHRA_REPLAY_SCENARIO_FIGURES_H

#include "replay/history/history.h"

/* Sets *rows to a list, by name, of maps with the `queue` and the fields of
 * docs/reference/replay.md. */
MUST_CHECK bool figures_by_queue(struct history *history, int64_t since_ms, int64_t until_ms,
                                 struct arena *arena, struct doc *rows, struct error *error);

#endif
