/* timestamp.h - times and durations as text. Both are milliseconds; times count from 1970, UTC. */
#ifndef TEPHRA_CORE_BASE_TIMESTAMP_H
#define TEPHRA_CORE_BASE_TIMESTAMP_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/memory.h"

#define TIME_NEVER INT64_MAX
#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

struct time_text {
    char text[48];
};

/* Within about 8,000 years of 1970, so that no sum of it and a duration overflows. */
static inline bool time_is_sane(int64_t time_ms)
{
    return time_ms > -INT64_C(253402300800000) && time_ms < INT64_C(253402300800000);
}

/* RFC 3339, with any offset or fraction. */
MUST_CHECK bool time_parse(const char *text, int64_t *time_ms);
/* RFC 3339 in UTC, with milliseconds only if there are any. */
struct time_text time_format(int64_t time_ms);
/* Rounds down, as the API server does with every time but a Lease's. */
int64_t time_whole_seconds(int64_t time_ms);

/* A Go duration such as 1h1.5m. Less than a millisecond rounds away from zero. */
MUST_CHECK bool duration_parse(const char *text, int64_t *duration_ms);
/* A Go duration without its zero parts: 1h30s, 250ms, 0s. */
struct time_text duration_format(int64_t duration_ms);

#endif
