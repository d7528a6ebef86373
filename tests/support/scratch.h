/* scratch.h - paths for a test's own files, in $TMPDIR. */
#ifndef TEPHRA_TESTS_SUPPORT_SCRATCH_H
#define TEPHRA_TESTS_SUPPORT_SCRATCH_H

#include "journal/folder.h"

/* A path that does not exist yet, in a folder that is removed when the test's process ends. */
struct path scratch(const char *name);
/* Removes a file or a whole folder sooner. */
void scratch_remove(const char *path);

#endif
