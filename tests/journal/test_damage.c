#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/journal/fixture.h"

#define PAGE_BYTES 4096
#define FIRST 2001
#define LAST 4100

/* It has sealed and loose frames, a free list, and stale pages. */
static struct path given_used_journal(void)
{
    struct path path = given_journal(LAST, 4);
    struct journal_writer *writer = open_unsynced(path.text);
    struct journal_pruned pruned;
    struct error error;

    CHECK_OK(journal_prune(writer, &(struct journal_retention){.before_ms = time_of(FIRST)},
                           &pruned, &error),
             error);
    journal_writer_close(writer);
    return path;
}

static bool gives_right_answers(struct journal_reader *reader, struct error *error)
{
    uint64_t found;

    ASSERT(journal_reader_info(reader)->base.sequence == FIRST - 1);
    ASSERT(journal_reader_info(reader)->last.sequence == LAST);
    if (!journal_find_cycle(reader, 300, &found, error))
        return false;
    ASSERT(found == 3000);
    if (!read_range(reader, &(struct journal_range){0}, &found, error))
        return false;
    ASSERT(found == LAST - FIRST + 1);
    return true;
}

/* Damage is reported, or changes nothing: what passes verification can also be written to. */
static bool is_noticed(const char *directory)
{
    struct journal_reader *reader = NULL;
    struct journal_verified verified;
    struct journal_pruned pruned;
    struct error error;
    bool sound = journal_reader_open(directory, &reader, &error) &&
                 gives_right_answers(reader, &error) &&
                 journal_verify(reader, NULL, &verified, &error);

    journal_reader_close(reader);
    if (!sound) {
        if (error.kind != ERROR_CORRUPT || !strstr(error.message, "record"))
            ck_abort_msg("%s", error.message);
        return true;
    }

    struct journal_writer *writer = open_unsynced(directory);

    write_until(writer, LAST + 1000, 250);
    ASSERT(journal_prune(writer, &(struct journal_retention){.before_ms = time_of(3001)}, &pruned,
                         &error));
    journal_writer_close(writer);
    then_journal_holds(directory, 3001, LAST + 1000);
    return false;
}

struct specimen {
    struct path path;
    struct buffer data;
    struct buffer witness; /* Empty for a journal of which only data.mdb was copied. */
};

static struct specimen given_specimen(bool with_witness)
{
    struct specimen specimen = {.path = given_used_journal()};

    specimen.data = file_read(specimen.path.text, FOLDER_DATA);
    specimen.witness = file_read(specimen.path.text, FOLDER_WITNESS);
    if (!with_witness)
        buffer_clear(&specimen.witness);
    return specimen;
}

static bool specimen_is_noticed(const struct specimen *specimen, size_t size)
{
    /* Overwriting a file makes ext4 flush it. */
    unlink(folder_path(specimen->path.text, FOLDER_DATA).text);
    unlink(folder_path(specimen->path.text, FOLDER_WITNESS).text);
    file_write(specimen->path.text, FOLDER_DATA, (struct bytes){specimen->data.data, size});
    file_write(specimen->path.text, FOLDER_WITNESS, buffer_bytes(&specimen->witness));
    return is_noticed(specimen->path.text);
}

static void specimen_deinit(struct specimen *specimen)
{
    buffer_deinit(&specimen->data);
    buffer_deinit(&specimen->witness);
}

/* A third go anywhere, a third into the headers of pages, and a third into their nodes. */
static size_t pick_offset(uint64_t random, size_t size)
{
    size_t page = random / 3 % (size / PAGE_BYTES) * PAGE_BYTES;
    size_t within = (random >> 32) % PAGE_BYTES;

    if (random % 3 == 1)
        return page + within % (page < 2 * PAGE_BYTES ? 152 : 32);
    return page + (random % 3 ? PAGE_BYTES - 1 - within % 128 : within);
}

TEST_EACH(a_flipped_byte_is_reported_or_harmless, 2)
{
    struct specimen specimen = given_specimen(_i);
    unsigned char *data = (unsigned char *)specimen.data.data;
    uint64_t flips = getenv("TEPHRA_FULL") ? 5000 : 150;
    uint64_t noticed = 0;

    for (uint64_t seed = 0; seed < flips; seed++) {
        uint64_t random = journal_tag(_i ? "with" : "without", seed);
        size_t offset = pick_offset(random, specimen.data.size);
        unsigned char change = (unsigned char)(seed % 2 ? 1U << (random >> 61) : 1 + random % 255);

        data[offset] ^= change;
        noticed += specimen_is_noticed(&specimen, specimen.data.size);
        data[offset] ^= change;
    }
    ck_assert_uint_gt(noticed, flips / 20);
    ck_assert(!specimen_is_noticed(&specimen, specimen.data.size));
    specimen_deinit(&specimen);
}

