#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "conf/file.h"
#include "core/base/text.h"
#include "tests/tools/loop/script.h"
#include "tools/scheduler/loop/pace.h"

static void then_records_are(struct script *script, const char *expected)
{
    when_turning(script, 0);
    when_turning(script, SECOND_MS);

    const char *records = new_records(script);
    ck_assert_str_eq(records, expected);
}

static struct script *given_bind_in_flight(void)
{
    struct script *script = script_create();

    when_running(script);
    script_node(script, "a", "a1", 4);
    given_job(script, "job", "");
    when_turning(script, 0);
    ck_assert_str_eq(buffer_text(&script->sent), "bind job\n");
    new_records(script);
    return script;
}

TEST(an_event_is_recorded_as_what_it_amounts_to)
{
    struct script *script = script_create();

    when_running(script);
    script_node(script, "a", "a1", 4);
    script_node(script, "a", "a1", 4);
    script_node(script, "a", "a1", 8);
    script_node(script, "a", "a2", 8);
    given_object(script, KIND_NODE, OBJECT_DELETED, "{'metadata':{'name':'a','uid':'a1'}}");
    given_object(script, KIND_NODE, OBJECT_DELETED, "{'metadata':{'name':'a','uid':'a2'}}");
    then_records_are(script, "+Node/a ~a1 *Node/a -Node/a +Node/a ~a1 -Node/a");
    script_destroy(script);
}

TEST(a_restart_records_only_differences_and_not_the_same_conf_again)
{
    struct script *script = script_create();

    when_running(script);
    script_node(script, "same", "s", 1);
    script_node(script, "changed", "c", 1);
    script_node(script, "gone", "g", 1);
    then_records_are(script, "+Node/same +Node/changed +Node/gone");

    when_started(script);
    given_list_begins(script, KIND_NODE);
    script_node(script, "gone", "g", 1); /* In a list that is never finished. */
    given_list_begins(script, KIND_NODE);
    script_node(script, "same", "s", 1);
    script_node(script, "changed", "c", 2);
    script_node(script, "new", "n", 1);
    given_list_ends(script, KIND_NODE);
    given_other_lists(script, KIND_NODE);
    then_records_are(script, "start leader *Node/changed +Node/new -Node/gone synced");
    script_destroy(script);
}

TEST(no_cycle_runs_on_half_a_list)
{
    struct script *script = script_create();

    when_running(script);
    given_job(script, "job", "");
    given_list_begins(script, KIND_NODE);
    script_node(script, "a", "a1", 4);
    when_turning(script, 0);
    ck_assert_str_eq(buffer_text(&script->sent), "");
    given_list_ends(script, KIND_NODE);
    when_turning(script, 0);
    ck_assert_str_eq(buffer_text(&script->sent), "bind job\n");
    script_destroy(script);
}

TEST(events_are_committed_in_groups_within_a_second_and_an_idle_loop_writes_nothing)
{
    struct script *script = script_create();

    when_running(script);

    int64_t commits = loop_totals(script->loop).commits;
    for (int i = 0; i < 10; i++) {
        script_node(script, "a", "a1", i);
        when_turning(script, 100);
    }
    ck_assert_str_eq(new_records(script), "");
    when_turning(script, 100);
    ck_assert_int_eq(script->wake_ms, script->now_ms);
    ck_assert(text_starts_with(new_records(script), "+Node/a *Node/a"));
    for (int i = 0; i < 10; i++)
        when_turning(script, HOUR_MS);
    ck_assert_int_eq(loop_totals(script->loop).commits, commits + 1);
    script_destroy(script);
}

TEST(a_repeated_reply_is_recorded_once)
{
    struct script *script = given_bind_in_flight();
    struct cluster_event refusal = {CLUSTER_OUTCOME,
                                    .outcome = {script->last_bind, 1, OUTCOME_FAILED, "no"}};

    given_event(script, refusal);
    given_event(script, refusal);
    then_records_are(script, "failed");
    script_destroy(script);
}

TEST(a_stop_waits_for_the_echo_of_a_bind_and_starts_no_cycle)
{
    struct script *script = given_bind_in_flight();

    given_event(script, (struct cluster_event){.type = CLUSTER_STOP});
    given_job(script, "next", "");
    when_turning(script, SECOND_MS);
    ck_assert(!loop_finished(script->loop));
    given_job(script, "job", "a");
    when_turning(script, SECOND_MS);
    ck_assert_ptr_nonnull(strstr(new_records(script), "*Pod/job applied"));
    when_turning(script, script->options.stop_grace_ms);
    ck_assert(loop_finished(script->loop));
    ck_assert_str_eq(buffer_text(&script->sent), "bind job\n");
    script_destroy(script);
}

