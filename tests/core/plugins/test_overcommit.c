#include "tests/core/plugins/queue_checks.h"

static const struct {
    const char *plugins;
    const char *admitted;
} FACTORS[] = {
    {"overcommit", "a b"},
    {"{name: overcommit, arguments: {overcommit-factor: 1}}", "a"},
    {"{name: overcommit, arguments: {overcommit-factor: 1.8}}", "a b c"},
};

TEST_EACH(the_factor_says_how_much_may_be_promised, COUNT_OF(FACTORS))
{
    struct scenario *scenario = scenario_create("enqueue", FACTORS[_i].plugins);

    given_node(scenario, "n1", "cpu: 10");
    given_gang(scenario, "a", .minimum = 1, .group = "spec: {minResources: {cpu: 6}}");
    given_gang(scenario, "b", .minimum = 1, .group = "spec: {minResources: {cpu: 6}}");
    given_gang(scenario, "c", .minimum = 1, .group = "spec: {minResources: {cpu: 6}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, FACTORS[_i].admitted);
    scenario_destroy(scenario);
}

TEST(pods_on_nodes_and_earlier_promises_both_count)
{
    struct scenario *scenario = scenario_create("enqueue", "overcommit");

    given_node(scenario, "n1", "cpu: 10");
    ck_assert_str_eq(load_doubtful_conf(scenario, "enqueue",
                                        "{name: overcommit, arguments: {overcommit-factor: 0.5}}"),
                     "ignored: overcommit-factor is below 1, so 1.2 is used");
    given_gang(scenario, "owed", .members = 3, .minimum = 1, .each = "cpu: 1", .on = "n1,n1,n1",
               .group = "spec: {minResources: {cpu: 5}}");
    given_gang(scenario, "admitted", .minimum = 1,
               .group = "spec: {minResources: {cpu: 4}}, status: {phase: Inqueue}");
    given_gang(scenario, "late", .minimum = 1, .group = "spec: {minResources: {cpu: 4}}");
    when_cycle_runs(scenario);
    then_reason_is(
        scenario, "late",
        "cluster-overcommitted: needs 4 cpu, but the cluster can promise only 3 more, "
        "of 12 with overcommit (4 is promised to PodGroup default/admitted in queue default)");
    scenario_destroy(scenario);
}

static const char *const QUOTA_PLUGINS[] = {"overcommit, proportion", "overcommit, capacity"};

TEST_EACH(groups_that_raise_their_minimum_count_for_no_more_than_their_queue_may_hold,
          COUNT_OF(QUOTA_PLUGINS))
{
    struct scenario *scenario = scenario_create("enqueue", QUOTA_PLUGINS[_i]);

    given_node(scenario, "n1", "cpu: 10");
    given_queue(scenario, "small", "capability: {cpu: 4}");
    given_gang(scenario, "grown", .members = 1, .each = "cpu: 1", .on = "n1", .queue = "small",
               .group = "spec: {minResources: {cpu: 1e9}}");
    for (int i = 0; i < 3; i++)
        given(scenario,
              "{kind: PodGroup, metadata: {name: g%d, namespace: other},"
              " spec: {queue: small, minResources: {cpu: 2}}, status: {phase: Inqueue}}",
              i);
    given_gang(scenario, "beside", .minimum = 1, .queue = "small",
               .group = "spec: {minResources: {cpu: 1}}");
    given_gang(scenario, "elsewhere", .minimum = 1, .group = "spec: {minResources: {cpu: 6}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "elsewhere");
    then_reason_is(scenario, "beside",
                   "queue-quota: needs 1 cpu, but queue small has 0 left of its quota of 4 "
                   "(3 is promised to PodGroup default/grown in queue small)");
    scenario_destroy(scenario);
}

TEST_EACH(a_minimum_or_a_bound_pod_larger_than_the_cluster_stops_no_other_admission,
          COUNT_OF(QUOTA_PLUGINS))
{
    struct scenario *scenario = scenario_create("enqueue", QUOTA_PLUGINS[_i]);

    given_node(scenario, "n1", "cpu: 10");
    given_node(scenario, "n2", "cpu: 1");
    given_queue(scenario, "odd", "");
    given_gang(scenario, "grown", .members = 1, .each = "cpu: 1", .on = "n1",
               .group = "spec: {minResources: {cpu: 1e9}}");
    given_gang(scenario, "huge", .members = 1, .each = "cpu: 1e9", .on = "n2", .queue = "odd");
    given_gang(scenario, "next", .minimum = 1, .group = "spec: {minResources: {cpu: 9}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "next");
    scenario_destroy(scenario);
}

TEST(a_promise_to_another_namespace_is_named_by_its_queue_alone)
{
    struct scenario *scenario = scenario_create("enqueue", "overcommit");

    given_node(scenario, "n1", "cpu: 10");
    given(scenario, "{kind: PodGroup, metadata: {name: secret, namespace: other},"
                    " spec: {minResources: {cpu: 10}}, status: {phase: Inqueue}}");
    given_gang(scenario, "late", .minimum = 1, .group = "spec: {minResources: {cpu: 4}}");
    when_cycle_runs(scenario);
    then_reason_is(
        scenario, "late",
        "cluster-overcommitted: needs 4 cpu, but the cluster can promise only 2 more, of 12 "
        "with overcommit (10 is promised to a PodGroup of another namespace in queue default)");
    scenario_destroy(scenario);
}