TEST_EACH(every_truncation_is_reported, 2)
{
    struct specimen specimen = given_specimen(_i);

    for (size_t size = 0; size < specimen.data.size; size += PAGE_BYTES / 2)
        ck_assert(specimen_is_noticed(&specimen, size));
    ck_assert(specimen_is_noticed(&specimen, specimen.data.size - 1));
    specimen_deinit(&specimen);
}

TEST(damage_names_the_first_bad_record_and_spares_the_ones_before)
{
    struct path path = given_journal(9000, 9000);
    struct buffer data = file_read(path.text, FOLDER_DATA);
    struct error error;
    uint64_t count;
    uint64_t page = data.size / PAGE_BYTES / 2;

    /* An overflow page holds nothing but a frame's bytes. */
    while (data.data[page * PAGE_BYTES + 10] != 4)
        page++;
    data.data[page * PAGE_BYTES + 100] ^= 1;
    file_write(path.text, FOLDER_DATA, buffer_bytes(&data));

    struct journal_reader *reader = open_reader(path.text);

    ck_assert(!read_range(reader, &(struct journal_range){0}, &count, &error));
    ck_assert_uint_gt(count, 2000);
    buffer_clear(&data);
    buffer_printf(&data, "record %llu is damaged", (unsigned long long)count + 1);
    then_error_is(&error, ERROR_CORRUPT, buffer_text(&data));
    journal_reader_close(reader);
    buffer_deinit(&data);
}

TEST(a_file_that_is_truncated_while_it_is_read_gives_an_error_not_a_signal)
{
    struct path path = given_journal(9000, 100);
    struct journal_reader *reader = open_reader(path.text);
    struct error error;
    uint64_t count;

    ck_assert(!truncate(folder_path(path.text, FOLDER_DATA).text, 3 * PAGE_BYTES));
    ck_assert(!read_range(reader, &(struct journal_range){0}, &count, &error));
    then_error_is(&error, ERROR_CORRUPT, "record 1 ");
    journal_reader_close(reader);
}

TEST(a_lost_tail_is_detected_and_the_journal_can_be_set_aside)
{
    struct path path = given_journal(100, 10);
    struct journal_options options = {.directory = path.text};
    struct buffer older = file_read(path.text, FOLDER_DATA);
    struct journal_writer *writer = open_writer(path.text);
    struct buffer kept_in = {0};
    struct error error;

    write_until(writer, 101, 1);
    journal_writer_close(writer);
    file_write(path.text, FOLDER_DATA, buffer_bytes(&older));
    ck_assert(!journal_writer_open(&options, &writer, &error));
    then_error_is(&error, ERROR_CORRUPT, "record 101 is damaged or lost");

    CHECK_OK(journal_set_aside(path.text, START_MS, &kept_in, &error), error);
    journal_writer_close(open_writer(path.text));
    then_journal_holds(path.text, 1, 0);

    struct buffer kept = file_read(buffer_text(&kept_in), FOLDER_DATA);

    ck_assert(bytes_equal(buffer_bytes(&kept), buffer_bytes(&older)));
    buffer_deinit(&kept);
    buffer_deinit(&kept_in);
    buffer_deinit(&older);
}

TEST_EACH(an_emptied_or_deleted_file_is_not_taken_for_a_new_journal, 2)
{
    struct path path = given_journal(100, 10);
    struct path data = folder_path(path.text, FOLDER_DATA);
    struct journal_writer *writer;
    struct error error;

    ck_assert(!(_i ? unlink(data.text) : truncate(data.text, 0)));
    ck_assert(
        !journal_writer_open(&(struct journal_options){.directory = path.text}, &writer, &error));
    then_error_is(&error, ERROR_CORRUPT, "first record");
}

TEST(a_writer_that_faults_exits_cleanly_and_the_next_one_reports_damage)
{
    struct path path = given_journal(100, 10);
    struct journal_writer *writer;
    struct error error;
    pid_t child = fork();
    int status;

    if (!child) {
        close(STDERR_FILENO);
        ASSERT(open("/dev/null", O_WRONLY) == STDERR_FILENO);
        writer = open_writer(path.text);
        write_until(writer, 101, 1);
        ASSERT(!truncate(folder_path(path.text, FOLDER_DATA).text, 2 * PAGE_BYTES));
        append_records(writer, 102, 102);
        _exit(journal_commit(writer, &error) ? 0 : 2);
    }
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1);
    ck_assert(folder_has(path.text, FOLDER_MARKER));
    ck_assert(
        !journal_writer_open(&(struct journal_options){.directory = path.text}, &writer, &error));
    ck_assert_int_eq(error.kind, ERROR_CORRUPT);
}
