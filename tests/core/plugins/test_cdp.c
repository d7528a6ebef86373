#include "tests/core/plugins/queue_checks.h"

#define SCHEDULED                                                                     \
    "status: {conditions: [{type: PodScheduled, status: 'True', lastTransitionTime: " \
    "'2026-01-01T00:00:00Z'}]}, "

TEST_EACH(a_pod_is_spared_until_it_has_cooled_down, 2)
{
    struct scenario *scenario =
        scenario_create(_i ? "enqueue, reclaim" : "enqueue, preempt", "priority, cdp");

    given_node(scenario, "n1", "cpu: 1");
    given_queue(scenario, "other", "");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .queue = _i ? "other" : "default",
               .on = "n1",
               .pod = SCHEDULED "metadata: {labels: {volcano.sh/cooldown-time: 1m}, annotations: "
                                "{volcano.sh/cooldown-time: 1h}}");
    when_cycle_runs(scenario);
    then_deadline_is(scenario, 0);

    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .priority = 100);
    when_time_passes(scenario, 59999);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    then_deadline_is(scenario, 60000);
    when_time_passes(scenario, 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-0");
    scenario_destroy(scenario);
}

TEST(a_cooldown_that_is_no_duration_protects_nothing)
{
    struct scenario *scenario = scenario_create("enqueue, preempt", "priority, cdp");

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .on = "n1",
               .pod = SCHEDULED "metadata: {annotations: {volcano.sh/cooldown-time: long}}");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .priority = 100);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-0");
    scenario_destroy(scenario);
}
