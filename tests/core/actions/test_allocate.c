#include "tests/support/scenario.h"

static struct scenario *plain_cluster(void)
{
    return scenario_create("enqueue, allocate, backfill", "priority, gang | predicates, nodeorder");
}

TEST(a_gang_waits_until_every_member_fits)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "small", "cpu: 4");
    given_gang(scenario, "train", .members = 2, .each = "cpu: 3");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    then_reason_is(scenario, "train",
                   "cluster-full: a pod needs 3 cpu, but the nodes that suit it have 1 free in all "
                   "(room for 1 of 2 members)");

    /* The two nodes tie, so their names decide. */
    given_node(scenario, "spare", "cpu: 4");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind train-0 to small\nbind train-1 to spare\n");
    then_reason_is(scenario, "train", "");
    scenario_destroy(scenario);
}

TEST(every_gang_gets_its_minimum_before_any_gets_more)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 5");
    given_gang(scenario, "a", .members = 4, .minimum = 2, .each = "cpu: 1");
    given_gang(scenario, "b", .members = 4, .minimum = 2, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(
        scenario,
        "bind a-0 to n1\nbind a-1 to n1\nbind b-0 to n1\nbind b-1 to n1\nbind a-2 to n1\n");
    scenario_destroy(scenario);
}

TEST(higher_priority_goes_first)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .priority = 5);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind b-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_role_below_its_own_minimum_holds_the_gang_back)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "a", .members = 3, .minimum = 2, .each = "cpu: 1",
               .group = "spec: {minTaskMember: {chief: 1}}");
    when_cycle_runs(scenario);
    then_reason_is(scenario, "a", "too-few-members: has too few members in chief: 0 of 1");

    given_change(
        scenario, KIND_POD, "a-2",
        "metadata: {annotations: {volcano.sh/task-spec: chief}}, spec: {nodeSelector: {a: b}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");

    given_change(scenario, KIND_NODE, "n1", "metadata: {labels: {a: b}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n1\nbind a-1 to n1\nbind a-2 to n1\n");
    scenario_destroy(scenario);
}

TEST(room_that_is_being_freed_is_promised_and_kept_from_later_jobs)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "old", .members = 1, .each = "cpu: 3", .on = "n1",
               .pod = "metadata: {deletionTimestamp: '2026-01-01T00:00:30Z'}");
    given_gang(scenario, "big", .members = 1, .each = "cpu: 4");
    given_gang(scenario, "small", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "bind pipeline", "pipeline big-0 on n1\n");
    then_reason_is(scenario, "big", "awaiting-room: has been promised room that is not free yet");

    when_cycle_runs(scenario);
    then_decisions_are(scenario, "bind pipeline unschedulable", "");

    when_deleted(scenario, KIND_POD, "old-0");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind big-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_nominated_node_is_preferred_to_a_better_one)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "roomy", "cpu: 64");
    given_node(scenario, "tight", "cpu: 1");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1",
               .pod = "status: {nominatedNodeName: tight}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to tight\n");
    scenario_destroy(scenario);
}

TEST(without_the_enqueue_action_every_group_is_admitted)
{
    struct scenario *scenario = scenario_create("allocate", "gang, overcommit");

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "a", .members = 2, .each = "cpu: 8", .reserves = true);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue", "enqueue a\n");
    scenario_destroy(scenario);
}

TEST(a_gated_pod_waits_until_its_gate_is_removed)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1",
               .pod = "spec: {schedulingGates: [{name: wait}]}");
    when_cycle_runs(scenario);
    then_reason_is(scenario, "a", "gated: scheduling gates hold back 1 of its pods");

    given_change(scenario, KIND_POD, "a-0", "spec: {schedulingGates: []}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(the_queue_gate_is_removed_once_the_queue_has_room)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "gang | capacity");
    struct settings settings = settings_default();

    settings.queue_admission_gates = true;
    given_settings(scenario, settings);
    given_node(scenario, "n1", "cpu: 4");
    given_gang(
        scenario, "a", .members = 1, .each = "cpu: 1",
        .pod = "metadata: {annotations: {scheduling.volcano.sh/queue-allocation-gate: 'true'}},"
               "spec: {schedulingGates: [{name: scheduling.volcano.sh/queue-allocation-gate}]}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "ungate bind", "ungate a-0\n");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "ungate bind", "");

    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "ungate bind", "bind a-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(pods_without_requests_are_bound_whole_or_not_at_all)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 1, pods: 2");
    given_gang(scenario, "three", .members = 3);
    given_gang(scenario, "two", .members = 2);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind two-0 to n1\nbind two-1 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_gang_is_not_bound_on_trust_of_a_best_effort_pod_that_fits_nowhere)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "a", .members = 2, .each = "cpu: 1");
    given_change(scenario, KIND_POD, "a-1",
                 "spec: {containers: [{name: main}], nodeSelector: {a: b}}");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind b-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(binds_are_taken_back_if_others_have_meanwhile_taken_the_best_effort_pods_place)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 2, pods: 2");
    given_gang(scenario, "a", .members = 2, .each = "cpu: 1");
    given_change(scenario, KIND_POD, "a-1", "spec: {containers: [{name: main}]}");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind b-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(only_the_pods_of_this_scheduler_are_placed_but_all_take_room)
{
    struct scenario *scenario = plain_cluster();

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "foreign", .members = 2, .each = "cpu: 1", .on = "n1",
               .pod = "spec: {schedulerName: other}");
    given_gang(scenario, "ours", .members = 2, .minimum = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind ours-0 to n1\n");

    static const char *names[] = {"volcano", "other"};
    struct settings settings = settings_default();
    settings.scheduler_names = (struct text_list){names, 2, 2};
    when_writes_land(scenario);
    given_settings(scenario, settings);
    given_node(scenario, "n1", "cpu: 3");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind foreign-1 to n1\n");
    scenario_destroy(scenario);
}