TEST(a_stop_gives_up_waiting_after_its_grace)
{
    struct script *script = given_bind_in_flight();

    given_event(script, (struct cluster_event){.type = CLUSTER_STOP});
    when_turning(script, 0);
    when_turning(script, script->options.stop_grace_ms);
    ck_assert(loop_finished(script->loop));
    ck_assert_ptr_nonnull(strstr(new_records(script), "leader"));
    script_destroy(script);
}

TEST(an_invalid_conf_needs_a_good_one_in_the_journal)
{
    struct script *script = script_create();
    struct scheduler_conf bad;
    struct error error;

    scheduler_conf_of_text(&bad, "bad.conf", "actions: alocate");
    script->options.conf = &bad.record;
    ck_assert(!try_start(script, "here", &error));
    ck_assert(text_starts_with(error.message, "bad.conf:1"));
    ck_assert(!journal_exists(script->journal.text));

    script->options.conf = &script->conf.record;
    when_running(script);
    script->options.conf = &bad.record;
    when_started(script);
    then_records_are(script, "start rejection leader");
    ck_assert(scheduler_conf_same(&script->conf, core_status(loop_core(script->loop)).config));
    scheduler_conf_deinit(&bad);
    script_destroy(script);
}

TEST(the_journal_of_another_cluster_or_mode_is_refused_and_left_alone)
{
    struct script *script = script_create();
    struct error error;

    when_running(script);
    CHECK_OK(try_start(script, "elsewhere", &error), error);
    ck_assert(!loop_turn(script->loop, &error));
    ck_assert_int_eq(error.kind, ERROR_REFUSED);
    script->options.settings.dry_run = true;
    ck_assert(!try_start(script, "here", &error));
    ck_assert_int_eq(error.kind, ERROR_REFUSED);
    ck_assert_str_eq(new_records(script), "");
    script_destroy(script);
}

TEST(a_damaged_journal_is_refused_or_else_set_aside_with_a_gap)
{
    struct script *script = script_create();
    struct error error;

    when_running(script);
    ck_assert_int_eq(truncate(folder_path(script->journal.text, FOLDER_DATA).text, 9000), 0);
    ck_assert(!try_start(script, "here", &error));
    ck_assert_int_eq(error.kind, ERROR_CORRUPT);

    script->options.set_aside_on_damage = true;
    script->read = 0;
    when_started(script);
    then_records_are(script, "gap start config leader");
    script_destroy(script);
}

/* Every copy, since LMDB leaves old ones in free pages. */
static void damage_bytes_in(const char *path, struct bytes text)
{
    struct buffer contents = {0};
    struct error error;
    FILE *file = fopen(path, "r+be");
    int copies = 0;

    ASSERT(file);
    CHECK_OK(file_read(path, FILE_SMALL_LIMIT_BYTES, &contents, &error), error);
    for (size_t at = 0; at + text.size <= contents.size; at++)
        if (!memcmp(contents.data + at, text.data, text.size))
            copies += !fseek(file, (long)at, SEEK_SET) && fputc(~text.data[0], file) != EOF;
    ck_assert(!fclose(file) && copies);
    buffer_deinit(&contents);
}

TEST(damage_that_pruning_meets_is_set_aside_without_a_restart)
{
    struct script *script = script_create();

    script->options.retain_ms = 8 * DAY_MS;
    script->options.set_aside_on_damage = true;
    when_running(script);

    /* Frame headers hold this hash uncompressed, so it can be found in the file. */
    struct journal_hash head = info_of(script->journal.text).last.head;
    when_turning(script, DAY_MS);
    damage_bytes_in(folder_path(script->journal.text, FOLDER_DATA).text,
                    (struct bytes){(const char *)head.bytes, sizeof(head.bytes)});
    for (int day = 0; day < 12 && !script->trouble; day++)
        when_turning(script, DAY_MS);
    ck_assert_ptr_nonnull(script->trouble);

    script->read = 0;
    when_turning(script, SECOND_MS);
    then_records_are(script, "gap start config leader");
    ck_assert(!script->trouble && script->resyncs == 1);
    ck_assert_str_eq(info_of(script->journal.text).cluster, "here");
    script_destroy(script);
}

static void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;

    signal(SIGXFSZ, SIG_IGN);
    ASSERT(!getrlimit(RLIMIT_FSIZE, &limit));
    limit.rlim_cur = MINIMUM(bytes, limit.rlim_max);
    ASSERT(!setrlimit(RLIMIT_FSIZE, &limit));
}

