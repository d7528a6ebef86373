#include "tests/core/plugins/queue_checks.h"

TEST(admissions_of_one_cycle_add_up_against_every_quota)
{
    struct scenario *scenario = scenario_create("enqueue", "resourcequota");

    given_node(scenario, "n1", "cpu: 1");
    given(scenario, "{kind: ResourceQuota, metadata: {name: loose}, status: {hard: {cpu: 100}}}");
    given(
        scenario,
        "{kind: ResourceQuota, metadata: {name: tight}, status: {hard: {cpu: 8}, used: {cpu: 2}}}");
    given_gang(scenario, "a", .minimum = 1, .group = "spec: {minResources: {cpu: 4}}");
    given_gang(scenario, "b", .minimum = 1, .group = "spec: {minResources: {cpu: 2001m}}");
    given_gang(scenario, "c", .minimum = 1, .group = "spec: {minResources: {cpu: 2}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "a c");
    then_reason_is(scenario, "b",
                   "namespace-quota: needs 2001m cpu, but ResourceQuota tight has 2 left of 8");
    scenario_destroy(scenario);
}

TEST(names_are_matched_as_written)
{
    struct scenario *scenario = scenario_create("enqueue", "resourcequota");

    given_node(scenario, "n1", "cpu: 1");
    given(scenario,
          "{kind: ResourceQuota, metadata: {name: quota}, status: {hard: {requests.cpu: 1}}}");
    given_gang(scenario, "a", .minimum = 1, .group = "spec: {minResources: {cpu: 4}}");
    given_gang(scenario, "b", .minimum = 1, .group = "spec: {minResources: {requests.cpu: 4}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "a");
    scenario_destroy(scenario);
}

#define TWO_PODS "cpu: 2, requests.cpu: 2, limits.cpu: 2, pods: 2, count/pods: 2"
#define DEQUEUED                                                                            \
    "spec: {minResources: {" TWO_PODS "}}, status: {conditions: [{type: Inqueued, reason: " \
    "Dequeued, lastTransitionTime: '2026-01-01T00:00:00Z'}]}"
#define LIMITED \
    "spec: {containers: [{name: main, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}]}"

TEST(the_pods_of_a_dequeued_job_count_once)
{
    struct scenario *scenario = scenario_create("enqueue", "resourcequota");

    given_node(scenario, "n1", "cpu: 1");
    given(scenario, "{kind: ResourceQuota, metadata: {name: quota}, status: {hard: {" TWO_PODS
                    "}, used: {" TWO_PODS "}}}");
    given_gang(scenario, "a", .members = 1, .group = DEQUEUED, .pod = LIMITED);
    when_time_passes(scenario, 1000);
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "");

    given_gang(scenario, "a", .members = 2, .group = DEQUEUED, .pod = LIMITED);
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "a");
    scenario_destroy(scenario);
}
