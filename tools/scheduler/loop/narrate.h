/* narrate.h - the log lines that new records are worth. */
#ifndef TEPHRA_TOOLS_SCHEDULER_LOOP_NARRATE_H
#define TEPHRA_TOOLS_SCHEDULER_LOOP_NARRATE_H

#include "core/record/record.h"

/* A cycle's `decoded` must be set. If `quiet`, all that is no warning is logged at debug level. */
void narrate(const struct record *record, bool quiet);

/* Appends what a decision adds to its type and subject: "to node-1", "for ml/big: ...". */
void narrate_detail(struct buffer *out, const struct decision *decision);

#endif
