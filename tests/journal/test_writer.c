#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "journal/internal.h"
#include "tests/journal/fixture.h"

static const uint64_t COMMIT_SIZES[] = {1, 7, 400, 5000};

static struct journal_info info_of(const char *directory)
{
    struct journal_reader *reader = open_reader(directory);
    struct journal_info info = *journal_reader_info(reader);

    journal_reader_close(reader);
    return info;
}

static void then_open_is_refused(const struct journal_options *options, const char *words)
{
    struct journal_writer *writer;
    struct error error;

    ck_assert(!journal_writer_open(options, &writer, &error));
    then_error_is(&error, ERROR_REFUSED, words);
}

TEST_EACH(records_and_head_do_not_depend_on_commits_or_restarts, COUNT_OF(COMMIT_SIZES))
{
    struct path plain = given_journal(3333, 3333);
    struct path path = scratch("deep/in/new/folders");

    for (uint64_t last = 303; last <= 3333; last += 303) {
        struct journal_writer *writer = open_unsynced(path.text);

        write_until(writer, last, COMMIT_SIZES[_i]);
        journal_writer_close(writer);
    }
    then_journal_holds(path.text, 1, 3333);

    struct journal_info expected = info_of(plain.text);
    struct journal_info actual = info_of(path.text);

    ck_assert(journal_hash_equal(&expected.last.head, &actual.last.head));
}

TEST(chain_and_tags_are_as_documented)
{
    struct journal_writer *writer = open_writer(scratch("journal").text);
    struct journal_note note = {.time_ms = 5, .cycle = 2, .record_class = 6};
    struct error error;

    journal_append(writer, (struct bytes){"abc", 3}, &note);
    CHECK_OK(journal_commit(writer, &error), error);

    /* sha256sum of 39 zero bytes, then 01 06 0a 04 03 and "abc". */
    struct journal_hash_text head = journal_hash_format(&journal_writer_info(writer)->last.head);

    ck_assert_str_eq(head.text, "ceb65849d9f74b7fbcf15c833ab51c71d218039fa5c4c00a50f308a9932304d2");
    ck_assert_uint_eq(journal_tag("job", 1), UINT64_C(0x73de8e025f02f871));
    journal_writer_close(writer);
}

TEST(a_new_journal_is_empty_and_what_is_not_committed_is_dropped)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_writer(path.text);

    append_records(writer, 1, 2500);
    then_journal_holds(path.text, 1, 0);
    journal_writer_close(writer);
    then_journal_holds(path.text, 1, 0);
}

TEST(a_trickle_of_commits_ends_up_nearly_as_small_as_one_commit)
{
    struct path trickle = given_journal(20000, 1);
    struct journal_writer *writer = open_unsynced(scratch("flood").text);

    write_until(writer, 20000, 20000);
    ck_assert_uint_lt(info_of(trickle.text).used_bytes,
                      journal_writer_info(writer)->used_bytes * 3 / 2);
    ck_assert_uint_lt(info_of(trickle.text).file_bytes / 20000, 40);
    journal_writer_close(writer);
}

TEST(empty_and_huge_records_round_trip_and_the_map_grows)
{
    const size_t size = (size_t)136 << 20;
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    struct journal_reader *reader = open_reader(path.text);
    struct journal_cursor *cursor = journal_cursor_create(reader, &(struct journal_range){0});
    uint64_t *noise = NEW_ARRAY(uint64_t, size / 8);
    const struct journal_entry *entry;
    struct error error;

    for (uint64_t i = 0, state = 1; i < size / 8; i++, state ^= state << 13, state ^= state >> 7)
        noise[i] = state ^= state << 17;
    journal_append(writer, (struct bytes){0}, &(struct journal_note){0});
    journal_append(writer, (struct bytes){(char *)noise, size}, &(struct journal_note){0});
    CHECK_OK(journal_commit(writer, &error), error);
    ck_assert_uint_gt(journal_writer_info(writer)->file_bytes, size);
    journal_append(writer, bytes_of_text("small"), &(struct journal_note){0});
    CHECK_OK(journal_commit(writer, &error), error);
    journal_writer_close(writer);

    CHECK_OK(journal_refresh(reader, &error) && journal_next(cursor, &entry, &error), error);
    ck_assert_uint_eq(entry->payload.size, 0);
    CHECK_OK(journal_next(cursor, &entry, &error), error);
    ck_assert(bytes_equal(entry->payload, (struct bytes){(char *)noise, size}));
    CHECK_OK(journal_next(cursor, &entry, &error), error);
    ck_assert(bytes_equal(entry->payload, bytes_of_text("small")));
    journal_cursor_destroy(cursor);
    journal_reader_close(reader);
    free(noise);
}

TEST(files_are_private_to_their_owner)
{
    static const char *const NAMES[] = {FOLDER_DATA, FOLDER_WITNESS, FOLDER_BALLAST};
    struct path path = scratch("journal");
    struct stat status;

    umask(0);

    struct journal_writer *writer = open_writer(path.text);

    write_until(writer, 1, 1);
    ck_assert(!stat(path.text, &status) && (status.st_mode & 0777) == 0700);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        ck_assert(!stat(folder_path(path.text, NAMES[i]).text, &status) &&
                  (status.st_mode & 0777) == 0600);
    journal_writer_close(writer);
}

