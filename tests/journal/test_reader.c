#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/journal/fixture.h"

TEST(a_missing_journal_is_not_found_and_reading_creates_nothing)
{
    struct journal_reader *reader;
    struct error error;

    ck_assert(!journal_reader_open(scratch("none").text, &reader, &error));
    then_error_is(&error, ERROR_NOT_FOUND, "none");
    ck_assert(access(scratch("none").text, F_OK));
}

TEST(records_are_found_by_time_cycle_and_checkpoint)
{
    const uint64_t last = 4321;
    struct journal_reader *reader = open_reader(given_journal(last, 3).text);
    struct error error;
    uint64_t found;

    for (uint64_t sequence = 1; sequence <= last + 1; sequence += sequence < 4300 ? 25 : 1) {
        uint64_t cycle = (sequence + CYCLE_EVERY - 1) / CYCLE_EVERY;

        CHECK_OK(journal_find_time(reader, time_of(sequence), &found, &error), error);
        ck_assert_uint_eq(found, sequence);
        CHECK_OK(journal_find_time(reader, time_of(sequence) - 99, &found, &error), error);
        ck_assert_uint_eq(found, sequence);
        CHECK_OK(journal_find_cycle(reader, (int64_t)cycle, &found, &error), error);
        ck_assert_uint_eq(found, MINIMUM(cycle * CYCLE_EVERY, last + 1));
        CHECK_OK(journal_find_checkpoint(reader, sequence, &found, &error), error);
        ck_assert_uint_eq(found, (sequence - 1) / CHECKPOINT_EVERY * CHECKPOINT_EVERY + 1);
    }
    CHECK_OK(journal_find_checkpoint(reader, 2000, &found, &error), error);
    ck_assert_uint_eq(found, 1001);
    journal_reader_close(reader);
}

TEST(a_clock_that_steps_back_hides_no_record_from_a_search)
{
    static const int64_t TIMES_MS[] = {100, 500, 200, 300, 400, 200, 600};
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    struct error error;
    uint64_t found;

    for (size_t i = 0; i < COUNT_OF(TIMES_MS); i++) {
        journal_append(writer, (struct bytes){0}, &(struct journal_note){.time_ms = TIMES_MS[i]});
        CHECK_OK(journal_commit(writer, &error), error);
    }
    journal_writer_close(writer);

    struct journal_reader *reader = open_reader(path.text);

    CHECK_OK(journal_find_time(reader, 350, &found, &error), error);
    ck_assert_uint_eq(found, 2);
    CHECK_OK(journal_find_time(reader, 501, &found, &error), error);
    ck_assert_uint_eq(found, 7);
    journal_reader_close(reader);
}

TEST(a_range_selects_by_number_and_class)
{
    struct journal_reader *reader = open_reader(given_journal(3500, 11).text);
    struct journal_range range = {.first = 990, .last = 2001};
    struct error error;
    uint64_t count;

    CHECK_OK(read_range(reader, &range, &count, &error), error);
    ck_assert_uint_eq(count, 1012);
    range.classes = JOURNAL_CLASS(CLASS_CYCLE) | JOURNAL_CLASS(CLASS_CHECKPOINT);
    CHECK_OK(read_range(reader, &range, &count, &error), error);
    ck_assert_uint_eq(count, 102 + 2);
    journal_reader_close(reader);
}

static void then_tag_finds_its_records(const char *directory, uint64_t sequence)
{
    struct journal_reader *reader = open_reader(directory);
    uint64_t tag = tag_of(sequence);
    struct journal_cursor *cursor =
        journal_cursor_create(reader, &(struct journal_range){.tags = &tag, .tag_count = 1});
    const struct journal_entry *entry;
    struct error error;
    uint64_t count = 0;

    while (journal_next(cursor, &entry, &error) && entry)
        count += tag_of(entry->sequence) == tag;
    ck_assert_uint_eq(count, RECORDS_PER_SUBJECT);
    ck_assert_uint_le(journal_cursor_frames(cursor), 3);
    journal_cursor_destroy(cursor);
    journal_reader_close(reader);
}

TEST(a_tag_reads_few_frames_and_misses_nothing_after_restarts_and_copies)
{
    struct path path = scratch("journal");
    struct journal_info copy;
    struct error error;

    for (uint64_t last = 1300; last <= 39000; last += 1300) {
        struct journal_writer *writer = open_unsynced(path.text);

        write_until(writer, last, 33);
        journal_writer_close(writer);
    }

    struct journal_reader *reader = open_reader(path.text);

    CHECK_OK(journal_copy(reader, 0, 0, scratch("copy").text, &copy, &error), error);
    journal_reader_close(reader);
    for (uint64_t sequence = 50; sequence < 38950; sequence += 150) {
        then_tag_finds_its_records(path.text, sequence);
        then_tag_finds_its_records(scratch("copy").text, sequence);
    }
}

