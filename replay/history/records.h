/* records.h - one journal's records, decoded. Answers read several as one, through history.h.
 *
 *     struct journal_range cycles = {.classes = JOURNAL_CLASS(RECORD_CYCLE)};
 *
 *     return records_each(reader, &cycles, count_evictions, &total, error);
 *
 * A record that cannot be decoded is ERROR_CORRUPT, with its number. */
#ifndef TEPHRA_REPLAY_HISTORY_RECORDS_H
#define TEPHRA_REPLAY_HISTORY_RECORDS_H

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

/* A journal, an archive or a backup, as one part of an unbroken hash chain. */
struct journal_part {
    struct journal_reader *reader;
    uint64_t first;                  /* The first record that no earlier part has. */
    const struct journal_part *next; /* Goes on after this one's last record; NULL if none does. */
};

/* All of it lasts until the next record is read. */
struct history_entry {
    uint64_t position; /* Its place in the history. With one journal, that is its sequence. */
    uint64_t sequence; /* Its number in its own journal. */
    struct journal_part part;
    struct bytes payload;
    struct record record;
    struct verdict verdict; /* Of a cycle record; else zeroed. */
    struct arena *arena;    /* For the reader's own scratch too. */
    bool inherited;         /* From inside a checkpoint: see history_unfold(). */
    /* Not a record of any journal: it tells what differs where the history changes journals, or
     * the wait reasons in a checkpoint. Such a cycle has the number 0, and only reasons. */
    bool derived;
    bool after_seam; /* The first that is read after the history has changed journals. */
};

/* Fills `record` and `verdict` from `payload`. */
MUST_CHECK bool history_entry_decode(struct history_entry *entry, struct error *error);

struct record_cursor {
    struct journal_reader *reader;
    struct journal_cursor *cursor;
    struct arena arena;
    struct history_entry entry;
};

void record_cursor_open(struct record_cursor *cursor, struct journal_reader *reader,
                        const struct journal_range *range);
/* Takes a zeroed cursor too. */
void record_cursor_close(struct record_cursor *cursor);
/* Sets *entry to NULL at the end. */
MUST_CHECK bool record_cursor_next(struct record_cursor *cursor, const struct history_entry **entry,
                                   struct error *error);

/* Returning false stops the reading, with that error. */
typedef bool history_visit(void *context, const struct history_entry *entry, struct error *error);

MUST_CHECK bool records_each(struct journal_reader *reader, const struct journal_range *range,
                             history_visit *visit, void *context, struct error *error);

/* The first record that remains at or after a time, which may be in what has been pruned. */
MUST_CHECK bool records_find_time(struct journal_reader *reader, int64_t time_ms,
                                  uint64_t *sequence, struct error *error);
/* The time of a record; 0 if the journal has no such record. */
MUST_CHECK bool records_time_of(struct journal_reader *reader, uint64_t sequence, int64_t *time_ms,
                                struct error *error);
/* The number of the first cycle at or after a record; 0 if there is none. */
MUST_CHECK bool records_next_cycle(struct journal_reader *reader, uint64_t sequence, int64_t *cycle,
                                   struct error *error);

#endif
