/* fixture.h - journals of records that follow from their numbers, so any reader can check them. */
#ifndef TEPHRA_TESTS_JOURNAL_FIXTURE_H
#define TEPHRA_TESTS_JOURNAL_FIXTURE_H

#include "journal/folder.h"
#include "journal/upkeep.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#define START_MS INT64_C(1767225600000)
#define CHECKPOINT_EVERY 1000 /* Records 1001, 2001... start one. */
#define CYCLE_EVERY 10        /* Record 10 is cycle 1. */
#define RECORDS_PER_SUBJECT 50

#define LARGE_COMMIT_RECORDS 9000 /* So many take over 64 KiB, however well they compress. */

enum {
    CLASS_EVENT = 3,
    CLASS_CYCLE = 6,
    CLASS_CHECKPOINT = 8
};

int64_t time_of(uint64_t sequence);
uint64_t tag_of(uint64_t sequence);

struct journal_writer *open_writer(const char *directory);
struct journal_writer *open_unsynced(const char *directory);
struct journal_reader *open_reader(const char *directory);

/* Appends the records `first` to `last`. */
void append_records(struct journal_writer *writer, uint64_t first, uint64_t last);
/* Appends and commits up to record `last`, `per_commit` at a time. */
void write_until(struct journal_writer *writer, uint64_t last, uint64_t per_commit);
/* Makes a journal of that many records, and closes it. */
struct path given_journal(uint64_t records, uint64_t per_commit);

/* Whether an entry is what append_records() wrote. */
bool entry_is_right(const struct journal_entry *entry);
/* Reads a range, asserts that all it gets is right, and counts it. */
bool read_range(struct journal_reader *reader, const struct journal_range *range, uint64_t *count,
                struct error *error);
/* It verifies, and holds exactly these records. */
void then_journal_holds(const char *directory, uint64_t first, uint64_t last);
void then_error_is(const struct error *error, enum error_kind kind, const char *words);

struct buffer file_read(const char *directory, const char *name);
void file_write(const char *directory, const char *name, struct bytes bytes);

#endif
