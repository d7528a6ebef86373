#include "core/plugins/load/window.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"

/* The hour may have one digit. */
static bool time_of_day_parse(const char *text, int64_t *time_ms)
{
    int64_t hour = 0;
    size_t at = 0;

    for (; at < 2 && text_is_digit(text[at]); at++)
        hour = 10 * hour + (text[at] - '0');
    if (!at || text[at] != ':' || !text_is_digit(text[at + 1]) || !text_is_digit(text[at + 2]) ||
        text[at + 3])
        return false;

    int minute = 10 * (text[at + 1] - '0') + (text[at + 2] - '0');
    *time_ms = hour * HOUR_MS + minute * MINUTE_MS;
    return hour < 24 && minute < 60;
}

bool window_parse(struct arena *scratch, const char *text, struct window *window)
{
    struct text_list ends = text_split(scratch, text, '-');
    int64_t end_ms;

    if (ends.count != 2 || !time_of_day_parse(ends.items[0], &window->start_ms) ||
        !time_of_day_parse(ends.items[1], &end_ms))
        return false;
    window->length_ms =
        end_ms - window->start_ms + (end_ms > window->start_ms ? 0 : DAY_MS) + SECOND_MS;
    return true;
}

static int64_t since_start_ms(const struct window *window, const struct cycle *cycle)
{
    int64_t since_ms =
        (cycle->time_ms + cycle->settings->utc_offset_ms - window->start_ms) % DAY_MS;

    return since_ms < 0 ? since_ms + DAY_MS : since_ms;
}

bool window_is_open(const struct window *window, const struct cycle *cycle)
{
    return since_start_ms(window, cycle) < window->length_ms;
}

int64_t window_next_change_ms(const struct window *window, const struct cycle *cycle)
{
    if (window->length_ms >= DAY_MS)
        return TIME_NEVER;
    return cycle->time_ms - since_start_ms(window, cycle) +
           (window_is_open(window, cycle) ? window->length_ms : DAY_MS);
}