TEST(a_term_that_begins_again_waits_for_its_own_binds_whoever_led_before_it)
{
    struct script *script = script_create();
    struct error error;

    when_running(script);
    given_event(script,
                (struct cluster_event){CLUSTER_LEADER, .leader = {true, "me", .elected = true,
                                                                  .predecessor = "other"}});
    given_other_lists(script, KIND_UNKNOWN);
    script_node(script, "a", "a1", 4);
    given_job(script, "job", "");
    when_turning(script, SECOND_MS);
    ck_assert_str_eq(buffer_text(&script->sent), "bind job\n");

    struct decision_id bind = script->last_bind;
    given_job(script, "unrecorded", "");
    script->now_ms += SECOND_MS;
    limit_file_size(0);
    bool turned = loop_turn(script->loop, &error);
    limit_file_size(RLIM_INFINITY);
    CHECK_OK(turned, error);
    when_turning(script, SECOND_MS);
    ck_assert_int_eq(script->resyncs, 1);

    given_list_begins(script, KIND_POD);
    given_job(script, "job", "");
    given_list_ends(script, KIND_POD);
    given_other_lists(script, KIND_POD);
    when_turning(script, 0);
    ck_assert(core_intent_is_open(loop_core(script->loop), bind));

    /* The watch may have frozen, so only a new list can show that the bind never landed. */
    when_turning(script, script->options.settings.late_write_ms);
    when_turning(script, MINUTE_MS);
    ck_assert_int_eq(script->resyncs, 2);
    ck_assert_int_gt(script->wake_ms, script->now_ms - MINUTE_MS);
    ck_assert(core_intent_is_open(loop_core(script->loop), bind));
    given_list_begins(script, KIND_POD);
    given_job(script, "job", "");
    given_list_ends(script, KIND_POD);
    given_other_lists(script, KIND_POD);
    when_turning(script, 0);
    ck_assert(!core_intent_is_open(loop_core(script->loop), bind));
    script_destroy(script);
}

TEST(a_full_disk_stops_decisions_until_there_is_room)
{
    struct script *script = script_create();
    struct error error;
    bool turned = true;

    when_running(script);
    script_node(script, "a", "a1", 4);
    given_job(script, "job", "");
    /* Check itself writes to a file, so nothing is asserted meanwhile. */
    limit_file_size(0);
    for (int i = 0; i < 3; i++) {
        turned = turned && loop_turn(script->loop, &error);
        script->now_ms += SECOND_MS;
    }
    limit_file_size(RLIM_INFINITY);
    CHECK_OK(turned, error);
    ck_assert_ptr_nonnull(script->trouble);
    ck_assert_str_eq(new_records(script), "");

    when_turning(script, SECOND_MS);
    ck_assert_ptr_null(script->trouble);
    ck_assert_int_eq(script->resyncs, 1);
    given_event(script, (struct cluster_event){.type = CLUSTER_SYNCED}); /* Of lists long past. */
    then_records_are(script, "+Node/a +Queue/default +PodGroup/job +Pod/job gap start leader");
    ck_assert_str_eq(buffer_text(&script->sent), "");

    given_other_lists(script, KIND_UNKNOWN);
    script_node(script, "a", "a1", 4);
    given_job(script, "job", "");
    when_turning(script, 0);
    ck_assert_str_eq(buffer_text(&script->sent), "bind job\n");
    script_destroy(script);
}

TEST(old_history_is_archived_and_pruned_even_if_there_is_little_of_it)
{
    struct script *script = script_create();
    struct path archive = scratch("archive");

    script->options.retain_ms = 8 * DAY_MS;
    script->options.archive_directory = archive.text;
    when_running(script);
    for (int day = 0; day < 20; day++) {
        script_node(script, "a", "a1", day);
        when_turning(script, DAY_MS);
    }

    int64_t kept_ms = script->now_ms - info_of(script->journal.text).base.time_ms;
    ck_assert_int_ge(kept_ms, 8 * DAY_MS);
    ck_assert_int_le(kept_ms, 10 * DAY_MS);
    ck_assert(file_is_folder(archive.text));
    when_started(script);
    ck_assert_ptr_nonnull(core_find(loop_core(script->loop), KIND_NODE, "", "a"));
    script_destroy(script);
}

/* Cycles in ten seconds in which there is always something to do. */
static int cycles_in_burst(struct pace pace, int64_t duration_ms)
{
    int cycles = 0;

    for (int64_t now_ms = HOUR_MS; now_ms < HOUR_MS + 10 * SECOND_MS; cycles++) {
        pace_charge(&pace, now_ms, duration_ms * 1000);
        now_ms = MAXIMUM(now_ms + duration_ms, pace.next_allowed_ms);
    }
    return cycles;
}

TEST(cycles_start_at_once_when_it_is_quiet_and_are_spaced_in_a_burst)
{
    struct pace pace = {.period_ms = SECOND_MS};

    ck_assert_int_eq(cycles_in_burst(pace, 1), 210);
    ck_assert_int_eq(cycles_in_burst(pace, 50), 21);
    ck_assert_int_eq(cycles_in_burst(pace, 500), 10);
    ck_assert_int_eq(cycles_in_burst((struct pace){SECOND_MS, .fixed = true}, 1), 10);
    for (int i = 0; i < 8; i++)
        pace_charge(&pace, HOUR_MS, 1000);
    ck_assert_int_le(pace.next_allowed_ms, HOUR_MS);
}