TEST(untagged_classes_are_returned_from_every_frame)
{
    struct journal_reader *reader = open_reader(given_journal(5500, 100).text);
    uint64_t tag = journal_tag("nobody", 0);
    struct journal_range range = {
        .tags = &tag, .tag_count = 1, .untagged_classes = JOURNAL_CLASS(CLASS_CHECKPOINT)};
    struct error error;
    uint64_t count;

    CHECK_OK(read_range(reader, &range, &count, &error), error);
    ck_assert_uint_eq(count, 5);
    journal_reader_close(reader);
}

TEST(a_cursor_follows_commits_while_frames_are_sealed_under_it)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    struct journal_reader *reader = open_reader(path.text);
    struct journal_cursor *cursor = journal_cursor_create(reader, &(struct journal_range){0});
    const struct journal_entry *entry;
    struct error error;
    uint64_t seen = 0;

    for (uint64_t last = 170; last < 5000; last += 170) {
        write_until(writer, last, 2);
        CHECK_OK(journal_refresh(reader, &error), error);
        write_until(writer, last + 100, 2);
        while (journal_next(cursor, &entry, &error) && entry)
            ASSERT(entry->sequence == ++seen && entry_is_right(entry));
        ck_assert_uint_eq(seen, last);
    }
    journal_cursor_destroy(cursor);
    journal_reader_close(reader);
    journal_writer_close(writer);
}

/* Exits with 0 once it has verified a journal that reaches `last`; any false alarm aborts. */
static pid_t start_verifying(const char *directory, uint64_t last)
{
    pid_t child = fork();
    struct journal_reader *reader;
    struct journal_verified verified;
    struct error error;

    if (child)
        return child;
    for (uint64_t seen = 0, count; seen < last; journal_reader_close(reader)) {
        ASSERT(journal_reader_open(directory, &reader, &error));
        seen = journal_reader_info(reader)->last.sequence;
        if ((!read_range(reader, &(struct journal_range){0}, &count, &error) ||
             !journal_verify(reader, NULL, &verified, &error)) &&
            error.kind != ERROR_PRUNED)
            panic(error.message, __FILE__, __LINE__);
    }
    _exit(0);
}

static void write_and_prune(struct journal_writer *writer, uint64_t records)
{
    const struct journal_mark *end = &journal_writer_info(writer)->last;
    struct journal_pruned pruned;
    struct error error;

    for (uint64_t last = end->sequence + records; end->sequence < last;) {
        write_until(writer, end->sequence + 500, 5);
        ASSERT(journal_prune(writer, &(struct journal_retention){.max_bytes = 150000}, &pruned,
                             &error));
    }
}

TEST(a_reader_beside_a_busy_writer_sees_no_damage_and_stopped_it_does_not_grow_the_file)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    pid_t child = start_verifying(path.text, 20000 + 40 * 2000);
    int status;

    write_and_prune(writer, 20000);

    uint64_t settled_bytes = journal_writer_info(writer)->file_bytes;

    for (int round = 0; round < 40; round++) {
        kill(child, SIGSTOP);
        write_and_prune(writer, 1000);
        kill(child, SIGCONT);
        write_and_prune(writer, 1000);
    }
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ck_assert_uint_lt(journal_writer_info(writer)->file_bytes, settled_bytes * 5 / 4);
    journal_writer_close(writer);
}

static uint64_t mapped_kib(void)
{
    struct buffer status = file_read("/proc/self", "smaps");
    uint64_t total = 0;

    for (const char *at = buffer_text(&status); (at = strstr(at, "/data.")); at++)
        total += strtoull(strstr(at, "\nRss:") + 5, NULL, 10);
    buffer_deinit(&status);
    return total;
}

TEST(reading_does_not_keep_the_file_in_memory)
{
    struct journal_reader *reader = open_reader(given_journal(600000, 5000).text);
    struct error error;
    uint64_t count;

    CHECK_OK(read_range(reader, &(struct journal_range){.classes = JOURNAL_CLASS(CLASS_CHECKPOINT)},
                        &count, &error),
             error);
    ck_assert_uint_gt(mapped_kib(), 0);
    ck_assert_uint_lt(mapped_kib() * 1024, journal_reader_info(reader)->file_bytes / 3);
    journal_reader_close(reader);
}
