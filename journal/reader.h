/* reader.h - reads a journal, beside its writer or from a copy.
 *
 * A reader takes no lock and writes nothing, so it may be slow, stopped or killed at no cost to the
 * writer, and any number may be open in any process, the writer's too. It sees the records that
 * were committed when it was opened or last refreshed. One thread owns a reader and its cursors.
 *
 * Any call may give ERROR_CORRUPT, which names the first bad record that it met, or ERROR_PRUNED,
 * also for records that were there a moment ago.
 *
 *     struct journal_cursor *cursor = journal_cursor_create(reader, &(struct journal_range){0});
 *     const struct journal_entry *entry;
 *
 *     while ((ok = journal_next(cursor, &entry, error)) && entry)
 *         visit(entry);
 */
#ifndef TEPHRA_JOURNAL_READER_H
#define TEPHRA_JOURNAL_READER_H

#include "journal/journal.h"

struct journal_reader;
struct journal_cursor;

/* ERROR_NOT_FOUND if the folder holds no journal, ERROR_REFUSED for a newer format. */
MUST_CHECK bool journal_reader_open(const char *directory, struct journal_reader **reader,
                                    struct error *error);
/* Takes NULL. Destroy its cursors first. */
void journal_reader_close(struct journal_reader *reader);
/* Takes in newer commits: a cursor that had reached the end goes on. To follow a writer, sleep a
 * little and call this. */
MUST_CHECK bool journal_refresh(struct journal_reader *reader, struct error *error);

const struct journal_info *journal_reader_info(const struct journal_reader *reader);
const char *journal_reader_directory(const struct journal_reader *reader);

/* The first record at or after that time, or the first whose cycle is at least that; one past the
 * last record if there is none. ERROR_PRUNED if it has been pruned. */
MUST_CHECK bool journal_find_time(struct journal_reader *reader, int64_t time_ms,
                                  uint64_t *sequence, struct error *error);
MUST_CHECK bool journal_find_cycle(struct journal_reader *reader, int64_t cycle, uint64_t *sequence,
                                   struct error *error);
/* Where to start reading to rebuild the state at a record: the last checkpoint that starts at or
 * before it, or else record 1. A sequence past the end means the last record. */
MUST_CHECK bool journal_find_checkpoint(struct journal_reader *reader, uint64_t at_or_before,
                                        uint64_t *sequence, struct error *error);

/* Appends what the pruning hook has stored (upkeep.h), which is nothing at first. It covers
 * exactly the records up to the reader's info.base. */
MUST_CHECK bool journal_read_summary(struct journal_reader *reader, struct buffer *summary,
                                     struct error *error);

/* Zeroed, it selects every record that remains. */
struct journal_range {
    uint64_t first;   /* 0: the oldest that remains. */
    uint64_t last;    /* Inclusive. 0: no limit. */
    uint32_t classes; /* A mask of JOURNAL_CLASS(). 0: all. */
    /* If there are tags, frames that have none of them are skipped unread. Every record with one
     * of the tags is returned, but so are its neighbours: the caller tells them apart. */
    const uint64_t *tags;
    size_t tag_count;
    uint32_t untagged_classes; /* Returned whatever their tags, such as changes of conf. */
};

struct journal_entry {
    uint64_t sequence;
    struct journal_note note;
    struct bytes payload;
};

/* Copies the range and its tags. */
struct journal_cursor *journal_cursor_create(struct journal_reader *reader,
                                             const struct journal_range *range);
/* Takes NULL. */
void journal_cursor_destroy(struct journal_cursor *cursor);
/* Sets *entry to the next record, which lasts until the cursor's next call, or to NULL at the
 * end. */
MUST_CHECK bool journal_next(struct journal_cursor *cursor, const struct journal_entry **entry,
                             struct error *error);
/* How many frames it has unpacked. */
uint64_t journal_cursor_frames(const struct journal_cursor *cursor);

#endif
