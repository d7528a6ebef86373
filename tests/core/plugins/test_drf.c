#include "tests/core/plugins/queue_checks.h"

#define TREE "priority, {name: drf, enableHierarchy: true}"

static void given_branch(struct scenario *scenario, const char *name, const char *path,
                         const char *weights)
{
    given(scenario,
          "{kind: Queue, status: {state: Open}, metadata: {name: %s, annotations: "
          "{volcano.sh/hierarchy: '%s', volcano.sh/hierarchy-weights: '%s'}}}",
          name, path, weights);
}

TEST(jobs_end_with_equal_dominant_shares)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "drf");

    given_node(scenario, "n1", "cpu: 9, memory: 18Gi");
    given_gang(scenario, "a", .members = 9, .minimum = 1, .each = "cpu: 1, memory: 4Gi");
    given_gang(scenario, "b", .members = 9, .minimum = 1, .each = "cpu: 3, memory: 1Gi");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "a-0 b-0 a-1 b-1 a-2");
    scenario_destroy(scenario);
}

TEST(the_number_of_pods_can_be_the_dominant_share)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "drf");

    given_node(scenario, "n1", "cpu: 100");
    given_gang(scenario, "a", .members = 4, .minimum = 1, .each = "cpu: 1m", .on = "n1,n1,n1");
    given_gang(scenario, "b", .members = 2, .minimum = 1, .each = "cpu: 2", .on = "n1");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "b-1 a-3");
    scenario_destroy(scenario);
}

TEST(preemption_stops_when_the_jobs_are_level)
{
    struct scenario *scenario =
        scenario_create("enqueue, preempt", "{name: priority, enablePreemptable: false}, drf");

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "a", .members = 4, .minimum = 1, .each = "cpu: 1", .on = "n1,n1,n1,n1");
    given_gang(scenario, "b", .members = 4, .minimum = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-3 a-2");
    scenario_destroy(scenario);
}

/* `science` holds 4 of 11 cpus, `develop` and `release` 6 between them, and one is free. */
static const struct {
    const char *develop_on;
    const char *release_on;
    int release_members;
    const char *bound;
} BRANCHES[] = {
    {"n1,n1,n1", "n1,n1,n1", 5, "a-4"}, /* Their branch holds more, each of them less. */
    {"n1,n1,n1,n1,n1", "n1", 5, "c-1"}, /* Both count as the smaller one. */
    {"n1,n1,n1,n1,n1", "n1", 1, "a-4"}, /* Unless that has all it asks for. */
};

TEST_EACH(queues_are_ranked_by_the_shares_of_their_branches, COUNT_OF(BRANCHES))
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TREE);

    given_node(scenario, "n1", "cpu: 11");
    given_branch(scenario, "science", "root/science", "1/1");
    given_branch(scenario, "develop", "root/build/develop", "1/1/1");
    given_branch(scenario, "release", "root/build/release", "1/1/1");
    given_gang(scenario, "a", .members = 6, .minimum = 1, .each = "cpu: 1", .queue = "science",
               .on = "n1,n1,n1,n1");
    given_gang(scenario, "b", .members = 7, .each = "cpu: 1", .queue = "develop",
               .on = BRANCHES[_i].develop_on);
    given_gang(scenario, "c", .members = BRANCHES[_i].release_members, .each = "cpu: 1",
               .queue = "release", .on = BRANCHES[_i].release_on);
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, BRANCHES[_i].bound);
    scenario_destroy(scenario);
}

static const char *const BAD_WEIGHTS[] = {"", "1", "1/0", "1/-4", "1/many", "1/nan"};

TEST_EACH(a_weight_that_is_missing_or_malformed_is_one, COUNT_OF(BAD_WEIGHTS))
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TREE);

    given_node(scenario, "n1", "cpu: 8");
    given_branch(scenario, "bad", "root/bad", BAD_WEIGHTS[_i]);
    given_branch(scenario, "good", "root/good", "1/3");
    given_gang(scenario, "a", .members = 8, .minimum = 1, .each = "cpu: 1", .queue = "bad");
    given_gang(scenario, "b", .members = 8, .minimum = 1, .each = "cpu: 1", .queue = "good");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 2);
    then_job_binds(scenario, "b", 6);
    scenario_destroy(scenario);
}

TEST_EACH(only_the_tree_has_a_rule_for_reclaim, 2)
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", _i ? TREE : "priority, drf");

    given_node(scenario, "n1", "cpu: 5");
    given_branch(scenario, "early", "root/early", "1/1");
    given_branch(scenario, "late", "root/late", "1/1");
    given_gang(scenario, "a", .members = 5, .minimum = 1, .each = "cpu: 1", .queue = "early",
               .on = "n1,n1,n1,n1,n1");
    given_gang(scenario, "b", .members = 5, .minimum = 1, .each = "cpu: 1", .queue = "late");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, _i ? "a-4 a-3" : "");
    scenario_destroy(scenario);
}
