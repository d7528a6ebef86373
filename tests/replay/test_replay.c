/* Every journal here is well chained: only deciding again can tell that it was altered. */
#include "journal/upkeep.h"
#include "replay/history/rebuild.h"
#include "tests/replay/story.h"

#define then_it_says(output, words) ck_assert_msg(strstr(output, words), "it says: %s", output)

/* The pod fits only the node "big". */
static struct story *given_a_waiting_pod(int64_t rules_revision)
{
    struct story *story = story_create(rules_revision);

    story_node(story, "big", 8);
    story_node(story, "small", 1);
    story_group(story, "train", "a");
    story_pod(story, "train-0", "train", 4, "", "Pending");
    return story;
}

static struct decision *bind_of(const struct verdict *verdict)
{
    ARRAY_EACH (decision, &verdict->decisions)
        if (decision->type == DECISION_BIND)
            return decision;
    ck_abort_msg("nothing is bound");
    return NULL;
}

static void when_the_bind_is_altered(struct story *story)
{
    const struct verdict verdict = story_decide(story);

    bind_of(&verdict)->node = "small";
    story_cycle(story, verdict);
}

static void when_another_job_runs(struct story *story)
{
    story->now_ms += SECOND_MS;
    story_group(story, "later", "b");
    story_pod(story, "later-0", "later", 2, "", "Pending");
    story_cycle(story, story_decide(story));
}

TEST(an_honest_journal_replays_with_its_checkpoints)
{
    struct story *story = given_a_waiting_pod(RULES_REVISION);
    const char *output;

    story_cycle(story, story_decide(story));
    story_checkpoint(story);
    when_another_job_runs(story);
    ck_assert_int_eq(story_command(story, "replay -o json", &output), 0);
    then_it_says(output, "\"cycles\": 2");
    then_it_says(output, "\"checkpoints\": 1");
    ck_assert_int_eq(story_command(story, "replay --plain", &output), 0);
    story_prune(story);
    ck_assert_int_eq(story_command(story, "replay", &output), 0);
    then_it_says(output, "Replayed 1 cycle ");
    ck_assert_int_eq(story_command(story, "replay --cycle 1", &output), 2);
    story_destroy(story);
}

TEST(an_altered_decision_fails_its_own_cycle_and_no_other)
{
    struct story *story = given_a_waiting_pod(RULES_REVISION);
    struct journal_verified verified;
    struct error error;
    const char *output;

    when_the_bind_is_altered(story);
    when_another_job_runs(story);
    CHECK_OK(journal_verify(story_read(story), NULL, &verified, &error), error);
    ck_assert_int_eq(story_command(story, "replay", &output), 1);
    then_it_says(output, "Cycle 1 at 2026-01-01T00:00:00Z");
    then_it_says(output, "- bind ml/train-0 to small");
    then_it_says(output, "+ bind ml/train-0 to big");
    then_it_says(output, "1 differs");
    ck_assert_int_eq(story_command(story, "replay --cycle 2", &output), 0);
    story_destroy(story);
}

TEST_EACH(a_byte_that_changes_no_effect_fails_too, 3)
{
    static const char *const words[] = {"had the digest", "the next deadline", "in its details"};
    struct story *story = given_a_waiting_pod(RULES_REVISION);
    struct verdict verdict = story_decide(story);
    const char *output;

    verdict.digest += _i == 0;
    verdict.deadline_ms += _i == 1;
    if (_i == 2)
        bind_of(&verdict)->queue = "b";
    story_cycle(story, verdict);
    ck_assert_int_eq(story_command(story, "replay", &output), 1);
    then_it_says(output, words[_i]);
    story_destroy(story);
}

TEST(a_checkpoint_that_the_records_do_not_lead_to_fails)
{
    struct story *story = given_a_waiting_pod(RULES_REVISION);
    struct story *other = given_a_waiting_pod(RULES_REVISION);
    struct core *own = story->core;
    const char *output;

    story_node(other, "big", 64);
    story->core = other->core;
    story_checkpoint(story);
    story->core = own;
    ck_assert_int_eq(story_command(story, "replay", &output), 1);
    then_it_says(output, "Node big has other contents in the checkpoint");
    story_destroy(story);
    story_destroy(other);
}

TEST(other_rules_are_compared_by_their_effects)
{
    struct story *agreeing = given_a_waiting_pod(RULES_REVISION + 1);
    struct story *differing = given_a_waiting_pod(RULES_REVISION + 1);
    struct verdict verdict = story_decide(agreeing);
    const char *output;

    verdict.digest++;
    story_cycle(agreeing, verdict);
    ck_assert_int_eq(story_command(agreeing, "replay", &output), 0);
    then_it_says(output, "had rules revision");
    when_the_bind_is_altered(differing);
    ck_assert_int_eq(story_command(differing, "replay", &output), 1);
    then_it_says(output, "+ bind ml/train-0 to big");
    story_destroy(agreeing);
    story_destroy(differing);
}

TEST(the_state_before_every_record_is_rebuilt_also_around_checkpoints)
{
    struct story *story = given_a_waiting_pod(RULES_REVISION);
    struct {
        uint64_t sequence;
        int64_t digest;
    } after[12];
    struct rebuilt rebuilt;
    struct error error;

    for (size_t step = 0; step < COUNT_OF(after); step++) {
        if (step % 4 == 3)
            story_checkpoint(story);
        else
            story_node(story, "growing", (int)step + 1);
        after[step].sequence = story->sequence;
        after[step].digest = core_status(story->core).digest;
    }
    for (size_t step = 0; step < COUNT_OF(after); step++) {
        CHECK_OK(rebuild_before(story_read(story), after[step].sequence + 1, &rebuilt, &error),
                 error);
        ck_assert_int_eq(core_status(rebuilt.core).digest, after[step].digest);
        core_destroy(rebuilt.core);
    }
    story_destroy(story);
}

TEST(a_record_that_cannot_be_decoded_is_damage)
{
    struct story *story = story_create(RULES_REVISION);
    const struct journal_note note = {.time_ms = MIDNIGHT_MS, .record_class = RECORD_CYCLE};
    struct rebuilt rebuilt;
    struct error error;

    journal_append(story->writer, (struct bytes){"\x93\x06", 2}, &note);
    ck_assert(!rebuild_latest(story_read(story), &rebuilt, &error));
    ck_assert_int_eq(error.kind, ERROR_CORRUPT);
    then_it_says(error.message, "record 7");
    story_destroy(story);
}
