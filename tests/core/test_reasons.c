#include "tests/support/scenario.h"

static const struct {
    struct gang gang;
    const char *reason;
} WAITS[] = {
    {{.members = 1, .each = "cpu: 5"},
     "no-node-large-enough: a pod needs 5 cpu, but the largest node that suits it has 4"},
    {{.members = 1, .each = "cpu: 1, example.com/fpga: 1"},
     "no-node-large-enough: a pod needs 1 example.com/fpga, but the largest node that suits it has "
     "0"},
    {{.members = 1, .each = "cpu: 3"},
     "fragmentation: a pod needs 3 cpu; 4 is free in all, but at most 2 on a node that has room "
     "for the rest"},
    {{.members = 1, .each = "memory: 7Gi"},
     "cluster-full: a pod needs 7Gi memory, but the nodes that suit it have 4Gi free in all"},
    {{.members = 1, .each = "nvidia.com/gpu: 1"},
     "filter: no node with room passes filter taints: node(s) had untolerated taint(s)"},
    {{.members = 1, .each = "cpu: 1", .pod = "spec: {nodeSelector: {zone: mars}}"},
     "filter: no node with room passes filter node-affinity: node(s) didn't match Pod's node "
     "affinity/selector"},
    {{.members = 1, .minimum = 3, .each = "cpu: 1"},
     "too-few-members: has too few members: 1 of 3"},
    {{.members = 0, .minimum = 2}, "too-few-members: has too few members: 0 of 2"},
    {{.members = 1, .each = "cpu: 1", .queue = "typo"}, "queue-missing: queue typo does not exist"},
    {{.members = 1, .each = "cpu: 1", .queue = "odd"},
     "queue-malformed: queue odd cannot be used: spec.capability.cpu: \"lots\" is not a quantity"},
    {{.members = 1, .each = "cpu: 4Gx"},
     "invalid-object: Pod/job-0 cannot be understood: spec.containers[0].resources.requests.cpu: "
     "\"4Gx\" is not a quantity"},
    {{.members = 1, .each = "cpu: 1", .group = "spec: {minResources: [1]}"},
     "invalid-object: PodGroup/job cannot be understood: spec.minResources: must be a map, not a "
     "list"},
    {{.members = 1, .each = "cpu: 1", .pod = "spec: {resourceClaims: [{name: gpu}]}"},
     "resource-claim: a resource claim is not ready: pod \"default/job-0\": ResourceClaim not "
     "created yet"},
};

TEST_EACH(a_waiting_group_is_told_why_and_harms_no_other, COUNT_OF(WAITS))
{
    struct scenario *scenario = scenario_create("enqueue, allocate, backfill", "gang | predicates");

    given_node(scenario, "n1", "cpu: 4, memory: 8Gi");
    given_node(scenario, "n2", "cpu: 4, memory: 8Gi");
    given_node(scenario, "tainted", "cpu: 1, nvidia.com/gpu: 8");
    given_change(scenario, KIND_NODE, "tainted",
                 "spec: {taints: [{key: gpu, effect: NoSchedule}]}");
    given_queue(scenario, "odd", "capability: {cpu: lots}");
    given_gang(scenario, "old", .members = 2, .each = "cpu: 2, memory: 6Gi", .on = "n1,n2");
    scenario_add_gang(scenario, "job", WAITS[_i].gang);
    given_gang(scenario, "other", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_reason_is(scenario, "job", WAITS[_i].reason);
    then_binds_are(scenario, "bind other-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_bound_pod_that_is_set_aside_still_takes_its_room)
{
    struct scenario *scenario = scenario_create("allocate", "gang");

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "old", .members = 1, .each = "cpu: 2", .on = "n1",
               .pod = "spec: {tolerations: 7}");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    scenario_destroy(scenario);
}

TEST(a_pod_that_no_action_deals_with_says_so)
{
    struct scenario *scenario = scenario_create("allocate", "gang");

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "job", .members = 1);
    when_cycle_runs(scenario);
    then_reason_is(scenario, "job", "not-tried: no action of the conf tries what is waiting");

    given_conf(scenario, NULL, scenario_conf(scenario, "backfill", "gang"));
    given_gang(scenario, "unadmitted", .members = 1);
    when_cycle_runs(scenario);
    then_reason_is(scenario, "unadmitted",
                   "not-tried: no action of the conf tries what is waiting");
    scenario_destroy(scenario);
}
