#include <glob.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "tests/journal/fixture.h"

static struct journal_pruned prune(struct journal_writer *writer,
                                   struct journal_retention retention)
{
    struct journal_pruned pruned;
    struct error error;

    CHECK_OK(journal_prune(writer, &retention, &pruned, &error), error);
    return pruned;
}

static bool note_range(void *context, struct journal_reader *reader, uint64_t first, uint64_t last,
                       struct buffer *summary, struct error *error)
{
    uint64_t count;

    if (context)
        return error_set(error, ERROR_IO, "the hook failed");
    if (!read_range(reader, &(struct journal_range){.first = first, .last = last}, &count, error))
        return false;
    buffer_printf(summary, "%" PRIu64 "+%" PRIu64 " ", first, count);
    return true;
}

static void then_summary_is(const char *directory, const char *expected)
{
    struct journal_reader *reader = open_reader(directory);
    struct buffer summary = {0};
    struct error error;

    CHECK_OK(journal_read_summary(reader, &summary, &error), error);
    ck_assert_str_eq(buffer_text(&summary), expected);
    buffer_deinit(&summary);
    journal_reader_close(reader);
}

TEST(pruning_by_age_stops_at_a_checkpoint_and_keeps_the_last_one)
{
    struct path path = given_journal(5500, 20);
    struct journal_writer *writer = open_writer(path.text);
    struct journal_retention retention = {.before_ms = time_of(1000)};

    ck_assert_uint_eq(prune(writer, retention).records, 0);
    retention.before_ms = time_of(2999);
    retention.dry_run = true;
    ck_assert_uint_eq(prune(writer, retention).records, 2000);
    then_journal_holds(path.text, 1, 5500);
    retention.dry_run = false;
    ck_assert_uint_eq(prune(writer, retention).records, 2000);
    then_journal_holds(path.text, 2001, 5500);

    append_records(writer, 5501, 7000);
    retention.before_ms = time_of(99999);
    ck_assert_uint_eq(prune(writer, retention).first, 2001);

    struct error error;

    CHECK_OK(journal_commit(writer, &error), error);
    journal_writer_close(writer);
    then_journal_holds(path.text, 5001, 7000);
}

TEST(pruning_by_size_removes_no_more_than_it_must_and_the_file_levels_off)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    const struct journal_info *info = journal_writer_info(writer);
    uint64_t early_bytes = 0;

    for (uint64_t last = 2000; last <= 300000; last += 2000) {
        write_until(writer, last, 100);
        prune(writer, (struct journal_retention){.max_bytes = 500000});
        ck_assert_uint_le(info->used_bytes, 500000);
        ck_assert(!info->base.sequence || info->used_bytes > 470000);
        if (last == 60000)
            early_bytes = info->file_bytes;
    }
    ck_assert_uint_le(info->file_bytes, early_bytes * 11 / 10);
    ck_assert_uint_le(info->file_bytes, 500000 * 3 / 2);
    then_journal_holds(path.text, info->base.sequence + 1, 300000);
    journal_writer_close(writer);
}

TEST(a_reader_of_a_pruned_range_is_told_so_even_if_it_came_first)
{
    struct path path = given_journal(3500, 100);
    struct journal_reader *reader = open_reader(path.text);
    struct journal_writer *writer = open_writer(path.text);
    struct error error;
    uint64_t found;

    prune(writer, (struct journal_retention){.before_ms = time_of(2001)});
    ck_assert(!read_range(reader, &(struct journal_range){0}, &found, &error));
    then_error_is(&error, ERROR_PRUNED, "begins at record 2001, after cycle 200");

    CHECK_OK(journal_refresh(reader, &error), error);
    ck_assert(!read_range(reader, &(struct journal_range){.first = 2000}, &found, &error));
    then_error_is(&error, ERROR_PRUNED, "record 2000");
    ck_assert(!journal_find_cycle(reader, 200, &found, &error));
    then_error_is(&error, ERROR_PRUNED, "cycle 200 has");
    ck_assert(!journal_find_time(reader, time_of(2000), &found, &error));
    ck_assert_int_eq(error.kind, ERROR_PRUNED);
    ck_assert(!journal_find_checkpoint(reader, 2000, &found, &error));
    ck_assert_int_eq(error.kind, ERROR_PRUNED);
    CHECK_OK(journal_find_cycle(reader, 201, &found, &error), error);
    ck_assert_uint_eq(found, 2010);
    journal_reader_close(reader);
    journal_writer_close(writer);
}

TEST(the_summary_survives_pruning_and_backup_and_a_failed_hook_prunes_nothing)
{
    struct path path = given_journal(4500, 100);
    struct journal_writer *writer = open_writer(path.text);
    struct journal_retention retention = {.before_ms = time_of(1500), .summarize = note_range};
    struct journal_pruned pruned;
    struct journal_info copy;
    struct error error;

    prune(writer, retention);
    retention.before_ms = time_of(3500);
    retention.context = &retention;
    ck_assert(!journal_prune(writer, &retention, &pruned, &error));
    then_journal_holds(path.text, 1001, 4500);
    retention.context = NULL;
    prune(writer, retention);
    journal_writer_close(writer);
    then_summary_is(path.text, "1+1000 1001+2000 ");

    struct journal_reader *reader = open_reader(path.text);

    CHECK_OK(journal_copy(reader, 0, 0, scratch("backup").text, &copy, &error), error);
    CHECK_OK(journal_copy(reader, 3001, 0, scratch("extract").text, &copy, &error), error);
    journal_reader_close(reader);
    then_summary_is(scratch("backup").text, "1+1000 1001+2000 ");
    then_summary_is(scratch("extract").text, "");

    writer = open_writer(scratch("backup").text);
    write_until(writer, 6000, 100);
    journal_writer_close(writer);
    then_journal_holds(scratch("backup").text, 3001, 6000);
}

