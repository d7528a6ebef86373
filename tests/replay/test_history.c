#include "core/base/text.h"
#include "journal/upkeep.h"
#include "replay/history/subject.h"
#include "tests/replay/story.h"
#include "tests/support/scratch.h"

static int64_t minute(int64_t minutes)
{
    return MIDNIGHT_MS + minutes * MINUTE_MS;
}

static void sync_lists(struct story *story)
{
    story_record(story, (struct record){.type = RECORD_SYNCED});
}

static void win(struct story *story, const char *predecessor)
{
    story_record(story, (struct record){RECORD_LEADER, .leader = {true, "two", true, predecessor}});
    sync_lists(story);
}

struct history_text {
    struct buffer text;
    uint64_t position;
};

/* Pods as +name, ~name or -name, with * if derived; cycles as #number. */
static bool transcribe(void *context, const struct history_entry *entry, struct error *error)
{
    struct history_text *text = context;
    const struct object_record *object = &entry->record.object;
    struct decoded_object decoded;

    ck_assert_uint_ge(entry->position, text->position);
    text->position = entry->position;
    if (entry->verdict.cycle)
        buffer_printf(&text->text, "#%d ", (int)entry->verdict.cycle);
    if (entry->record.type != RECORD_OBJECT || object->kind != KIND_POD)
        return true;
    if (!object_decode(entry->arena, object, &decoded, error))
        return false;
    buffer_printf(&text->text, "%c%s%s ", " +~-"[object->change], decoded.name,
                  entry->derived ? "*" : "");
    return true;
}

/* Then come the gaps, in minutes. The order of the two folders must not matter. */
static void then_history_is(const char *one, const char *other, const char *expected)
{
    for (int turn = 0; turn < 2; turn++) {
        const char *folders[] = {turn ? other : one, turn ? one : other};
        struct history_text text = {0};
        struct arena arena = {0};
        struct history *history;
        struct error error;

        CHECK_OK(history_open(&(struct text_list){folders, 2, 2}, 0, &history, &error), error);
        CHECK_OK(history_unfold(history, 0, 0, transcribe, &text, &error), error);

        const struct gap_list gaps = history_gaps(history, 0, 0, &arena);

        ARRAY_EACH (gap, &gaps)
            buffer_printf(&text.text, "[%s %g-%g]", GAP_CAUSE_NAMES[gap->cause],
                          gap->since_ms ? (double)(gap->since_ms - MIDNIGHT_MS) / MINUTE_MS : 0,
                          (double)(gap->until_ms - MIDNIGHT_MS) / MINUTE_MS);
        ck_assert_str_eq(buffer_text(&text.text), expected);
        buffer_deinit(&text.text);
        history_close(history);
        arena_deinit(&arena);
    }
}

static void then_stories_read(struct story *one, struct story *other, const char *expected)
{
    story_commit(one);
    story_commit(other);
    then_history_is(one->directory, other->directory, expected);
}

static void pod_at(struct story *story, int64_t time_ms, const char *name, const char *node)
{
    story->now_ms = time_ms;
    story_pod(story, name, "g", 1, node, "Pending");
}

TEST(a_failover_to_a_standby_is_one_story_without_a_gap)
{
    struct story *old = story_create(RULES_REVISION);
    struct story *new = story_create_replica("two", minute(1));

    sync_lists(new);
    pod_at(old, minute(2), "p", "");
    story_order(old, DECISION_BIND, "p", "g", "n");
    pod_at(new, minute(2) + 30, "p", ""); /* It sees the same a moment later. */
    pod_at(new, minute(5), "q", "");
    new->now_ms = minute(10);
    win(new, "one");
    story_order(new, DECISION_BIND, "q", "g", "n");
    then_stories_read(old, new, "+p #1 +p +q #1 ");
    then_stories_read(new, new, "+p +q #1 [not-leading 1-10]");
    story_destroy(old);
    story_destroy(new);
}

TEST(a_bind_by_another_scheduler_makes_even_a_brief_pause_a_gap)
{
    struct story *old = story_create(RULES_REVISION);
    struct story *new = story_create_replica("two", minute(0));

    sync_lists(new);
    pod_at(old, minute(1), "p", "");
    pod_at(new, minute(1), "p", "");
    pod_at(new, minute(1) + 10 * SECOND_MS, "p", "n");
    new->now_ms = minute(1) + 30 * SECOND_MS;
    win(new, "volcano");
    then_stories_read(old, new, "+p ~p [not-leading 1-1.5]");
    story_destroy(old);
    story_destroy(new);
}

TEST(a_new_journal_tells_only_what_has_changed_since_the_old_one)
{
    struct story *old = story_create(RULES_REVISION);
    struct story *new = story_create_replica("two", minute(60));

    pod_at(old, minute(1), "ends", "n");
    pod_at(old, minute(1), "stays", "n");
    pod_at(old, minute(2), "starts", "");
    pod_at(new, minute(60), "stays", "n");
    pod_at(new, minute(60), "starts", "n");
    pod_at(new, minute(60), "comes", "");
    win(new, "");
    then_stories_read(old, new, "+ends +stays +starts -ends* +comes* ~starts* [unrecorded 2-60]");
    story_destroy(old);
    story_destroy(new);
}

TEST(a_brief_restart_is_a_gap_only_if_pods_changed_in_it)
{
    struct story *story = story_create(RULES_REVISION);

    pod_at(story, minute(1), "p", "n");
    story->now_ms += 15 * SECOND_MS;
    story_restart(story);
    sync_lists(story);
    then_stories_read(story, story, "+p ");
    pod_at(story, minute(2), "q", "n");
    story->now_ms += 15 * SECOND_MS;
    story_restart(story);
    story_delete(story, KIND_POD, "p");
    sync_lists(story);
    then_stories_read(story, story, "+p +q -p [unrecorded 2-2.25]");
    story_destroy(story);
}

TEST_EACH(a_copy_gives_back_what_was_pruned_and_nothing_twice, 2)
{
    struct story *story = story_create(RULES_REVISION);
    const char *copy = arena_copy_text(&story->arena, scratch("copies/one").text);
    struct journal_info info;
    struct error error;

    pod_at(story, minute(1), "p", "");
    story_order(story, DECISION_BIND, "p", "g", "n");

    const uint64_t cut = story->sequence;

    story->now_ms = minute(2);
    story_checkpoint(story);
    pod_at(story, minute(3), "q", "");
    CHECK_OK(journal_copy(story_read(story), 1, _i ? cut : 0, copy, &info, &error), error);
    story_prune(story);
    story_order(story, DECISION_BIND, "q", "g", "n");
    then_stories_read(story, story, "+p +q #2 [pruned 0-2]");
    then_history_is(story->directory, scratch("copies").text, "+p #1 +q #2 ");
    story_destroy(story);
}

TEST(a_running_scheduler_keeps_its_journal_up_to_date_by_silence)
{
    struct story *story = story_create_replica("two", minute(0));
    const struct text_list folders = {&story->directory, 1, 1};
    struct history *history;
    struct error error;

    win(story, "");
    story_commit(story);
    for (int stopped = 0; stopped < 2; stopped++) {
        CHECK_OK(history_open(&folders, minute(6), &history, &error), error);
        ck_assert_int_eq(history_info(history)->end_ms, minute(stopped ? 0 : 6));
        history_close(history);
        journal_writer_close(story->writer);
        story->writer = NULL;
    }
    story_destroy(story);
}
