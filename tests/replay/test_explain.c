#include <string.h>

#include "tests/replay/story.h"

static const char *explained(struct story *story, const char *subject)
{
    const char *line = arena_printf(&story->arena, "explain %s -n ml", subject);
    const char *output;

    ck_assert_int_eq(story_command(story, line, &output), 0);
    return output;
}

static void then_it_says(const char *output, const char *words, bool does)
{
    ck_assert_msg((strstr(output, words) != NULL) == does, "of \"%s\" it says: %s", words, output);
}

static struct story *given_a_full_node(int64_t rules_revision)
{
    struct story *story = story_create(rules_revision);

    story_node(story, "only", 4);
    story_group(story, "old", "a");
    story_pod(story, "old-0", "old", 4, "only", "Running");
    story_group(story, "train", "a");
    story_pod(story, "train-0", "train", 4, "", "Pending");
    return story;
}

TEST(detail_is_given_if_only_the_decisions_about_others_differ)
{
    struct story *story = given_a_full_node(RULES_REVISION + 1);
    struct verdict verdict = story_decide(story);

    verdict.deadline_ms = story->now_ms + HOUR_MS;
    ARENA_PUSH(&story->arena, &verdict.decisions,
               {DECISION_PHASE, "ml", "old", "old", .queue = "a", .phase = PHASE_UNKNOWN});
    story_cycle(story, verdict);
    then_it_says(explained(story, "podgroup/train"), "1 more node like only", true);
    then_it_says(explained(story, "cycle/1"), "does not reproduce", true);
    story_destroy(story);
}

TEST(a_subject_that_does_not_reproduce_gets_recorded_facts_alone)
{
    struct story *story = given_a_full_node(RULES_REVISION + 1);
    struct verdict verdict = story_decide(story);

    ARRAY_EACH (decision, &verdict.decisions)
        if (decision->type == DECISION_UNSCHEDULABLE)
            decision->reason.code = REASON_FRAGMENTATION;
    story_cycle(story, verdict);

    const char *output = explained(story, "podgroup/train");

    then_it_says(output, "has been waiting in queue a", true);
    then_it_says(output, "cycle 1 does not reproduce", true);
    then_it_says(output, "rules revision", true);
    then_it_says(output, "Remedy", false);
    story_destroy(story);
}

TEST(a_reason_outlasts_the_pruning_of_its_record)
{
    struct story *story = given_a_full_node(RULES_REVISION);

    story_cycle(story, story_decide(story));
    story_checkpoint(story);
    story_prune(story);
    then_it_says(explained(story, "podgroup/train"), "the cycle has been pruned", true);
    story->now_ms += HOUR_MS;
    story_cycle(story, story_decide(story));
    then_it_says(explained(story, "podgroup/train"), "for at least 1h", true);
    then_it_says(explained(story, "pod/train-0"), "1 more node like only", true);
    story_destroy(story);
}

TEST(an_eviction_that_failed_is_not_blamed_for_a_later_deletion)
{
    struct story *story = given_a_full_node(RULES_REVISION);
    const char *output;

    story_close(story, story_order(story, DECISION_EVICT, "old-0", "old", "only"), OUTCOME_FAILED);
    story_delete(story, KIND_POD, "old-0");
    output = explained(story, "pod/old-0");
    then_it_says(output, "not by this scheduler", true);
    then_it_says(output, "(failed", true);
    then_it_says(output, "was evicted", false);
    ck_assert_int_eq(story_command(story, "cycles --failed -o json", &output), 0);
    then_it_says(output, "\"failed\": 1", true);
    story_destroy(story);
}
