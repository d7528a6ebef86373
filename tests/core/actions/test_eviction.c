#include "tests/support/scenario.h"

/* One node of 4 cpu, filled by four pods of a low-priority job that needs only one. */
static struct scenario *full_node(const char *actions, const char *tiers)
{
    struct scenario *scenario = scenario_create(actions, tiers);

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "low", .members = 4, .minimum = 1, .each = "cpu: 1", .on = "n1,n1,n1,n1");
    return scenario;
}

static struct scenario *preempting(void)
{
    return full_node("enqueue, allocate, preempt", "priority, gang, conformance | predicates");
}

TEST(a_preemptor_is_nominated_waits_for_its_victims_and_is_then_bound)
{
    struct scenario *scenario = preempting();

    given_gang(scenario, "high", .members = 1, .each = "cpu: 2", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline bind",
                       "evict low-3 for high-0\nevict low-2 for high-0\npipeline high-0 on n1\n");

    /* Whether or not the watch has shown the evictions yet, nobody else is evicted. */
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline bind", "");
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline bind", "");

    struct doc pod = scenario_object(scenario, KIND_POD, "high-0");
    ck_assert_str_eq(doc_text(doc_path(&pod, "status.nominatedNodeName")), "n1");
    when_deleted(scenario, KIND_POD, "low-3");
    when_deleted(scenario, KIND_POD, "low-2");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline bind", "bind high-0 to n1\n");
    scenario_destroy(scenario);
}

static const struct gang HOPELESS[] = {
    {.members = 1, .each = "cpu: 1"},                /* Of no higher priority. */
    {.members = 1, .each = "cpu: 4", .priority = 9}, /* It would break the victim's gang. */
    {.members = 4, .each = "cpu: 1", .priority = 9}, /* Only three of its four would fit. */
    {.members = 1, .each = "cpu: 1", .priority = 9, .pod = "spec: {preemptionPolicy: Never}"},
    {.members = 1, .each = "cpu: 1", .priority = 9, .pod = "spec: {nodeSelector: {a: b}}"},
};

TEST_EACH(nobody_is_evicted_or_nominated_in_vain, COUNT_OF(HOPELESS))
{
    struct scenario *scenario = preempting();

    scenario_add_gang(scenario, "high", HOPELESS[_i]);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline", "");
    scenario_destroy(scenario);
}

static const char *const PROTECTIONS[] = {
    "spec: {priorityClassName: system-node-critical}",
    "metadata: {annotations: {volcano.sh/preemptable: 'false'}}",
    "metadata: {labels: {volcano.sh/preemptable: maybe}}",
};

TEST_EACH(a_protected_pod_is_passed_over, COUNT_OF(PROTECTIONS))
{
    struct scenario *scenario = preempting();

    given_change(scenario, KIND_POD, "low-3", PROTECTIONS[_i]);
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-2 for high-0\n");
    scenario_destroy(scenario);
}

TEST(a_later_plugin_does_not_revive_victims_that_the_tier_has_ruled_out)
{
    struct scenario *scenario = scenario_create("allocate, preempt", "gang, priority, conformance");

    given_node(scenario, "n1", "cpu: 3");
    given_gang(scenario, "whole", .members = 1, .each = "cpu: 1", .on = "n1");
    given_gang(scenario, "peer", .members = 2, .minimum = 1, .each = "cpu: 1", .on = "n1,n1",
               .priority = 9);
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "");
    scenario_destroy(scenario);
}

TEST(a_tier_that_names_nobody_passes_the_question_on)
{
    struct scenario *scenario = full_node("allocate, preempt", "gang, priority | conformance");

    given_gang(scenario, "peer", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-3 for peer-0\n");
    scenario_destroy(scenario);
}

TEST(a_task_displaces_a_lesser_one_of_its_own_job)
{
    struct scenario *scenario = scenario_create("allocate, preempt", "priority");

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "a", .members = 2, .minimum = 1, .each = "cpu: 1", .on = "n1");
    given_change(scenario, KIND_POD, "a-1", "spec: {priority: 5}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict a-0 for a-1\n");
    scenario_destroy(scenario);
}

