/* scope.h - what an answer of queues, jobs or incidents is about, in words. */
#ifndef TEPHRA_TOOLS_CLI_HISTORY_SCOPE_H
#define TEPHRA_TOOLS_CLI_HISTORY_SCOPE_H

#include "core/base/doc.h"

/* " in namespace ml from T to T", or " at T". */
const char *scope_text(struct arena *arena, const struct doc *answer);

#endif
