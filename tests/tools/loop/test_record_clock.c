#include "tests/tools/loop/script.h"
#include "tools/scheduler/loop/record_clock.h"

static const int64_t JUMPS_MS[] = {40 * DAY_MS, -40 * DAY_MS, 5 * SECOND_MS, -HOUR_MS};

static int64_t last_object_ms;

static void note_time(void *context, const struct core *core, const struct record *record)
{
    (void)context, (void)core;
    if (record->type == RECORD_OBJECT)
        last_object_ms = record->time_ms;
}

static struct script *given_running(void)
{
    struct script *script = script_create();

    script->options.listener = note_time;
    when_running(script);
    return script;
}

/* Adds a node, which must be on disk a second later. Returns how far ahead its record is dated. */
static int64_t next_record_skew_ms(struct script *script, const char *name, const char *records)
{
    int64_t time_ms = script->now_ms;

    script_node(script, name, name, 1);
    when_turning(script, 0);
    when_turning(script, SECOND_MS);
    ck_assert_int_eq(script->wake_ms, script->now_ms);

    const char *found = new_records(script);
    ck_assert_str_eq(found, records);
    return last_object_ms - time_ms;
}

TEST_EACH(a_jump_that_is_soon_undone_is_a_gap_and_costs_no_history, COUNT_OF(JUMPS_MS))
{
    struct script *script = script_create();

    script->options.listener = note_time;
    script->options.retain_ms = 30 * DAY_MS;
    when_running(script);
    script->wall_skew_ms = JUMPS_MS[_i];
    ck_assert_int_eq(next_record_skew_ms(script, "a", "+Node/a gap"), 0);
    when_turning(script, CLOCK_PROBATION_MS - 2 * SECOND_MS);
    script->wall_skew_ms = 0;
    when_turning(script, HOUR_MS);
    ck_assert_int_eq(next_record_skew_ms(script, "b", "+Node/b"), 0);
    ck_assert_uint_eq(info_of(script->journal.text).base.sequence, 0);
    script_destroy(script);
}

TEST_EACH(a_setting_that_lasts_is_followed_and_delays_nothing, COUNT_OF(JUMPS_MS))
{
    struct script *script = given_running();

    script->wall_skew_ms = JUMPS_MS[_i];
    when_turning(script, 0);
    when_turning(script, CLOCK_PROBATION_MS);
    ck_assert_str_eq(new_records(script), "gap gap");
    ck_assert_int_eq(next_record_skew_ms(script, "a", "+Node/a"), JUMPS_MS[_i]);
    given_job(script, "job", "");
    when_turning(script, 0);
    ck_assert_str_eq(buffer_text(&script->sent), "bind job\n");
    script_destroy(script);
}

TEST(the_time_of_records_takes_no_step_while_an_intent_is_open)
{
    struct script *script = given_running();

    script_node(script, "a", "a1", 4);
    given_job(script, "job", "");
    script->wall_skew_ms = DAY_MS;
    when_turning(script, 0);
    when_turning(script, 2 * CLOCK_PROBATION_MS);
    new_records(script);
    ck_assert_int_eq(next_record_skew_ms(script, "b", "+Node/b"), 0);
    script_destroy(script);
}

TEST(a_drift_within_the_tolerance_is_no_gap)
{
    struct script *script = given_running();

    script->wall_skew_ms = CLOCK_TOLERANCE_MS;
    ck_assert_int_eq(next_record_skew_ms(script, "a", "+Node/a"), 0);
    script_destroy(script);
}

TEST_EACH(a_setting_that_the_api_server_contradicts_is_followed_only_once_it_agrees, 2)
{
    struct script *script = given_running();

    script->server_ms = script->now_ms;
    script->wall_skew_ms = JUMPS_MS[_i];
    when_turning(script, 0);
    when_turning(script, 5 * CLOCK_PROBATION_MS);
    ck_assert_int_eq(next_record_skew_ms(script, "a", "gap +Node/a"), 0);
    script->server_ms += JUMPS_MS[_i];
    when_turning(script, 0);
    ck_assert_int_eq(next_record_skew_ms(script, "b", "gap +Node/b"), JUMPS_MS[_i]);
    script_destroy(script);
}

TEST_EACH(a_start_with_a_wrong_clock_takes_the_time_of_the_api_server, 2)
{
    struct script *script = given_running();

    script->server_ms = script->now_ms;
    script->now_ms += JUMPS_MS[_i];
    when_running(script);
    ck_assert_int_eq(next_record_skew_ms(script, "a", "+Node/a"), -JUMPS_MS[_i]);
    ck_assert_int_le(info_of(script->journal.text).last.time_ms, script->server_ms + MINUTE_MS);
    script_destroy(script);
}