TEST(while_a_victim_still_holds_the_port_no_other_is_evicted)
{
    static const char port[] = "spec: {containers: [{name: main, ports: [{hostPort: 80}], "
                               "resources: {requests: {cpu: 1}}}]}";
    struct scenario *scenario = scenario_create("allocate, preempt", "priority, gang | predicates");

    given_node(scenario, "n1", "cpu: 4");
    given_node(scenario, "n2", "cpu: 4");
    given_gang(scenario, "low", .members = 2, .minimum = -1, .on = "n1,n2", .pod = port);
    given_gang(scenario, "high", .members = 1, .priority = 9, .pod = port);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-0 for high-0\n");
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "");
    then_reason_is(scenario, "high", "awaiting-room: has been promised room that is not free yet");
    scenario_destroy(scenario);
}

TEST(the_topology_aware_mode_spares_victims_that_it_does_not_need)
{
    struct scenario *scenario = scenario_create("allocate, preempt", "priority, gang");

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "tiny", .members = 1, .minimum = -1, .each = "cpu: 1", .on = "n1",
               .priority = 1);
    given_gang(scenario, "large", .members = 1, .minimum = -1, .each = "cpu: 3", .on = "n1",
               .priority = 2);
    given_gang(scenario, "high", .members = 1, .each = "cpu: 3", .priority = 9);
    given_conf(
        scenario, NULL,
        "{actions: 'allocate, preempt', tiers: [{plugins: [{name: priority}, {name: gang}]}],"
        " configurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: true}}]}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict large-0 for high-0\n");
    scenario_destroy(scenario);
}

TEST(reclaim_takes_from_another_queue_unless_that_forbids_it)
{
    struct scenario *scenario =
        full_node("enqueue, allocate, reclaim", "gang, proportion | predicates");

    given_queue(scenario, "default", "reclaimable: false");
    given_queue(scenario, "other", "");
    given_gang(scenario, "new", .members = 2, .each = "cpu: 1", .queue = "other");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "");

    given_queue(scenario, "default", "");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-3 for new-0\nevict low-2 for new-1\n");
    scenario_destroy(scenario);
}

TEST(the_eviction_limit_holds_back_whole_transactions_until_the_minute_is_over)
{
    struct scenario *scenario = preempting();
    struct settings settings = settings_default();

    settings.max_evictions_per_minute = 2;
    given_settings(scenario, settings);
    given_gang(scenario, "first", .members = 1, .each = "cpu: 1", .priority = 9);
    given_gang(scenario, "second", .members = 2, .each = "cpu: 1", .priority = 8);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-3 for first-0\n");
    then_reason_is(
        scenario, "second",
        "eviction-limit: needs 2 evictions, but 1 are left of the 2 allowed in a minute");

    when_writes_land(scenario);
    when_restarted(scenario);
    when_time_passes(scenario, 59 * SECOND_MS);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "");
    ck_assert_int_eq(scenario->verdict.deadline_ms, SCENARIO_START_MS + MINUTE_MS);

    when_time_passes(scenario, SECOND_MS);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-2 for second-0\nevict low-1 for second-1\n");
    scenario_destroy(scenario);
}

TEST(gangpreempt_takes_spare_pods_first_and_only_as_many_as_it_needs)
{
    struct scenario *scenario = full_node("allocate, gangpreempt", "priority, gang");

    given_gang(scenario, "high", .members = 2, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline",
                       "evict low-0 for high-0\nevict low-1 for high-0\npipeline high-0 on "
                       "n1\npipeline high-1 on n1\n");
    scenario_destroy(scenario);
}

TEST(gangpreempt_breaks_a_gang_whole_and_only_if_it_may)
{
    struct scenario *scenario = scenario_create("allocate", "priority, gang");

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "low", .members = 2, .each = "cpu: 1", .on = "n1,n1");
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 9);
    given_conf(scenario, NULL,
               "{actions: gangpreempt, tiers: [{plugins: [{name: priority}, {name: gang}]}],"
               " configurations: [{name: gangpreempt, arguments: {allowWholeBundle: false}}]}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "");

    given_conf(scenario, NULL, scenario_conf(scenario, "allocate, gangpreempt", "priority, gang"));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-0 for high-0\nevict low-1 for high-0\n");
    scenario_destroy(scenario);
}

