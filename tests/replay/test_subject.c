#include "replay/history/subject.h"
#include "tests/replay/story.h"

static bool add_line(void *lines, const struct history_entry *entry, struct error *error)
{
    struct decoded_object decoded;

    ARRAY_EACH (decision, &entry->verdict.decisions)
        buffer_printf(lines, "%s %s;", DECISION_TYPE_NAMES[decision->type], decision->name);
    if (entry->record.type != RECORD_OBJECT)
        return true;
    CHECK_OK(object_decode(entry->arena, &entry->record.object, &decoded, error), *error);
    buffer_printf(lines, "%c%s;", entry->inherited ? '=' : " +~-"[entry->record.object.change],
                  decoded.name);
    return true;
}

static void then_history_is(struct story *story, struct subject subject, const char *expected)
{
    struct buffer lines = {0};
    struct error error;

    CHECK_OK(subject_history(story_history(story), &subject, 0, add_line, &lines, &error), error);
    ck_assert_str_eq(buffer_text(&lines), expected);
    buffer_deinit(&lines);
}

/* Enough to fill several frames, so that each of the job's records must be found by its own tag. */
static void when_others_are_busy(struct story *story)
{
    for (int index = 0; index < 600; index++)
        story_pod(story, arena_printf(&story->arena, "other-%d", index), "other", 1, "", "Pending");
    story_commit(story);
}

static struct story *given_a_job(void)
{
    struct story *story = story_create(RULES_REVISION);

    story_node(story, "n1", 8);
    story_group(story, "train", "a");
    when_others_are_busy(story);
    story_pod(story, "train-0", "train", 1, "", "Pending");
    story_pod(story, "train-1", "train", 1, "", "Pending");
    when_others_are_busy(story);
    return story;
}

static void when_it_runs_and_goes(struct story *story)
{
    story_order(story, DECISION_BIND, "train-0", "train", "n1");
    when_others_are_busy(story);
    story_pod(story, "train-0", "train", 1, "n1", "Running");
    when_others_are_busy(story);
    story_delete(story, KIND_POD, "train-0");
    when_others_are_busy(story);
    story_delete(story, KIND_POD_GROUP, "train");
}

TEST(what_is_long_deleted_is_found_by_any_of_its_names)
{
    const char *whole = "+train;+train-0;+train-1;bind train-0;~train-0;-train-0;-train;";
    struct story *story = given_a_job();

    when_it_runs_and_goes(story);
    then_history_is(story, (struct subject){SUBJECT_GROUP, "ml", .name = "train"}, whole);
    then_history_is(story, (struct subject){SUBJECT_JOB, "ml", .name = "job-of-train"}, whole);
    then_history_is(story, (struct subject){SUBJECT_POD, "ml", .name = "train-0"},
                    "+train;+train-0;bind train-0;~train-0;-train-0;-train;");
    then_history_is(story, (struct subject){SUBJECT_NODE, "", .name = "n1"}, "+n1;bind train-0;");
    then_history_is(story, (struct subject){SUBJECT_QUEUE, "", .name = "a"}, "+a;bind train-0;");
    then_history_is(story, (struct subject){SUBJECT_GROUP, "elsewhere", .name = "train"}, "");
    story_destroy(story);
}

TEST(a_pod_whose_arrival_was_pruned_is_still_found)
{
    struct story *story = given_a_job();

    story_checkpoint(story);
    when_it_runs_and_goes(story);
    story_prune(story);
    then_history_is(story, (struct subject){SUBJECT_POD, "ml", .name = "train-0"},
                    "=train;=train-0;bind train-0;~train-0;-train-0;-train;");
    story_destroy(story);
}

static uint64_t frames_read(struct story *story, const struct journal_range *range)
{
    const struct history_entry *entry;
    struct record_cursor history;
    struct error error;

    record_cursor_open(&history, story_read(story), range);
    while (record_cursor_next(&history, &entry, &error) && entry)
        continue;

    const uint64_t frames = journal_cursor_frames(history.cursor);

    record_cursor_close(&history);
    return frames;
}

TEST(the_index_spares_the_frames_that_are_about_others)
{
    const uint64_t tag = subject_tag(&(struct subject){SUBJECT_GROUP, "ml", .name = "train"});
    struct story *story = given_a_job();

    for (int round = 0; round < 10; round++)
        when_others_are_busy(story);

    const uint64_t tagged =
        frames_read(story, &(struct journal_range){.tags = &tag, .tag_count = 1});

    ck_assert_uint_gt(tagged, 0);
    ck_assert_uint_lt(3 * tagged, frames_read(story, &(struct journal_range){0}));
    story_destroy(story);
}
