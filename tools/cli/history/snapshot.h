/* snapshot.h - work on the whole of a journal, beside a scheduler that may prune it meanwhile. */
#ifndef TEPHRA_TOOLS_CLI_HISTORY_SNAPSHOT_H
#define TEPHRA_TOOLS_CLI_HISTORY_SNAPSHOT_H

#include "core/base/doc.h"
#include "journal/reader.h"

typedef bool snapshot_work(struct journal_reader *reader, void *context, struct error *error);

/* Starts the work afresh if pruning overtakes it. *info describes what it finally saw. */
MUST_CHECK bool snapshot_run(const char *directory, snapshot_work *work, void *context,
                             struct journal_info *info, struct error *error);

/* The JSON fields that name a stretch of history: records, first_seq, last_seq and head. */
struct doc snapshot_describe(struct arena *arena, const struct journal_info *info);
/* The same for people: "records 5 to 9", or "no records". */
const char *snapshot_range_text(struct arena *arena, const struct journal_info *info);

#endif
