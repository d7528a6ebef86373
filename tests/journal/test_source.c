#include "journal/source.h"
#include "tests/journal/fixture.h"

#define RECORDS 200000

/* Stands for the network. */
struct far_journal {
    struct journal_source source;
    struct journal_reader *reader;
    uint64_t requests;
    bool lost;
};

static bool fetch_directly(void *context, const char *request, struct buffer *reply)
{
    struct far_journal *far = context;

    far->requests++;
    return !far->lost && journal_fetch(far->reader, request, reply);
}

static struct journal_reader *mount(struct far_journal *far, const char *directory)
{
    *far =
        (struct far_journal){{"far", fetch_directly, far, NULL}, .reader = open_reader(directory)};
    journal_mount(&far->source);
    return open_reader("far");
}

static void unmount(struct far_journal *far, struct journal_reader *reader)
{
    journal_reader_close(reader);
    journal_unmount(&far->source);
    journal_reader_close(far->reader);
}

TEST(a_mounted_journal_reads_as_its_folder_does_also_beside_a_writer)
{
    const struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    struct far_journal far;
    struct error error;
    uint64_t count;

    write_until(writer, 100, 3);

    struct journal_reader *reader = mount(&far, path.text);

    for (uint64_t last = 100; last < 5000; last += 700) {
        CHECK_OK(journal_refresh(reader, &error), error);
        write_until(writer, last + 700, 3);
        CHECK_OK(read_range(reader, &(struct journal_range){0}, &count, &error), error);
        ck_assert_uint_eq(count, last);
    }
    ck_assert(journal_has_writer("far"));
    journal_writer_close(writer);
    ck_assert(!journal_has_writer("far"));
    far.lost = true;
    ck_assert(!read_range(reader, &(struct journal_range){0}, &count, &error));
    unmount(&far, reader);
}

TEST(headers_that_are_read_in_order_share_requests)
{
    struct far_journal far;
    struct journal_reader *reader = mount(&far, given_journal(RECORDS, 1000).text);
    const uint64_t tag = tag_of(RECORDS / 2);
    struct error error;
    uint64_t count;

    CHECK_OK(
        read_range(reader, &(struct journal_range){.tags = &tag, .tag_count = 1}, &count, &error),
        error);
    ck_assert_uint_ge(count, RECORDS_PER_SUBJECT);

    const uint64_t for_headers = far.requests;

    CHECK_OK(read_range(reader, &(struct journal_range){0}, &count, &error), error);
    ck_assert_uint_lt(for_headers * 4, far.requests - for_headers);
    unmount(&far, reader);
}

TEST(a_malformed_request_gets_nothing)
{
    static const char *const requests[] = {"", "70", "70-1-0", "70-x-0-1", "70-1-0-0", "999-1-0-1"};
    struct journal_reader *reader = open_reader(given_journal(10, 10).text);
    struct buffer reply = {0};

    ck_assert(journal_fetch(reader, "70-1-0-1", &reply));
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        ck_assert(!journal_fetch(reader, requests[i], &reply));
    buffer_deinit(&reply);
    journal_reader_close(reader);
}
