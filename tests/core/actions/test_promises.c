/* What an eviction promises, and the rules that keep work going. */
#include "core/base/text.h"
#include "tests/support/scenario.h"

#define PLANS "evict pipeline bind"
#define UNGUARDED "priority, {name: gang, enablePreemptable: false, enableReclaimable: false}"

/* guest-0 has been evicted from n1 for owner-0. The guests' queue is always served first. */
static struct scenario *reclaimed(const char *guest_pod)
{
    struct scenario *scenario = scenario_create("enqueue, allocate, reclaim, backfill",
                                                UNGUARDED " | predicates, capacity");

    given_node(scenario, "n1", "cpu: 4, pods: 1");
    given_queue(scenario, "guests", "priority: 9, deserved: {cpu: 1}");
    given_queue(scenario, "owners", "deserved: {cpu: 4}");
    given_gang(scenario, "guest", .members = 1, .each = "cpu: 4", .queue = "guests", .on = "n1",
               .pod = guest_pod);
    given_gang(scenario, "owner", .members = 1, .each = "cpu: 4", .queue = "owners");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "evict guest-0 for owner-0\npipeline owner-0 on n1\n");
    return scenario;
}

static const char *nomination_of(struct scenario *scenario, const char *name)
{
    struct doc pod = scenario_object(scenario, KIND_POD, name);

    return doc_text(doc_path(&pod, "status.nominatedNodeName"));
}

TEST(no_victim_is_deleted_before_the_nomination_has_landed)
{
    struct scenario *scenario = reclaimed(NULL);

    ARRAY_EACH (write, &scenario->writes)
        ck_assert_int_ne((*write)->type, WRITE_EVICT);
    when_writes_land(scenario);

    struct doc victim = scenario_object(scenario, KIND_POD, "guest-0");
    ck_assert_ptr_nonnull(doc_path(&victim, "metadata.deletionTimestamp"));
    scenario_destroy(scenario);
}

TEST_EACH(the_room_is_held_against_other_queues_and_backfill, 3)
{
    struct scenario *scenario = reclaimed(NULL);

    when_writes_land(scenario);
    when_deleted(scenario, KIND_POD, "guest-0");
    given_gang(scenario, "rival", .members = 1, .each = "cpu: 4", .queue = "guests", .priority = 9);
    given_gang(scenario, "tiny", .members = 1, .queue = "guests");
    if (_i == 1)
        when_restarted(scenario);
    if (_i == 2)
        when_failed_over(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "bind owner-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_claimant_takes_a_node_that_becomes_idle)
{
    struct scenario *scenario = reclaimed(NULL);

    when_writes_land(scenario);
    given_node(scenario, "n2", "cpu: 4");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "bind owner-0 to n2\n");
    scenario_destroy(scenario);
}

TEST(a_nomination_is_cleared_when_its_room_is_lost)
{
    struct scenario *scenario = reclaimed(NULL);

    when_writes_land(scenario);
    ck_assert_str_eq(nomination_of(scenario, "owner-0"), "n1");
    given_change(scenario, KIND_NODE, "n1", "spec: {unschedulable: true}");
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    ck_assert_str_eq(nomination_of(scenario, "owner-0"), "");
    scenario_destroy(scenario);
}

TEST(a_claimant_that_a_crash_cut_in_half_is_completed_before_other_claimants_move)
{
    struct scenario *scenario = scenario_create("allocate, preempt", UNGUARDED " | predicates");

    given_node(scenario, "n1", "cpu: 4");
    given_node(scenario, "n2", "cpu: 4");
    given_node(scenario, "n3", "cpu: 4");
    given_gang(scenario, "low", .members = 3, .minimum = 1, .each = "cpu: 4", .on = "n1,n2,n3");
    given_gang(scenario, "pair", .members = 2, .each = "cpu: 4", .priority = 9);
    given_gang(scenario, "lone", .members = 1, .each = "cpu: 4", .priority = 5);
    when_cycle_runs(scenario);
    when_writes_land(scenario);

    /* pair-0 was bound by a decision that also sent pair-1 to the new node n4. */
    when_deleted(scenario, KIND_POD, "low-0");
    given_node(scenario, "n4", "cpu: 4");
    when_cycle_runs(scenario);
    when_failed_over(scenario);
    given_change(
        scenario, KIND_POD, "pair-0",
        "metadata: {annotations: {tephra/decision: '2.0,pods=2,spare=0,newest=1767225600'}},"
        " spec: {nodeName: n1}, status: {phase: Running}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind pair-1 to n4\n");
    scenario_destroy(scenario);
}

static const struct {
    const char *pod;
    int64_t overdue_ms;
} STUCK[] = {
    {"", 30 * SECOND_MS + 2 * MINUTE_MS},
    {"spec: {terminationGracePeriodSeconds: 3600}", 62 * MINUTE_MS},
    {"spec: {terminationGracePeriodSeconds: 99999999}", 10 * MINUTE_MS},
};

TEST_EACH(a_promise_whose_victim_never_goes_expires_on_record, COUNT_OF(STUCK))
{
    struct scenario *scenario = reclaimed(STUCK[_i].pod);

    when_writes_land(scenario);
    given_node(scenario, "n2", "cpu: 4");
    given_node(scenario, "n3", "cpu: 4");
    given_gang(scenario, "slow", .members = 1, .each = "cpu: 4", .queue = "guests", .on = "n2",
               .pod = STUCK[2].pod);
    given_gang(scenario, "quick", .members = 1, .each = "cpu: 4", .queue = "guests", .on = "n3");
    when_time_passes(scenario, STUCK[_i].overdue_ms - 1);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "");
    ck_assert_int_eq(scenario->verdict.deadline_ms, scenario->now_ms + 1);

    when_time_passes(scenario, 1);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS " unschedulable", "unschedulable owner: promise-expired\n");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "evict quick-0 for owner-0\npipeline owner-0 on n3\n");
    scenario_destroy(scenario);
}

