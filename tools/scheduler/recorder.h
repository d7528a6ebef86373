/* recorder.h - appends records to a journal, with the notes and tags that readers rely on. */
#ifndef TEPHRA_TOOLS_SCHEDULER_RECORDER_H
#define TEPHRA_TOOLS_SCHEDULER_RECORDER_H

#include "core/core.h"
#include "journal/writer.h"

/* Scratch memory. A zeroed recorder is ready. */
struct recorder {
    struct buffer packed; /* The last record appended, as it is in the journal. */
    struct arena arena;
};

/* Adds a record to the writer's open batch, and returns its sequence number. Call it before `core`
 * applies the record: a deletion does not say which group a pod was in. */
uint64_t recorder_append(struct recorder *recorder, struct journal_writer *writer,
                         const struct core *core, const struct record *record);
/* Only sets `packed`. */
void recorder_pack(struct recorder *recorder, const struct record *record);
void recorder_deinit(struct recorder *recorder);

#endif