TEST(what_is_pruned_is_archived_first_or_else_kept)
{
    struct path path = given_journal(4500, 100);
    struct path archive = scratch("archive");
    struct journal_writer *writer = open_writer(path.text);
    struct journal_retention retention = {.before_ms = time_of(1500), .archive = "/dev/null/x"};
    struct journal_pruned pruned;
    struct error error;
    glob_t found;

    ck_assert(!journal_prune(writer, &retention, &pruned, &error));
    then_error_is(&error, ERROR_IO, "nothing was pruned");
    retention.archive = archive.text;
    prune(writer, retention);
    retention.before_ms = time_of(4500);
    prune(writer, retention);
    journal_writer_close(writer);

    ck_assert(!glob(scratch("archive/*").text, 0, NULL, &found) && found.gl_pathc == 2);
    then_journal_holds(found.gl_pathv[0], 1, 1000);
    then_journal_holds(found.gl_pathv[1], 1001, 4000);
    then_journal_holds(path.text, 4001, 4500);
    globfree(&found);
}

TEST(pruning_makes_room_in_a_file_that_cannot_grow)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_writer(path.text);
    struct error error;

    write_until(writer, 30000, 100);
    ck_assert(
        !setrlimit(RLIMIT_FSIZE, &(struct rlimit){journal_writer_info(writer)->file_bytes + 16384,
                                                  RLIM_INFINITY}));
    append_records(writer, 30001, 40000);
    ck_assert(!journal_commit(writer, &error));
    prune(writer, (struct journal_retention){.before_ms = time_of(25001)});
    CHECK_OK(journal_commit(writer, &error), error);
    journal_writer_close(writer);
    then_journal_holds(path.text, 25001, 40000);
}

TEST(a_copy_begins_at_a_checkpoint_keeps_the_chain_and_overwrites_nothing)
{
    struct journal_reader *reader = open_reader(given_journal(4500, 7).text);
    struct path path = scratch("copy");
    struct journal_verified verified;
    struct journal_info copy;
    struct error error;

    CHECK_OK(journal_copy(reader, 1500, 3210, path.text, &copy, &error), error);
    then_journal_holds(path.text, 1001, 3210);
    CHECK_OK(journal_verify(reader, &copy.last.head, &verified, &error), error);
    ck_assert_uint_eq(verified.head_sequence, 3210);

    ck_assert(!journal_copy(reader, 0, 0, path.text, &copy, &error));
    then_error_is(&error, ERROR_REFUSED, "never overwritten");
    then_journal_holds(path.text, 1001, 3210);
    journal_reader_close(reader);
}

TEST(a_head_kept_elsewhere_exposes_a_rewritten_history)
{
    struct journal_reader *honest = open_reader(given_journal(100, 100).text);
    struct journal_writer *writer = open_writer(scratch("forged").text);
    struct journal_verified verified;
    struct error error;

    append_records(writer, 1, 49);
    journal_append(writer, (struct bytes){"forged", 6}, &(struct journal_note){0});
    append_records(writer, 51, 200);
    CHECK_OK(journal_commit(writer, &error), error);
    journal_writer_close(writer);

    struct journal_reader *forged = open_reader(scratch("forged").text);

    CHECK_OK(journal_verify(forged, NULL, &verified, &error), error);
    ck_assert(!journal_verify(forged, &journal_reader_info(honest)->last.head, &verified, &error));
    then_error_is(&error, ERROR_CORRUPT, "never has the head");
    journal_reader_close(forged);
    journal_reader_close(honest);
}

TEST(pruning_gives_up_the_ballast_when_it_finds_no_room_and_a_later_commit_takes_it_back)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_writer(path.text);
    struct journal_pruned pruned;
    struct error error;

    write_until(writer, 3000, 3000);
    ck_assert(folder_has(path.text, FOLDER_BALLAST));
    ck_assert(!setrlimit(RLIMIT_FSIZE,
                         &(struct rlimit){journal_writer_info(writer)->file_bytes, RLIM_INFINITY}));
    ck_assert(!journal_prune(writer, &(struct journal_retention){.max_bytes = 1}, &pruned, &error));
    ck_assert_int_eq(error.kind, ERROR_FULL);
    ck_assert(!folder_has(path.text, FOLDER_BALLAST));

    ck_assert(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}));
    write_until(writer, 3001, 1);
    ck_assert(folder_has(path.text, FOLDER_BALLAST));
    journal_writer_close(writer);
    then_journal_holds(path.text, 1, 3001);
}
