/* A wrong wall clock costs no history, and hides none. */
#include "core/base/timestamp.h"
#include "tests/journal/fixture.h"

#define JUMP_MS (40 * DAY_MS)

/* A record each hour from `first_ms` on, and a checkpoint with every twelfth. */
static void write_hours(struct journal_writer *writer, int64_t first_ms, int hours)
{
    struct error error;

    for (int hour = 0; hour < hours; hour++) {
        journal_append(writer, (struct bytes){"x", 1},
                       &(struct journal_note){.time_ms = first_ms + hour * HOUR_MS,
                                              .checkpoint = hour % 12 == 0});
        ASSERT(journal_commit(writer, &error));
    }
}

/* Returns the first record that remains. */
static uint64_t retain_ten_days(struct journal_writer *writer, int64_t now_ms)
{
    struct journal_retention retention = {.before_ms = now_ms - 10 * DAY_MS, .now_ms = now_ms};
    struct journal_pruned pruned;
    struct error error;

    CHECK_OK(journal_prune(writer, &retention, &pruned, &error), error);
    return journal_writer_info(writer)->base.sequence + 1;
}

TEST(a_clock_far_ahead_ages_history_by_only_a_day_or_two)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    int64_t wrong_ms = START_MS + 7 * DAY_MS + JUMP_MS;

    write_hours(writer, START_MS, 7 * 24);
    ck_assert_uint_eq(retain_ten_days(writer, wrong_ms), 1);
    write_hours(writer, wrong_ms, 24);
    ck_assert_uint_eq(retain_ten_days(writer, wrong_ms + DAY_MS), 1);

    /* If the new time was right after all, pruning goes on. */
    write_hours(writer, wrong_ms + DAY_MS, 12 * 24);
    ck_assert_uint_eq(retain_ten_days(writer, wrong_ms + 13 * DAY_MS), 1 + 10 * 24);
    journal_writer_close(writer);
}

TEST(records_after_a_clock_has_come_back_are_found_by_their_own_times)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);
    struct error error;
    uint64_t sequence;

    write_hours(writer, START_MS, 100);
    write_hours(writer, START_MS + 100 * HOUR_MS + JUMP_MS, 5);
    write_hours(writer, START_MS + 105 * HOUR_MS, 2000);
    journal_writer_close(writer);

    struct journal_reader *reader = open_reader(path.text);
    for (int64_t hour = 0; hour <= 2105; hour += 1 + hour / 200) {
        bool wrong = (hour >= 100 && hour <= 105) || (hour >= 1060 && hour < 1065);

        CHECK_OK(journal_find_time(reader, START_MS + hour * HOUR_MS, &sequence, &error), error);
        ck_assert_msg(wrong || sequence == (uint64_t)hour + 1, "hour %d", (int)hour);
    }
    journal_reader_close(reader);
}
