#include "conf/json.h"
#include "replay/export/export.h"
#include "tests/replay/story.h"
#include "tools/cli/history/csv.h"

struct export_run {
    struct exporter *exporter;
    struct buffer lines;
};

static bool add_line(void *context, const struct doc *row, struct error *error)
{
    struct export_run *run = context;
    const bool gap = !doc_get(row, "name");

    (void)error;
    buffer_printf(&run->lines, "%s %s;", doc_text(doc_get(row, gap ? "type" : "name")),
                  doc_text(doc_get(row, gap ? "reason" : "outcome")));
    return true;
}

static void run_begin(struct export_run *run, const struct story *story,
                      struct export_filter filter)
{
    struct error error;

    *run = (struct export_run){.exporter = exporter_create(&filter, add_line, run)};
    CHECK_OK(exporter_add(run->exporter, story->directory, (struct export_position){0}, &error),
             error);
}

static const char *new_rows(struct export_run *run, struct story *story)
{
    struct error error;

    story_commit(story);
    buffer_clear(&run->lines);
    CHECK_OK(exporter_drain(run->exporter, &error), error);
    return buffer_text(&run->lines);
}

static void run_end(struct export_run *run, struct story *story)
{
    exporter_destroy(run->exporter);
    buffer_deinit(&run->lines);
    story_destroy(story);
}

static struct decision_id order_bind(struct story *story, const char *pod)
{
    story->now_ms += SECOND_MS;
    return story_order(story, DECISION_BIND, pod, "g", "n");
}

TEST(outcomes_are_joined_in_whatever_order_they_came)
{
    struct story *story = story_create(RULES_REVISION);
    const struct decision_id first = order_bind(story, "p1"), second = order_bind(story, "p2");
    struct export_run run;

    order_bind(story, "p3");
    story_close(story, order_bind(story, "p4"), OUTCOME_ABANDONED);
    story_close(story, second, OUTCOME_FAILED);
    story_close(story, first, OUTCOME_APPLIED);
    story_commit(story);
    run_begin(&run, story, (struct export_filter){0});
    ck_assert_str_eq(new_rows(&run, story), "p1 applied;p2 failed;p3 pending;p4 abandoned;");
    run_end(&run, story);
}

TEST(a_follower_holds_a_row_and_those_behind_it_until_it_is_settled)
{
    struct story *story = story_create(RULES_REVISION);
    struct export_run run;

    story_close(story, order_bind(story, "p1"), OUTCOME_APPLIED);

    const struct decision_id slow = order_bind(story, "p2");

    story_close(story, order_bind(story, "p3"), OUTCOME_APPLIED);
    story_commit(story);
    run_begin(&run, story, (struct export_filter){.settled_only = true});
    ck_assert_str_eq(new_rows(&run, story), "p1 applied;");
    ck_assert_str_eq(new_rows(&run, story), "");
    story_close(story, slow, OUTCOME_FAILED);
    ck_assert_str_eq(new_rows(&run, story), "p2 failed;p3 applied;");
    run_end(&run, story);
}

TEST(a_follower_that_pruning_overtakes_shows_the_gap_and_goes_on)
{
    struct story *story = story_create(RULES_REVISION);
    struct export_run run;

    story_close(story, order_bind(story, "p1"), OUTCOME_APPLIED);
    story_commit(story);
    run_begin(&run, story, (struct export_filter){.settled_only = true});
    ck_assert_str_eq(new_rows(&run, story), "p1 applied;");
    story_close(story, order_bind(story, "missed"), OUTCOME_APPLIED);
    story_checkpoint(story);
    story_close(story, order_bind(story, "p3"), OUTCOME_APPLIED);
    story_prune(story);
    ck_assert_str_eq(new_rows(&run, story), "gap pruned;p3 applied;");
    run_end(&run, story);
}