TEST(the_gang_actions_honour_never)
{
    struct scenario *scenario = full_node("allocate, gangpreempt, gangreclaim", "priority, gang");

    given_queue(scenario, "other", "");
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 9,
               .pod = "spec: {preemptionPolicy: Never}");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 1", .queue = "other",
               .pod = "spec: {preemptionPolicy: Never}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "");
    scenario_destroy(scenario);
}

TEST(gangreclaim_evicts_only_for_the_minimum_of_an_elastic_job)
{
    struct scenario *scenario = full_node("allocate, gangreclaim", "gang | capacity");

    given_queue(scenario, "default", "deserved: {cpu: 1}");
    given_queue(scenario, "other", "deserved: {cpu: 3}");
    given_gang(scenario, "new", .members = 6, .minimum = 1, .each = "cpu: 1", .queue = "other");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-0 for new-0\n");
    scenario_destroy(scenario);
}

TEST(a_job_starts_although_reclaim_runs_before_allocate)
{
    struct scenario *scenario = full_node("enqueue, reclaim, allocate", "gang, proportion");

    given_queue(scenario, "other", "");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 1", .queue = "other");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind", "evict low-3 for new-0\n");
    when_writes_land(scenario);
    when_deleted(scenario, KIND_POD, "low-3");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind", "bind new-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_node_is_asked_again_once_the_first_tier_has_no_victim_left)
{
    struct scenario *scenario = scenario_create("allocate, preempt", "gang | priority");

    given_node(scenario, "n1", "cpu: 2");
    given_node(scenario, "n2", "cpu: 2");
    given_gang(scenario, "low", .members = 4, .minimum = 3, .each = "cpu: 1", .on = "n1,n1,n2,n2");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 2", .priority = 9);
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .priority = 9);
    given_gang(scenario, "c", .members = 1, .each = "cpu: 2", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "pipeline", "pipeline b-0 on n1\npipeline c-0 on n2\n");
    scenario_destroy(scenario);
}

TEST(a_promise_that_allocate_makes_again_is_recorded_once)
{
    struct scenario *scenario = full_node("enqueue, preempt, allocate", "priority, gang");

    given_change(scenario, KIND_POD, "low-3",
                 "metadata: {deletionTimestamp: '2026-01-01T00:00:30Z'}");
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline", "pipeline high-0 on n1\n");
    scenario_destroy(scenario);
}

TEST(a_gang_is_not_bound_while_its_best_effort_member_waits_for_a_victim)
{
    struct scenario *scenario =
        scenario_create("allocate, backfill, preempt", "priority, gang | predicates");

    given_node(scenario, "n1", "cpu: 2, pods: 2");
    given_node(scenario, "n2", "cpu: 1");
    given_gang(scenario, "idle", .members = 1, .minimum = -1, .each = "cpu: 0", .on = "n1");
    given_gang(scenario, "rival", .members = 1, .each = "cpu: 2", .priority = 5);
    given_gang(scenario, "job", .members = 2, .each = "cpu: 1", .priority = 9,
               .pod = "spec: {nodeSelector: {kubernetes.io/hostname: n2}}");
    given_change(scenario, KIND_POD, "job-1",
                 "spec: {containers: [{name: main}], nodeSelector: {kubernetes.io/hostname: n1}}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "bind evict", "bind rival-0 to n1\nevict idle-0 for job-1\n");
    when_writes_land(scenario);
    when_deleted(scenario, KIND_POD, "idle-0");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "bind evict", "bind job-0 to n2\nbind job-1 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_gang_action_evicts_nobody_else_while_its_victims_terminate)
{
    struct scenario *scenario = scenario_create("enqueue, gangpreempt, allocate", "priority, gang");

    given_node(scenario, "n1", "cpu: 1");
    given_node(scenario, "n2", "cpu: 1");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .on = "n1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .on = "n2");
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline", "evict b-0 for high-0\npipeline high-0 on n2\n");
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline", "");
    when_deleted(scenario, KIND_POD, "b-0");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind", "bind high-0 to n2\n");
    scenario_destroy(scenario);
}
