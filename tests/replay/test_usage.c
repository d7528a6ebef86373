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
static void then_usage_is(struct story *story, struct usage_request request, const char *expected)
{
    struct buffer rows = {0};
    struct usage usage;
    struct error error;

    if (!usage_compute(story_history(story), &request, &usage, &error))
        buffer_append_text(&rows, error.kind == ERROR_PRUNED ? "pruned" : error.message);
    ARRAY_EACH (entry, &usage.accounts.list) {
        const struct usage_account *account = *entry;

        buffer_printf(&rows, "%s%s%s %.10g/%.10g/%.10g lost %.10g;", account->key.namespace,
                      account->key.podgroup, account->key.queue,
                      measure_hours(MEASURE_CPU, account->held[MEASURE_CPU]),
                      measure_hours(MEASURE_MEMORY, account->held[MEASURE_MEMORY]),
                      measure_hours(MEASURE_GPU, account->held[MEASURE_GPU]),
                      measure_hours(MEASURE_CPU, account->lost[MEASURE_CPU]));
    }
    ck_assert_str_eq(buffer_text(&rows), expected);
    accounts_deinit(&usage.accounts);
    buffer_deinit(&rows);
}

TEST_EACH(hours_equal_those_worked_out_by_hand_with_and_without_pruning, 2)
{
    struct story *story = given_three_days(_i);

    then_usage_is(story, (struct usage_request){0}, "a 76/76/48 lost 0;b 164/164/41 lost 160;");
    then_usage_is(story, (struct usage_request){.by = USAGE_BY_NAMESPACE},
                  "ml 240/240/89 lost 160;");
    then_usage_is(story, (struct usage_request){.until_ms = hour(24)},
                  "a 44/44/22 lost 0;b 56/56/14 lost 56;");
    then_usage_is(story, (struct usage_request){.since_ms = hour(24), .until_ms = hour(48)},
                  "a 20/20/14 lost 0;b 96/96/24 lost 96;");
    then_usage_is(story, (struct usage_request){.since_ms = hour(48)},
                  "a 12/12/12 lost 0;b 12/12/3 lost 8;");
    then_usage_is(story, (struct usage_request){.since_ms = hour(53), .until_ms = hour(999)},
                  "a 7/7/7 lost 0;");
    story_destroy(story);
}

TEST(a_range_is_cut_exactly)
{
    struct story *story = given_three_days(false);

    then_usage_is(story,
                  (struct usage_request){.by = USAGE_BY_PODGROUP,
                                         .since_ms = hour(9) + 30 * MINUTE_MS,
                                         .until_ms = hour(10) + 15 * MINUTE_MS},
                  "mlgaa 1.5/1.5/0.75 lost 0;mlgbb 1/1/0.25 lost 1;");
    story_destroy(story);
}

TEST(what_daily_totals_cannot_tell_is_refused)
{
    struct story *story = given_three_days(true);

    then_usage_is(story, (struct usage_request){.since_ms = hour(9)}, "pruned");
    then_usage_is(story, (struct usage_request){.until_ms = hour(30)}, "pruned");
    then_usage_is(story, (struct usage_request){.by = USAGE_BY_PODGROUP, .since_ms = hour(24)},
                  "pruned");
    then_usage_is(story, (struct usage_request){.by = USAGE_BY_PODGROUP}, "mlgaa 8/8/8 lost 0;");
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
    then_usage_is(story, (struct usage_request){0}, "a 14/14/3 lost 0;");
    story_destroy(story);
}