TEST(a_follower_that_has_kept_up_sees_no_gap)
{
    struct story *story = story_create(RULES_REVISION);
    struct export_run run;

    story_close(story, order_bind(story, "p1"), OUTCOME_APPLIED);
    story_node(story, "quiet", 1);
    story_commit(story);
    run_begin(&run, story, (struct export_filter){.settled_only = true});
    ck_assert_str_eq(new_rows(&run, story), "p1 applied;");
    ck_assert_uint_eq(exporter_position(run.exporter, 0).sequence, story->sequence);
    story_checkpoint(story);
    story_close(story, order_bind(story, "p2"), OUTCOME_APPLIED);
    story_prune(story);
    ck_assert_str_eq(new_rows(&run, story), "p2 applied;");
    run_end(&run, story);
}

TEST(no_filter_hides_lost_history)
{
    struct story *story = story_create(RULES_REVISION);
    const char *queue = "other";
    struct export_run run;

    order_bind(story, "p1");
    story_record(story, (struct record){.type = RECORD_GAP, .gap = {"the disk was full"}});
    story_commit(story);
    run_begin(&run, story, (struct export_filter){.queues = {&queue, 1, 1}});
    ck_assert_str_eq(new_rows(&run, story), "gap lost;");
    run_end(&run, story);
}

TEST(a_very_late_outcome_does_not_make_the_join_keep_all_in_between)
{
    enum {
        CYCLES = 20000
    };
    struct story *story = story_create(RULES_REVISION);
    const struct decision_id late = order_bind(story, "late");
    const struct history_entry *entry;
    struct record_cursor history;
    struct error error;
    int64_t right = 0;
    size_t most_kept = 0;

    for (int cycle = 0; cycle < CYCLES; cycle++)
        story_close(story, order_bind(story, "p"), OUTCOME_APPLIED);
    story_close(story, late, OUTCOME_FAILED);

    struct outcomes outcomes = {0};

    record_cursor_open(&history, story_read(story),
                       &(struct journal_range){.classes = JOURNAL_CLASS(RECORD_CYCLE)});
    while (record_cursor_next(&history, &entry, &error) && entry &&
           outcomes_resolve(&outcomes, entry, &error)) {
        right += outcomes.fates[0].outcome ==
                 (entry->verdict.cycle == late.cycle ? OUTCOME_FAILED : OUTCOME_APPLIED);
        most_kept = MAXIMUM(most_kept, outcomes.early_count);
    }
    ck_assert_int_eq(right, CYCLES + 1);
    ck_assert_uint_lt(most_kept, CYCLES);
    record_cursor_close(&history);
    outcomes_deinit(&outcomes);
    story_destroy(story);
}

static const char *const CELLS[][2] = {
    {"\"plain\"", "plain"},
    {"\"a,b\"", "\"a,b\""},
    {"\"say \\\"hi\\\"\"", "\"say \"\"hi\"\"\""},
    {"\"two\\nlines\"", "\"two\nlines\""},
    {"\"=1+1\"", "'=1+1"},
    {"\"+1\"", "'+1"},
    {"\"-1\"", "'-1"},
    {"\"@SUM(A1,A2)\"", "\"'@SUM(A1,A2)\""},
    {"\"\\t=1\"", "'\t=1"},
    {"\"  =1\"", "'  =1"},
    {"\"'quoted\"", "''quoted"},
    {"-1", "-1"},
    {"null", ""},
    {"{\"a\":1}", "\"{\"\"a\"\":1}\""},
};

TEST_EACH(a_csv_cell_is_quoted_and_never_a_formula, COUNT_OF(CELLS))
{
    const char *column = "cell";
    struct doc row = DOC_EMPTY_MAP, value;
    struct arena arena = {0};
    struct buffer line = {0};
    struct error error;

    CHECK_OK(json_parse(&arena, "cell", (struct bytes){CELLS[_i][0], strlen(CELLS[_i][0])}, &value,
                        &error),
             error);
    doc_add(&arena, &row, column, value);
    csv_write_row(&line, &(struct text_list){&column, 1, 1}, &row);
    ck_assert_str_eq(buffer_text(&line), arena_printf(&arena, "%s\r\n", CELLS[_i][1]));
    buffer_deinit(&line);
    arena_deinit(&arena);
}