TEST(a_second_writer_is_refused_and_a_journal_is_never_overwritten)
{
    struct path path = given_journal(5, 5);
    struct journal_writer *writer = open_writer(path.text);

    then_open_is_refused(&(struct journal_options){.directory = path.text}, "another process");
    journal_writer_close(writer);
    then_open_is_refused(&(struct journal_options){.directory = path.text, .must_be_new = true},
                         "already holds a journal");
    then_journal_holds(path.text, 1, 5);
}

TEST(another_cluster_or_mode_is_refused)
{
    struct path path = scratch("journal");
    struct journal_options options = {path.text, "east", .mode = JOURNAL_MODE_SHADOW};
    struct journal_writer *writer;
    struct error error;

    CHECK_OK(journal_writer_open(&options, &writer, &error), error);
    journal_writer_close(writer);
    then_open_is_refused(&(struct journal_options){path.text, .cluster = "west"}, "cluster east");
    then_open_is_refused(&(struct journal_options){path.text, .mode = JOURNAL_MODE_REAL},
                         "records a dry run");
    writer = open_writer(path.text);
    ck_assert_str_eq(journal_writer_info(writer)->cluster, "east");
    journal_writer_close(writer);
}

TEST(a_newer_format_is_refused)
{
    struct path path = given_journal(5, 5);
    struct journal_writer *writer = open_writer(path.text);
    struct journal_state state = writer->state;
    struct journal_reader *reader;
    struct error error;

    state.info.format = JOURNAL_FORMAT + 1;
    CHECK_OK(writer_change(writer, &state, NULL, NULL, 0, &error), error);
    journal_writer_close(writer);
    then_open_is_refused(&(struct journal_options){.directory = path.text}, "newer tephra");
    ck_assert(!journal_reader_open(path.text, &reader, &error));
    then_error_is(&error, ERROR_REFUSED, "format 2");
}

static _Noreturn void write_for_ever(const char *directory, int acknowledgements)
{
    struct journal_writer *writer = open_writer(directory);
    struct journal_retention retention = {.max_bytes = 50000};
    struct journal_pruned pruned;
    struct error error;

    for (;;) {
        uint64_t last = journal_writer_info(writer)->last.sequence + 90;

        write_until(writer, last, 90);
        ASSERT(write(acknowledgements, &last, sizeof(last)) == sizeof(last));
        ASSERT(journal_prune(writer, &retention, &pruned, &error));
    }
}

TEST(a_killed_writer_loses_no_acknowledged_commit_and_tears_none)
{
    struct path path = scratch("journal");

    for (unsigned round = 0; round < 30; round++) {
        uint64_t acknowledged = 0;
        int ends[2];
        int status;

        ck_assert(!pipe(ends));

        pid_t child = fork();

        if (!child)
            write_for_ever(path.text, ends[1]);
        close(ends[1]);
        ck_assert(read(ends[0], &acknowledged, 8) == 8);
        usleep(round * 337);
        kill(child, SIGKILL);
        ck_assert(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
        while (read(ends[0], &acknowledged, 8) == 8)
            continue;
        close(ends[0]);

        struct journal_info info = info_of(path.text);

        ck_assert(info.last.sequence == acknowledged || info.last.sequence == acknowledged + 90);
        then_journal_holds(path.text, info.base.sequence + 1, info.last.sequence);
    }
}

static void limit_files_to(rlim_t bytes)
{
    struct rlimit limit;

    ck_assert(!getrlimit(RLIMIT_FSIZE, &limit));
    limit.rlim_cur = MINIMUM(bytes, limit.rlim_max);
    ck_assert(!setrlimit(RLIMIT_FSIZE, &limit));
}

/* A limit inside a page gives a short write, and one at its edge gives an errno. */
TEST_EACH(a_full_disk_fails_the_commit_which_succeeds_once_there_is_room, 2)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_writer(path.text);
    struct error error;

    write_until(writer, 3000, 30);
    limit_files_to(journal_writer_info(writer)->file_bytes + 8192 + 100 * (unsigned)_i);
    append_records(writer, 3001, 20000);
    ck_assert(!journal_commit(writer, &error));
    then_error_is(&error, ERROR_FULL, path.text);
    then_journal_holds(path.text, 1, 3000);

    append_records(writer, 20001, 20010);
    ck_assert(!journal_commit(writer, &error));
    limit_files_to(RLIM_INFINITY);
    CHECK_OK(journal_commit(writer, &error), error);
    journal_writer_close(writer);
    then_journal_holds(path.text, 1, 20010);
}

TEST(a_commit_fails_while_the_folder_is_gone_or_holds_another_journal)
{
    struct path path = scratch("journal");
    struct path moved = scratch("moved");
    struct journal_writer *writer = open_writer(path.text);
    struct error error;

    write_until(writer, 10, 5);
    append_records(writer, 11, 20);
    ck_assert(!rename(path.text, moved.text));
    ck_assert(!journal_commit(writer, &error));
    then_error_is(&error, ERROR_IO, "cannot find data.mdb");

    journal_writer_close(open_writer(path.text));
    ck_assert(!journal_commit(writer, &error));
    then_error_is(&error, ERROR_IO, "another file has taken the place of data.mdb");

    scratch_remove(path.text);
    ck_assert(!rename(moved.text, path.text));
    CHECK_OK(journal_commit(writer, &error), error);
    journal_writer_close(writer);
    then_journal_holds(path.text, 1, 20);
}
