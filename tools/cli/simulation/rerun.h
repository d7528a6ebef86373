/* rerun.h - plays a range of history again in the embedded cluster, with changes. */
#ifndef TEPHRA_TOOLS_CLI_SIMULATION_RERUN_H
#define TEPHRA_TOOLS_CLI_SIMULATION_RERUN_H

#include "conf/scheduler_conf.h"
#include "replay/scenario/scenario.h"

/* Zeroed, it changes nothing. */
struct rerun_changes {
    const struct scheduler_conf *conf; /* In force throughout. */
    struct text_list with;    /* Files. Their objects replace their namesakes throughout. */
    struct text_list without; /* Shell patterns of the names of nodes to leave out. */
};

/* Sets *rows as figures_by_queue() does. ERROR_INPUT for a file that cannot be played, or a pattern
 * that matches no node. No extender is asked. */
MUST_CHECK bool rerun_play(const struct scenario_writer *scenario,
                           const struct rerun_changes *changes, struct arena *arena,
                           struct doc *rows, struct error *error);

#endif
