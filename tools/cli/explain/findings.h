/* findings.h - an explanation for people: the answer in a few lines, then the evidence. */
#ifndef TEPHRA_TOOLS_CLI_EXPLAIN_FINDINGS_H
#define TEPHRA_TOOLS_CLI_EXPLAIN_FINDINGS_H

#include "replay/explain/explain.h"

void finding_print(struct arena *arena, enum topic topic, const struct doc *finding);

#endif
