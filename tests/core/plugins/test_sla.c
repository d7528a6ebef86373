#include "tests/core/plugins/queue_checks.h"

#define SLA "{name: sla, arguments: {sla-waiting-time: 1m}}"

TEST(jobs_go_by_when_their_waiting_time_ends)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", SLA);

    given_node(scenario, "n1", "cpu: 8");
    given_gang(
        scenario, "a", .members = 1, .each = "cpu: 1",
        .group =
            "metadata: {annotations: {volcano.sh/sla-waiting-time: 2m, sla-waiting-time: 1s}}");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1",
               .group = "metadata: {annotations: {volcano.sh/sla-waiting-time: soon}}");
    given_gang(
        scenario, "c", .members = 1, .each = "cpu: 1",
        .group =
            "metadata: {annotations: {volcano.sh/sla-waiting-time: -1s, sla-waiting-time: 30s}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "c-0 b-0 a-0");
    then_deadline_is(scenario, 0);
    scenario_destroy(scenario);
}

TEST(a_job_without_a_waiting_time_goes_last)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "sla");

    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1",
               .group = "metadata: {annotations: {sla-waiting-time: 100h}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "b-0 a-0");
    scenario_destroy(scenario);
}

TEST(an_overdue_job_is_admitted_over_later_tiers)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", SLA " | overcommit");

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "a", .minimum = 1, .group = "spec: {minResources: {cpu: 4}}");
    when_time_passes(scenario, 59999);
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "");
    then_deadline_is(scenario, 60000);
    when_time_passes(scenario, 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "a");
    scenario_destroy(scenario);
}

TEST_EACH(an_overdue_gang_keeps_the_room_that_it_finds, 2)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "sla | gang");

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "big", .members = 3, .each = "cpu: 1",
               .group = "metadata: {annotations: {sla-waiting-time: 1m}}");
    given_gang(scenario, "small", .members = 1, .each = "cpu: 1");
    when_time_passes(scenario, _i ? 60000 : 59999);
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, _i ? "" : "small-0");
    scenario_destroy(scenario);
}