TEST(a_clock_that_is_ahead_of_the_api_servers_makes_no_victim_overdue)
{
    struct scenario *scenario = reclaimed("");

    when_writes_land(scenario);
    given_change(scenario, KIND_POD, "guest-0",
                 "metadata: {deletionTimestamp: '2025-12-01T00:00:00Z'}");
    when_time_passes(scenario, MINUTE_MS);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "unschedulable unpipeline", "");
    scenario_destroy(scenario);
}

TEST(a_claimant_with_nowhere_else_to_go_is_still_first_when_an_overdue_victim_goes)
{
    struct scenario *scenario = reclaimed(STUCK[2].pod);

    when_writes_land(scenario);
    when_time_passes(scenario, HOUR_MS);
    for (int cycle = 0; cycle < 2; cycle++) {
        when_cycle_runs(scenario);
        when_writes_land(scenario);
    }
    when_deleted(scenario, KIND_POD, "guest-0");
    given_gang(scenario, "rival", .members = 1, .each = "cpu: 4", .queue = "guests");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "bind owner-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(nobody_is_evicted_for_a_pod_that_needs_its_victim_beside_it)
{
    struct scenario *scenario = scenario_create("allocate, preempt", UNGUARDED " | predicates");

    /* The first member is placed beside `low`, which is then evicted for the second. */
    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "low", .members = 1, .each = "cpu: 2", .on = "n1");
    given_gang(scenario, "high", .members = 2, .each = "cpu: 2", .priority = 9);
    given_change(
        scenario, KIND_POD, "high-0",
        "spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{"
        "topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {job: low}}}]}}}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "");
    scenario_destroy(scenario);
}

/* Each queue deserves the whole of one resource and little of the other. */
TEST(two_queues_do_not_take_from_each_other_until_an_operator_turns_the_tables)
{
    struct scenario *scenario =
        scenario_create("allocate, reclaim", UNGUARDED " | predicates, capacity");
    const char *each = "cpu: 4, nvidia.com/gpu: 4";

    given_node(scenario, "n1", each);
    given_queue(scenario, "cpus", "deserved: {cpu: 4, nvidia.com/gpu: 1}");
    given_queue(scenario, "gpus", "deserved: {cpu: 1, nvidia.com/gpu: 4}");
    given_gang(scenario, "first", .members = 1, .each = each, .queue = "cpus", .on = "n1");
    given_gang(scenario, "second", .members = 1, .each = each, .queue = "gpus");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict first-0 for second-0\n");
    when_writes_land(scenario);
    when_deleted(scenario, KIND_POD, "first-0");
    given_gang(scenario, "first", .members = 1, .each = each, .queue = "cpus");
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, PLANS, "");

    given_queue(scenario, "cpus", "deserved: {cpu: 4, nvidia.com/gpu: 4}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict second-0 for first-0\n");
    scenario_destroy(scenario);
}

