#include <string.h>

#include "core/base/timestamp.h"
#include "tests/support/suite.h"
#include "watchers/kube/events.h"

static struct arena arena;
static struct events *events;
static struct api_request request;
static int64_t wall_skew_ms;

static void note(const char *name, const char *message, int64_t time_ms)
{
    if (!events)
        events = events_create("volcano", "replica");
    events_note(events, &(struct event_subject){"v1", "Pod", "ml", name, name},
                &(struct notice){"FailedScheduling", message, true},
                (struct event_time){DAY_MS + wall_skew_ms + time_ms, time_ms});
}

static void answer_next(enum api_result result, int status)
{
    struct event_series *series = events_take(events, &arena, &request);

    events_answered(events, series, &(struct api_answer){result, status, .message = ""});
}

static int send_all(void)
{
    int count = 0;

    for (; events_are_waiting(events); count++)
        answer_next(API_ACCEPTED, 200);
    return count;
}

static void then_sent(enum api_verb verb, int64_t count, const char *message)
{
    ck_assert_int_eq(request.verb, verb);
    ck_assert_int_eq(doc_integer(doc_get(request.body, "count"), 0), count);
    ck_assert_str_eq(doc_text(doc_get(request.body, "message")), message);
}

TEST(repeats_share_a_request_while_they_wait_and_then_raise_the_count)
{
    note("a", "full", 0);
    note("a", "full", 1);
    ck_assert_int_eq(send_all(), 1);
    then_sent(API_CREATE, 2, "full");
    note("a", "full", 2);
    answer_next(API_REFUSED, STATUS_NOT_FOUND);
    then_sent(API_PATCH, 3, "full");
    ck_assert_int_eq(send_all(), 1);
    then_sent(API_CREATE, 3, "full");
}

TEST(an_object_that_has_gone_is_forgotten_but_what_waits_is_still_sent)
{
    note("a", "full", 0);
    events_forget(events, "a");
    ck_assert_int_eq(send_all(), 1);
    events_forget(events, "a");
    note("a", "full", 1);
    ck_assert_int_eq(send_all(), 1);
    then_sent(API_CREATE, 1, "full");
}

TEST(from_the_tenth_message_they_are_combined_until_ten_quiet_minutes_have_passed)
{
    for (int i = 1; i <= 11; i++)
        note("a", arena_printf(&arena, "try %d", i), i);
    ck_assert_int_eq(send_all(), 10);
    then_sent(API_CREATE, 2, "(combined from similar events): try 11");
    note("a", "later", 11 * MINUTE_MS);
    send_all();
    then_sent(API_CREATE, 1, "later");
}

TEST(an_object_gets_a_burst_of_25_and_then_one_every_five_minutes)
{
    int sent = 0;

    for (int i = 0; i < 40; i++) {
        note("a", "full", i);
        sent += send_all();
    }
    ck_assert_int_eq(sent, 25);
    note("a", "full", 5 * MINUTE_MS);
    ck_assert_int_eq(send_all(), 1);
    then_sent(API_PATCH, 41, "full");
    note("a", "full", 6 * MINUTE_MS);
    note("b", "full", 6 * MINUTE_MS);
    ck_assert_int_eq(send_all(), 1);
}

TEST(what_waits_is_bounded_and_so_are_the_attempts)
{
    int attempts = 0;

    for (int i = 0; i < 20000; i++)
        note(arena_printf(&arena, "pod-%d", i), "full", 0);
    ck_assert_int_eq(send_all(), 16384);
    note("a", "full", 0);
    for (; events_are_waiting(events); attempts++)
        answer_next(API_UNKNOWN, 0);
    ck_assert_int_eq(attempts, 12);
    events_destroy(events);
}

TEST(the_longest_object_name_still_gives_a_valid_event_name)
{
    char name[254] = {0};

    memset(name, 'x', 253);
    name[235] = '-';
    note(name, "full", 0);
    send_all();

    const char *made = doc_text(doc_path(request.body, "metadata.name"));

    ck_assert_uint_le(strlen(made), 253);
    ck_assert(strstr(made, "x."));
}

TEST(a_wall_clock_that_jumps_ahead_and_back_silences_no_object_and_dates_no_later_event)
{
    wall_skew_ms = 40 * DAY_MS;
    note("a", "full", 0);
    ck_assert_int_eq(send_all(), 1);
    wall_skew_ms = 0;
    note("a", "still full", SECOND_MS);
    ck_assert_int_eq(send_all(), 1);
    ck_assert_int_eq(doc_time_ms(doc_get(request.body, "firstTimestamp"), 0), DAY_MS + SECOND_MS);
}
