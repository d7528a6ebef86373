/* The calendar is computed here because libc's consults the environment and the time zone files,
 * which the core must not. */
#include "core/base/timestamp.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/digits.h"
#include "core/base/text.h"

static int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* Days from 1970-01-01 to the first of the month. Month 13 is the next year's January. */
static int64_t days_before(int64_t year, int64_t month)
{
    if (month <= 2) { /* Years start in March, which puts the leap day last. */
        year--;
        month += 12;
    }
    return 365 * year + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400) +
           (153 * (month - 3) + 2) / 5 - 719468;
}

/* Reads exactly `digits` digits, then `separator` unless that is NUL. */
static inline bool read_field(const char **text, int digits, char separator, int64_t limit,
                              int64_t *value)
{
    for (*value = 0; digits > 0; digits--, ++*text) {
        if (!text_is_digit(**text))
            return false;
        *value = *value * 10 + (**text - '0');
    }
    return *value <= limit && (!separator || *(*text)++ == separator);
}

static bool read_offset(const char *text, int64_t *offset_ms)
{
    char sign = *text++;
    int64_t hours;
    int64_t minutes;

    *offset_ms = 0;
    if (sign == 'Z')
        return !*text;
    if ((sign != '+' && sign != '-') || !read_field(&text, 2, ':', 23, &hours) ||
        !read_field(&text, 2, '\0', 59, &minutes))
        return false;
    *offset_ms = (sign == '-' ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    return !*text;
}

bool time_parse(const char *text, int64_t *time_ms)
{
    int64_t year, month, day, hour, minute, second, offset_ms, fraction_ms = 0;

    if (!read_field(&text, 4, '-', 9999, &year) || !read_field(&text, 2, '-', 12, &month) ||
        !read_field(&text, 2, 'T', 31, &day) || !read_field(&text, 2, ':', 23, &hour) ||
        !read_field(&text, 2, ':', 59, &minute) || !read_field(&text, 2, '\0', 59, &second))
        return false;
    if (!month || !day ||
        (day > 28 && day > days_before(year, month + 1) - days_before(year, month)))
        return false;
    if (text[0] == '.' && text_is_digit(text[1]))
        for (int weight = 100; text_is_digit(*++text); weight /= 10)
            fraction_ms += weight * (*text - '0');
    if (!read_offset(text, &offset_ms))
        return false;
    *time_ms = (days_before(year, month) + day - 1) * DAY_MS + hour * HOUR_MS + minute * MINUTE_MS +
               second * SECOND_MS + fraction_ms - offset_ms;
    return true;
}

static char *put_field(char *out, char separator, int64_t value, int width)
{
    *out = separator;
    return digits_put_padded(out + 1, (uint64_t)value, width);
}

struct time_text time_format(int64_t time_ms)
{
    int64_t days = floor_divide(time_ms, DAY_MS);
    int64_t rest = (time_ms % DAY_MS + DAY_MS) % DAY_MS;
    int64_t year = 1970 + floor_divide(days * 400, 146097) - 1;
    struct time_text result;
    int month = 1;

    while (days_before(year + 1, 1) <= days)
        year++;
    while (days_before(year, month + 1) <= days)
        month++;

    /* No year of a sane time needs the sign or a fifth digit. */
    char *end = year >= 0 && year <= 9999 ? digits_put_padded(result.text, (uint64_t)year, 4)
                                          : digits_put(result.text, year);
    end = put_field(end, '-', month, 2);
    end = put_field(end, '-', days - days_before(year, month) + 1, 2);
    end = put_field(end, 'T', rest / HOUR_MS, 2);
    end = put_field(end, ':', rest / MINUTE_MS % 60, 2);
    end = put_field(end, ':', rest / SECOND_MS % 60, 2);
    if (rest % SECOND_MS)
        end = put_field(end, '.', rest % SECOND_MS, 3);
    memcpy(end, "Z", sizeof("Z"));
    return result;
}

int64_t time_whole_seconds(int64_t time_ms)
{
    return floor_divide(time_ms, SECOND_MS) * SECOND_MS;
}

/* Adds one number and its unit to *total_ns. */
static bool read_duration_part(const char **cursor, int128 *total_ns)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},       {"us", 1000},      {"\xc2\xb5s", 1000}, {"\xce\xbcs", 1000},
                 {"ms", 1000000}, {"s", 1000000000}, {"m", 60000000000},  {"h", 3600000000000}};
    const char *text = *cursor;
    bool has_digits = text_is_digit(*text);
    int128 whole = 0, fraction = 0, scale = 1;

    for (; text_is_digit(*text); text++)
        if ((whole = whole * 10 + (*text - '0')) > INT64_MAX)
            return false;
    if (*text == '.')
        for (text++; text_is_digit(*text); text++) {
            has_digits = true;
            if (scale < INT64_MAX) {
                fraction = fraction * 10 + (*text - '0');
                scale *= 10;
            }
        }
    for (size_t i = 0; has_digits && i < COUNT_OF(units); i++)
        if (text_starts_with(text, units[i].name)) {
            *cursor = text + strlen(units[i].name);
            *total_ns += whole * units[i].ns + fraction * units[i].ns / scale;
            return *total_ns <= INT64_MAX;
        }
    return false;
}

bool duration_parse(const char *text, int64_t *duration_ms)
{
    int sign = *text == '-' ? -1 : 1;
    int128 total_ns = 0;

    text += *text == '-' || *text == '+';
    if (!text_equal(text, "0"))
        do {
            if (!read_duration_part(&text, &total_ns))
                return false;
        } while (*text);
    *duration_ms = sign * (int64_t)((total_ns + 999999) / 1000000);
    return true;
}

struct time_text duration_format(int64_t duration_ms)
{
    static const struct {
        const char *name;
        uint64_t ms;
    } units[] = {{"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};
    uint64_t rest = duration_ms < 0 ? -(uint64_t)duration_ms : (uint64_t)duration_ms;
    struct time_text result = {"0s"};
    size_t length = 0;

    if (duration_ms < 0)
        result.text[length++] = '-';
    for (size_t i = 0; i < COUNT_OF(units); rest %= units[i++].ms)
        if (rest >= units[i].ms)
            length += (size_t)snprintf(result.text + length, sizeof(result.text) - length,
                                       "%" PRIu64 "%s", rest / units[i].ms, units[i].name);
    return result;
}