TEST(a_budget_is_spent_once_until_its_status_shows_it)
{
    struct scenario *scenario =
        scenario_create("allocate, preempt", "priority, gang, pdb | predicates");

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "web", .members = 4, .minimum = 1, .each = "cpu: 1", .on = "n1,n1,n1,n1");
    given(scenario, "{kind: PodDisruptionBudget, metadata: {name: web}, spec: {selector: "
                    "{matchLabels: {job: web}}},"
                    " status: {disruptionsAllowed: 2, currentHealthy: 4}}");
    given_gang(scenario, "three", .members = 3, .each = "cpu: 1", .priority = 9);
    given_gang(scenario, "one", .members = 1, .each = "cpu: 1", .priority = 8);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict web-3 for one-0\n");
    when_writes_land(scenario);

    given_gang(scenario, "two", .members = 2, .each = "cpu: 1", .priority = 7);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "");

    /* Once the status shows it, it does not count a second time. */
    given_change(scenario, KIND_DISRUPTION_BUDGET, "web",
                 "status: {disruptionsAllowed: 1, currentHealthy: 3}");
    given_gang(scenario, "another", .members = 1, .each = "cpu: 1", .priority = 6);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict web-2 for another-0\n");
    scenario_destroy(scenario);
}

TEST(a_pod_that_its_role_needs_is_kept_while_its_job_has_spare_pods)
{
    struct scenario *scenario = scenario_create("allocate, preempt", "priority, gang | predicates");

    given_node(scenario, "n1", "cpu: 3");
    given_gang(scenario, "low", .members = 3, .minimum = 2, .each = "cpu: 1", .on = "n1,n1,n1",
               .group = "spec: {minTaskMember: {master: 1, worker: 1}}",
               .pod = "metadata: {annotations: {volcano.sh/task-spec: worker}}");
    given_change(scenario, KIND_POD, "low-2",
                 "metadata: {annotations: {volcano.sh/task-spec: master}}");
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict low-1 for high-0\n");
    scenario_destroy(scenario);
}

TEST(reclaim_takes_an_idle_node_and_evicts_only_for_the_rest)
{
    struct scenario *scenario =
        scenario_create("allocate, reclaim", UNGUARDED " | predicates, capacity");

    given_node(scenario, "n1", "cpu: 4");
    given_node(scenario, "n2", "cpu: 4");
    given_node(scenario, "n3", "cpu: 4");
    given_queue(scenario, "owners", "deserved: {cpu: 12}");
    given_gang(scenario, "guest", .members = 2, .minimum = 1, .each = "cpu: 4", .on = "n1,n2");
    given_gang(scenario, "owner", .members = 2, .each = "cpu: 4", .queue = "owners");
    when_cycle_runs(scenario);
    then_decisions_are(
        scenario, PLANS,
        "evict guest-0 for owner-1\npipeline owner-0 on n3\npipeline owner-1 on n1\n");
    scenario_destroy(scenario);
}

static void give_cpus(struct scenario *scenario, const char *job, const char *cpus)
{
    struct text_list each = text_split(&scenario->arena, cpus, ',');

    for (uint32_t i = 0; i < each.count; i++)
        given_change(
            scenario, KIND_POD, arena_printf(&scenario->arena, "%s-%u", job, i),
            arena_printf(&scenario->arena,
                         "spec: {containers: [{name: main, resources: {requests: {cpu: %s}}}]}",
                         each.items[i]));
}

static int count_binds(struct scenario *scenario)
{
    int binds = 0;

    ARRAY_EACH (decision, &scenario->verdict.decisions)
        binds += decision->type == DECISION_BIND;
    return binds;
}

/* On two nodes of 7 cpu. Largest first does not do for the second, and the last cannot fit. */
static const struct {
    const char *cpus;
    int members;
    int minimum;
    int bound;
} MIXED[] = {
    {"2,3,4,5", 4, 4, 4}, {"2,3,2,2,2,3", 6, 6, 6}, {"7,6,3,3,3", 5, 3, 3}, {"4,4,4,2", 4, 4, 0}};

TEST_EACH(a_gang_of_unlike_pods_is_placed_if_it_fits, COUNT_OF(MIXED))
{
    struct scenario *scenario = scenario_create("allocate", "gang | predicates, nodeorder");

    given_node(scenario, "n1", "cpu: 7, memory: 1Gi");
    given_node(scenario, "n2", "cpu: 7, memory: 1Gi");
    given_gang(scenario, "mix", .members = MIXED[_i].members, .minimum = MIXED[_i].minimum);
    give_cpus(scenario, "mix", MIXED[_i].cpus);
    when_cycle_runs(scenario);
    ck_assert_int_eq(count_binds(scenario), MIXED[_i].bound);
    scenario_destroy(scenario);
}

