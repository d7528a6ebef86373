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
    then_reason_is(scenario, "late",
                   "cluster-overcommitted: needs 4 cpu, but the cluster can promise only 3 more, "
                   "of 12 with overcommit");
    scenario_destroy(scenario);
}
