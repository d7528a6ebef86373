/* history.h - a journal's records, decoded.
 *
 *     struct journal_range cycles = {.classes = JOURNAL_CLASS(RECORD_CYCLE)};
 *
 *     return history_each(reader, &cycles, count_evictions, &total, error);
 *
 * A record that cannot be decoded is ERROR_CORRUPT, with its number. */
#ifndef TEPHRA_REPLAY_HISTORY_HISTORY_H
#define TEPHRA_REPLAY_HISTORY_HISTORY_H

#include "core/record/record.h"
#include "journal/reader.h"

/* An object record's content. Only `uid` is set for a stub, and `doc` is null for a deletion. */
struct decoded_object {
    const char *namespace;
    const char *name;
    const char *uid;
    struct doc doc; /* The kept form. */
};

MUST_CHECK bool object_decode(struct arena *arena, const struct object_record *object,
                              struct decoded_object *decoded, struct error *error);

/* All of it lasts until the next record is read. */
struct history_entry {
    uint64_t sequence;
    struct bytes payload;
    struct record record;
    struct verdict verdict; /* Of a cycle record; else zeroed. */
    struct arena *arena;    /* For the reader's own scratch too. */
    bool inherited;         /* From inside a checkpoint: see history_unfold(). */
};

struct history {
    struct journal_reader *reader;
    struct journal_cursor *cursor;
    struct arena arena;
    struct history_entry entry;
};

void history_open(struct history *history, struct journal_reader *reader,
                  const struct journal_range *range);
/* Takes a zeroed history too. */
void history_close(struct history *history);
/* Sets *entry to NULL at the end. */
MUST_CHECK bool history_next(struct history *history, const struct history_entry **entry,
                             struct error *error);

/* Returning false stops the reading, with that error. */
typedef bool history_visit(void *context, const struct history_entry *entry, struct error *error);

MUST_CHECK bool history_each(struct journal_reader *reader, const struct journal_range *range,
                             history_visit *visit, void *context, struct error *error);

/* For readers that follow objects without a core. It starts at the last checkpoint at or before
 * `first`, and hands over the records inside that one, with its time; then all records up to `last`
 * (0: the end). Later checkpoints are handed over as they are, for their time alone. */
MUST_CHECK bool history_unfold(struct journal_reader *reader, uint64_t first, uint64_t last,
                               history_visit *visit, void *context, struct error *error);

/* The first record that remains at or after a time, which may be in what has been pruned. */
MUST_CHECK bool history_find_time(struct journal_reader *reader, int64_t time_ms,
                                  uint64_t *sequence, struct error *error);

/* The time of a record; 0 if the journal has no such record. */
MUST_CHECK bool history_time_of(struct journal_reader *reader, uint64_t sequence, int64_t *time_ms,
                                struct error *error);
/* From when on the records tell the whole state; 0 for an empty journal. */
MUST_CHECK bool history_begin_time(struct journal_reader *reader, int64_t *time_ms,
                                   struct error *error);

/* Optional in what takes one: told how many of the records to read have been read. */
struct history_progress {
    void (*update)(void *context, int64_t done, int64_t total);
    void *context;
};

void history_progress_report(const struct history_progress *progress,
                             const struct journal_reader *reader, uint64_t sequence);

#endif