TEST(a_gang_that_keeps_together_finds_the_one_zone_that_holds_it)
{
    struct scenario *scenario = scenario_create("allocate", "gang | predicates");

    for (int i = 0; i < 22; i++) {
        const char *name = arena_printf(&scenario->arena, "n%02d", i);

        given_node(scenario, name, "cpu: 4");
        given_change(
            scenario, KIND_NODE, name,
            arena_printf(&scenario->arena, "metadata: {labels: {zone: z%d}}", MINIMUM(i, 20)));
    }
    given_gang(scenario, "train", .members = 2, .each = "cpu: 4",
               .pod =
                   "spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                   " [{topologyKey: zone, labelSelector: {matchLabels: {job: train}}}]}}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind train-0 to n20\nbind train-1 to n21\n");
    scenario_destroy(scenario);
}

TEST(when_shares_keep_the_gpus_idle_the_oldest_job_within_its_capability_goes_ahead)
{
    struct scenario *scenario =
        scenario_create("enqueue, allocate", "gang | predicates, proportion");
    const char *const queues[] = {"capped", "red", "blue"};

    given_node(scenario, "n1", "cpu: 64, nvidia.com/gpu: 8");
    given_gang(scenario, "service", .members = 1, .each = "cpu: 1", .on = "n1");
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        given_queue(scenario, queues[i], i ? "" : "capability: {nvidia.com/gpu: 5}");
        given_gang(scenario, queues[i], .members = 1, .each = "cpu: 1, nvidia.com/gpu: 6",
                   .queue = queues[i]);
        when_time_passes(scenario, SECOND_MS);
    }
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    when_time_passes(scenario, scenario->verdict.deadline_ms - scenario->now_ms);
    ck_assert_int_le(scenario->now_ms - SCENARIO_START_MS, MINUTE_MS);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind red-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(others_follow_into_idle_room_until_the_jobs_that_went_ahead_have_ended)
{
    struct scenario *scenario = scenario_create("allocate", "gang | predicates, proportion");
    const char *const queues[] = {"a", "b", "c", "d"};

    given_node(scenario, "n1", "cpu: 8");
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        given_queue(scenario, queues[i], "");
        given_gang(scenario, queues[i], .members = 1, .each = "cpu: 3", .queue = queues[i]);
        when_time_passes(scenario, SECOND_MS);
    }
    when_cycle_runs(scenario);
    when_time_passes(scenario, MINUTE_MS);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n1\nbind b-0 to n1\n");
    when_writes_land(scenario);
    given_change(scenario, KIND_POD, "a-0", "status: {phase: Succeeded}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind c-0 to n1\n");
    when_writes_land(scenario);

    given_change(scenario, KIND_POD, "b-0", "status: {phase: Succeeded}");
    given_change(scenario, KIND_POD, "c-0", "status: {phase: Succeeded}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind d-0 to n1\n");
    when_writes_land(scenario);
    given_gang(scenario, "late", .members = 1, .each = "cpu: 5", .queue = "a");
    given_gang(scenario, "later", .members = 1, .each = "cpu: 5", .queue = "b");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    scenario_destroy(scenario);
}

TEST(a_group_is_completed_only_when_no_pod_waits_and_then_stays_so)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "gang | predicates");

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "serial", .members = 2, .minimum = 1, .each = "cpu: 2", .on = "n1");
    given_change(scenario, KIND_POD, "serial-0", "status: {phase: Succeeded}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "phase", "");
    when_deleted(scenario, KIND_POD, "serial-1");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "phase", "phase serial Completed\n");
    when_deleted(scenario, KIND_POD, "serial-0");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "phase enqueue", "");
    scenario_destroy(scenario);
}

TEST(the_reason_names_what_refuses_the_nodes_that_the_pod_is_meant_for)
{
    struct scenario *scenario = scenario_create("allocate", "gang | predicates");

    given_node(scenario, "a", "cpu: 8");
    given_node(scenario, "b", "cpu: 8");
    given_node(scenario, "c", "cpu: 8");
    given_change(scenario, KIND_NODE, "a", "spec: {unschedulable: true}");
    given_change(
        scenario, KIND_NODE, "c",
        "metadata: {labels: {pool: gpu}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}");
    given_gang(scenario, "prep", .members = 1, .each = "cpu: 1",
               .pod = "spec: {nodeSelector: {pool: gpu}}");
    when_cycle_runs(scenario);
    then_reason_is(
        scenario, "prep",
        "filter: no node with room passes filter taints: node(s) had untolerated taint(s)");
    scenario_destroy(scenario);
}
