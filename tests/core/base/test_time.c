#include <time.h>

#include "core/base/timestamp.h"
#include "tests/support/suite.h"

TEST(the_calendar_agrees_with_libcs)
{
    for (time_t seconds = -5000000000; seconds < 9000000000; seconds += 7777777) {
        char expected[32];
        struct tm parts;
        int64_t parsed_ms;

        strftime(expected, sizeof(expected), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
        ck_assert_str_eq(time_format(seconds * SECOND_MS).text, expected);
        ck_assert(time_parse(expected, &parsed_ms) && parsed_ms == seconds * SECOND_MS);
    }
}

TEST(a_time_may_have_an_offset_and_a_fraction)
{
    int64_t time_ms;

    ck_assert(time_parse("2024-02-29T01:30:00.123456+01:30", &time_ms));
    ck_assert_str_eq(time_format(time_ms).text, "2024-02-29T00:00:00.123Z");
    ck_assert(!time_parse("2025-02-29T00:00:00Z", &time_ms));
    ck_assert(!time_parse("2025-02-01T00:00:00", &time_ms));
    ck_assert(!time_parse("2025-02-01", &time_ms));
}

TEST(durations_are_gos)
{
    static const char *const invalid[] = {"", "5", "5d", "m", "1h 1m", "9999999999h"};
    int64_t duration_ms;

    ck_assert(duration_parse("1h1.5m", &duration_ms));
    ck_assert_str_eq(duration_format(duration_ms).text, "1h1m30s");
    ck_assert(duration_parse("-1ns", &duration_ms) && duration_ms == -1);
    ck_assert(duration_parse("0", &duration_ms) && duration_ms == 0);
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        ck_assert_msg(!duration_parse(invalid[i], &duration_ms), "%s", invalid[i]);
}
