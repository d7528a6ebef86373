#include "core/base/text.h"
#include "replay/usage/usage.h"
#include "tests/replay/story.h"

static int64_t hour(int64_t hours)
{
    return MIDNIGHT_MS + hours * HOUR_MS;
}

static void run_pod(struct story *story, const char *pod, const char *group, int cores)
{
    story_pod(story, pod, group, cores, "", "Pending");

    const struct decision_id id = story_order(story, DECISION_BIND, pod, group, "n1");

    story->now_ms += SECOND_MS;
    story_pod(story, pod, group, cores, "n1", "Running");
    story_close(story, id, OUTCOME_APPLIED);
}

/* A checkpoint every 13 hours, which `prunes` cuts at. */
static void wait_until(struct story *story, int64_t hours, bool prunes)
{
    for (int64_t at = 13; at <= hours; at += 13)
        if (hour(at) > story->now_ms) {
            story->now_ms = hour(at);
            story_node(story, "n1", 64 + (int)at);
            story_checkpoint(story);
            if (prunes)
                story_prune(story);
        }
    story->now_ms = hour(hours);
}

/*  queue  pod      cores  hours
 *  a      long     2      2 to 30, when it succeeds
 *  b      victim   4      10 to 51: its eviction at 20 fails, and one at 50 does not
 *  a      endless  1      40 on; the journal ends at 60
 *  none   daemon   8      throughout */
static struct story *given_three_days(bool prunes)
{
    struct story *story = story_create(RULES_REVISION);

    story_node(story, "n1", 64);
    story_pod(story, "daemon", "", 8, "n1", "Running");
    story_group(story, "ga", "a");
    story_group(story, "gb", "b");
    story_pod(story, "refused", "ga", 16, "", "Pending");
    story_close(story, story_order(story, DECISION_BIND, "refused", "ga", "n1"), OUTCOME_FAILED);
    wait_until(story, 2, prunes);
    run_pod(story, "long", "ga", 2);
    wait_until(story, 10, prunes);
    run_pod(story, "victim", "gb", 4);
    wait_until(story, 20, prunes);
    story_close(story, story_order(story, DECISION_EVICT, "victim", "gb", "n1"), OUTCOME_FAILED);
    story_delete(story, KIND_POD_GROUP, "gb");
    wait_until(story, 30, prunes);
    story_pod(story, "long", "ga", 2, "n1", "Succeeded");
    wait_until(story, 40, prunes);
    run_pod(story, "endless", "ga", 1);
    wait_until(story, 50, prunes);
    story_close(story, story_order(story, DECISION_EVICT, "victim", "gb", "n1"), OUTCOME_APPLIED);
    wait_until(story, 51, prunes);
    story_delete(story, KIND_POD, "victim");
    wait_until(story, 60, prunes);
    story_delete(story, KIND_POD, "long");
    return story;
}

/* Each row as "name CPU/memory/GPU lost CPU". */
static void then_usage_is(struct story *story, const char *by, int64_t since_ms, int64_t until_ms,
                          const char *expected)
{
    struct usage_request request = {.since_ms = since_ms, .until_ms = until_ms};
    struct doc answer = DOC_EMPTY_MAP;
    struct buffer rows = {0};
    struct error error;

    CHECK_OK(usage_grouping_parse(&story->arena, by, &request.by, &error), error);
    if (!usage_compute(story_history(story), &request, &story->arena, &answer, &error))
        buffer_append_text(&rows, error.kind == ERROR_PRUNED ? "pruned" : error.message);
    DOC_EACH_ITEM (row, doc_get(&answer, "rows")) {
        const double gpus = doc_real(doc_get(row, "gpu_hours"), 0);

        ck_assert(doc_real(doc_get(doc_get(row, "resource_hours"), "nvidia.com/gpu"), 0) == gpus);
        buffer_printf(&rows, "%s%s%s %.10g/%.10g/%.10g lost %.10g;",
                      doc_text(doc_get(row, "namespace")), doc_text(doc_get(row, "podgroup")),
                      doc_text(doc_get(row, "queue")), doc_real(doc_get(row, "cpu_hours"), 0),
                      doc_real(doc_get(row, "memory_gib_hours"), 0), gpus,
                      doc_real(doc_get(row, "lost_cpu_hours"), 0));
    }
    DOC_EACH_ITEM (gap, doc_get(&answer, "gaps"))
        buffer_printf(&rows, "[%s %.13s]", doc_text(doc_get(gap, "cause")),
                      doc_text(doc_get(gap, "until")));
    ck_assert_str_eq(buffer_text(&rows), expected);
    buffer_deinit(&rows);
}

