#include "tests/core/plugins/queue_checks.h"

#define PROPORTION "priority, proportion"

TEST(queues_divide_the_cluster_by_weight)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_queue_gauges(scenario);
    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "heavy", "weight: 3");
    given_queue(scenario, "light", "");
    given_gang(scenario, "a", .members = 8, .minimum = 1, .each = "cpu: 1", .queue = "heavy");
    given_gang(scenario, "b", .members = 8, .minimum = 1, .each = "cpu: 1", .queue = "light");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 6);
    then_job_binds(scenario, "b", 2);
    then_reason_is(scenario, "b",
                   "queue-share: needs 1 cpu, but queue light has 0 left of its fair share of 2");
    then_gauge_is(scenario, "queue_deserved_milli_cpu", "heavy", 6000);
    then_gauge_is(scenario, "queue_allocated_milli_cpu", "heavy", 6000);
    then_gauge_is(scenario, "queue_request_milli_cpu", "heavy", 8000);
    then_gauge_is(scenario, "queue_weight", "heavy", 3);
    then_gauge_is(scenario, "queue_share", "heavy", 1);
    then_gauge_is(scenario, "queue_allocated_milli_cpu", "root", 0);
    scenario_destroy(scenario);
}

TEST(what_one_queue_does_not_want_goes_to_the_other)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_queue_gauges(scenario);
    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "heavy", "weight: 3");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .queue = "heavy");
    given_gang(scenario, "b", .members = 8, .minimum = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 1);
    then_job_binds(scenario, "b", 7);
    then_gauge_is(scenario, "queue_overused", "heavy", 1);
    then_gauge_is(scenario, "queue_overused", "default", 0);
    scenario_destroy(scenario);
}

TEST(a_capability_caps_the_share_and_is_named_as_quota)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "small", "capability: {cpu: 2}");
    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 1", .queue = "small");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 2);
    then_reason_is(scenario, "a",
                   "queue-quota: needs 1 cpu, but queue small has 0 left of its quota of 2");
    scenario_destroy(scenario);
}

TEST(the_guarantee_of_an_idle_queue_is_kept_free)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "idle", "guarantee: {resource: {cpu: 5}}");
    given_gang(scenario, "a", .members = 8, .minimum = 1, .each = "cpu: 1");
    given_gang(scenario, "b", .minimum = 1, .group = "spec: {minResources: {cpu: 4}}");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 3);
    then_reason_is(scenario, "b",
                   "queue-quota: needs 4 cpu, but queue default has 3 left of its quota of 3 (what "
                   "the cluster has, less other queues' guarantees)");
    scenario_destroy(scenario);
}

TEST(a_capability_holds_for_a_resource_that_is_wholly_guaranteed_to_others)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_node(scenario, "n1", "cpu: 8, nvidia.com/gpu: 4");
    given_queue(scenario, "owner", "guarantee: {resource: {nvidia.com/gpu: 4}}");
    given_queue(scenario, "guest", "capability: {nvidia.com/gpu: 1}");
    given_gang(scenario, "a", .members = 4, .minimum = 1, .each = "nvidia.com/gpu: 1",
               .queue = "guest");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 1);
    scenario_destroy(scenario);
}

TEST(admission_counts_reservations_but_not_elastic_pods)
{
    struct scenario *scenario = scenario_create("enqueue", PROPORTION);

    given_queue_gauges(scenario);
    given_node(scenario, "n1", "cpu: 16");
    given_queue(scenario, "default", "capability: {cpu: 8}");
    given_gang(scenario, "elastic", .members = 6, .minimum = 1, .each = "cpu: 1",
               .on = "n1,n1,n1,n1,n1,n1", .group = "spec: {minResources: {cpu: 2}}");
    given_gang(scenario, "admitted", .minimum = 1,
               .group = "spec: {minResources: {cpu: 2}}, status: {phase: Inqueue}");
    given_gang(scenario, "a", .minimum = 1, .group = "spec: {minResources: {cpu: 3}}");
    given_gang(scenario, "b", .minimum = 1, .group = "spec: {minResources: {cpu: 2}}");
    given_gang(scenario, "c", .minimum = 1, .group = "spec: {minResources: {cpu: 1, pods: 1000}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "a c");
    then_reason_is(scenario, "b",
                   "queue-quota: needs 2 cpu, but queue default has 1 left of its quota of 8 "
                   "(3 is promised to PodGroup default/a in queue default)");
    then_gauge_is(scenario, "queue_inqueue_milli_cpu", "default", 6000);
    scenario_destroy(scenario);
}

TEST(gated_pods_reserve_nothing)
{
    struct scenario *scenario = scenario_create("enqueue", PROPORTION);

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "gated", .members = 4, .minimum = 1, .each = "cpu: 1",
               .group = "spec: {minResources: {cpu: 4}}, status: {phase: Inqueue}",
               .pod = "spec: {schedulingGates: [hold]}");
    given_gang(scenario, "next", .minimum = 1, .group = "spec: {minResources: {cpu: 4}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "next");
    scenario_destroy(scenario);
}

TEST(a_closed_queue_admits_and_places_nothing)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_node(scenario, "n1", "cpu: 8");
    given_change(scenario, KIND_QUEUE, "default", "status: {state: Closing}");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    given_gang(scenario, "b", .minimum = 1, .group = "spec: {minResources: {cpu: 1}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "");
    then_reason_is(scenario, "a", "queue-closed: queue default is not open (it is Closing)");
    then_reason_is(scenario, "b", "queue-closed: queue default is not open (it is Closing)");
    scenario_destroy(scenario);
}

TEST(a_negative_weight_harms_only_its_own_queue)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "bad", "weight: -1");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .queue = "bad");
    given_gang(scenario, "b", .members = 8, .minimum = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "b", 8);
    then_reason_is(scenario, "a",
                   "queue-malformed: queue bad cannot be used: its weight is not positive");
    scenario_destroy(scenario);
}

TEST(queues_go_by_priority_and_then_by_share)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", PROPORTION);

    given_node(scenario, "n1", "cpu: 16");
    given_queue(scenario, "busy", "");
    given_queue(scenario, "vip", "priority: 1");
    given_gang(scenario, "a", .members = 2, .minimum = 1, .each = "cpu: 1", .queue = "busy",
               .on = "n1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1");
    given_gang(scenario, "c", .members = 4, .minimum = 1, .each = "cpu: 1", .queue = "vip",
               .on = "n1,n1,n1");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "c-3 b-0 a-1");
    scenario_destroy(scenario);
}

TEST(reclaim_takes_a_queue_down_to_its_share)
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", PROPORTION);

    given_node(scenario, "n1", "cpu: 4");
    given_queue(scenario, "late", "");
    given_gang(scenario, "a", .members = 4, .minimum = 1, .each = "cpu: 1", .on = "n1,n1,n1,n1");
    given_gang(scenario, "b", .members = 4, .minimum = 1, .each = "cpu: 1", .queue = "late");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-3 a-2");
    scenario_destroy(scenario);
}

TEST(without_the_allocatable_switch_a_share_is_no_limit)
{
    struct scenario *scenario =
        scenario_create("enqueue, allocate", "{name: proportion, enabledAllocatable: false}");

    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "default", "capability: {cpu: 2}");
    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 3);
    scenario_destroy(scenario);
}
