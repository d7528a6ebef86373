/* scratch_folder.h - the process's one temporary folder, for a journal that nobody will read. */
#ifndef TEPHRA_TOOLS_CLI_SIMULATION_SCRATCH_FOLDER_H
#define TEPHRA_TOOLS_CLI_SIMULATION_SCRATCH_FOLDER_H

#include "core/base/error.h"

/* Makes it in $TMPDIR, and yields its path or NULL. SIGINT, SIGTERM and SIGHUP remove it too. */
const char *scratch_folder_create(struct error *error);
void scratch_folder_remove(void);

#endif