TEST_EACH(hours_equal_those_worked_out_by_hand_with_and_without_pruning, 2)
{
    struct story *story = given_three_days(_i);

    then_usage_is(story, "queue", 0, 0, "a 76/76/48 lost 0;b 164/164/41 lost 160;");
    then_usage_is(story, "namespace", 0, 0, "ml 240/240/89 lost 160;");
    then_usage_is(story, "queue", 0, hour(24), "a 44/44/22 lost 0;b 56/56/14 lost 56;");
    then_usage_is(story, "queue", hour(24), hour(48), "a 20/20/14 lost 0;b 96/96/24 lost 96;");
    then_usage_is(story, "queue", hour(48), 0, "a 12/12/12 lost 0;b 12/12/3 lost 8;");
    then_usage_is(story, "queue", hour(53), hour(999),
                  "a 7/7/7 lost 0;[after-journal 2026-02-11T15]");
    story_destroy(story);
}

TEST(a_range_is_cut_exactly)
{
    struct story *story = given_three_days(false);

    then_usage_is(story, "podgroup", hour(9) + 30 * MINUTE_MS, hour(10) + 15 * MINUTE_MS,
                  "mlgaa 1.5/1.5/0.75 lost 0;mlgbb 1/1/0.25 lost 1;");
    story_destroy(story);
}

TEST(what_daily_totals_cannot_tell_is_refused)
{
    struct story *story = given_three_days(true);

    then_usage_is(story, "queue", hour(9), 0, "pruned");
    then_usage_is(story, "queue", 0, hour(30), "pruned");
    then_usage_is(story, "podgroup", hour(24), 0, "pruned");
    then_usage_is(story, "podgroup", 0, 0, "mlgaa 8/8/8 lost 0;[pruned 2026-01-03T04]");
    story_destroy(story);
}

TEST(a_resized_pod_counts_each_request_for_its_time)
{
    struct story *story = story_create(RULES_REVISION);

    story_pod(story, "p", "g", 2, "n1", "Running");
    story_group(story, "g", "a");
    story->now_ms = hour(1);
    story_pod(story, "p", "g", 6, "n1", "Running");
    story->now_ms = hour(3);
    story_delete(story, KIND_POD, "p");
    then_usage_is(story, "queue", 0, 0, "a 14/14/3 lost 0;");
    story_destroy(story);
}

TEST_EACH(time_without_records_is_flagged_and_not_billed_even_after_pruning, 2)
{
    struct story *story = story_create(RULES_REVISION);

    story_group(story, "g", "a");
    story_pod(story, "ends", "g", 2, "n1", "Running");
    story->now_ms = hour(1);
    story_pod(story, "stays", "g", 1, "n1", "Running");
    story->now_ms = hour(11);
    story_restart(story);
    story_delete(story, KIND_POD, "ends");
    story_record(story, (struct record){.type = RECORD_SYNCED});
    story->now_ms = hour(30);
    story_checkpoint(story);
    if (_i)
        story_prune(story);
    then_usage_is(story, "queue", 0, 0, "a 31/31/30 lost 0;[unrecorded 2026-01-01T11]");
    then_usage_is(story, "queue", hour(24), 0, "a 6/6/6 lost 0;");
    then_usage_is(story, "queue", hour(-24), hour(24),
                  "a 25/25/24 lost 0;[before-journal 2026-01-01T00][unrecorded 2026-01-01T11]");
    story_destroy(story);
}

TEST(a_pod_that_goes_long_after_an_eviction_from_its_group_is_not_lost)
{
    struct story *story = story_create(RULES_REVISION);

    story_group(story, "g", "a");
    story_pod(story, "victim", "g", 1, "n1", "Running");
    story_pod(story, "crashes", "g", 2, "n1", "Running");
    story_pod(story, "survives", "g", 4, "n1", "Running");
    story->now_ms = hour(1);
    story_close(story, story_order(story, DECISION_EVICT, "victim", "g", "n1"), OUTCOME_APPLIED);
    story_delete(story, KIND_POD, "victim");
    story_pod(story, "crashes", "g", 2, "n1", "Failed");
    story->now_ms += 30 * MINUTE_MS;
    story_delete(story, KIND_POD, "survives");
    then_usage_is(story, "queue", 0, 0, "a 9/9/3.5 lost 3;");
    story_destroy(story);
}

TEST(time_that_a_clock_skipped_is_not_billed)
{
    struct story *story = story_create(RULES_REVISION);

    story_group(story, "g", "a");
    story_pod(story, "p", "g", 1, "n1", "Running");
    story->now_ms = hour(1);
    story_record(
        story,
        (struct record){RECORD_GAP,
                        .gap = {"the wall clock jumped 9h ahead: records keep the former time"}});
    story->now_ms = hour(10);
    story_record(story,
                 (struct record){RECORD_GAP, .gap = {"the wall clock jumped 9h ahead: that has "
                                                     "lasted, so records follow it from here"}});
    story->now_ms = hour(12);
    story_delete(story, KIND_POD, "p");
    then_usage_is(story, "queue", 0, 0, "a 3/3/3 lost 0;[clock-jump 2026-01-01T10]");
    story_destroy(story);
}
