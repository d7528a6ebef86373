#include "tests/core/plugins/queue_checks.h"

#define GPU "nvidia.com/gpu: 1"
#define SHARES "gang | predicates, proportion, effective-share"

static struct scenario *two_queues(const char *tiers, const char *red, const char *blue)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", tiers);

    given_node(scenario, "n1", "cpu: 64, nvidia.com/gpu: 8");
    given_queue(scenario, "red", red);
    given_queue(scenario, "blue", blue);
    return scenario;
}

static const char *const UNUSABLE[] = {
    "spec: {unschedulable: true}",
    "spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}",
    "spec: {taints: [{key: others, effect: NoExecute}]}",
};

TEST_EACH(a_node_that_takes_no_pod_is_not_divided, COUNT_OF(UNUSABLE))
{
    struct scenario *scenario = two_queues(SHARES, "", "");

    given_node(scenario, "n2", "cpu: 64, nvidia.com/gpu: 8");
    given_change(scenario, KIND_NODE, "n2", UNUSABLE[_i]);
    given_gang(scenario, "a", .members = 8, .each = GPU, .queue = "blue");
    given_gang(scenario, "b", .members = 8, .minimum = 1, .each = GPU, .queue = "red");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 0);
    then_reason_is(scenario, "a",
                   "queue-share: needs 1 nvidia.com/gpu, but queue blue has 0 left of its fair "
                   "share of 4 (room for 4 of 8 members)");
    scenario_destroy(scenario);
}

TEST(pods_that_no_node_suits_take_no_share)
{
    struct scenario *scenario = two_queues(SHARES, "", "");

    given_gang(scenario, "lost", .members = 4, .each = GPU, .queue = "blue",
               .pod = "spec: {nodeSelector: {pool: none}}");
    given_gang(scenario, "fit", .members = 8, .each = GPU, .queue = "red");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "fit", 8);
    ARRAY_EACH (decision, &scenario->verdict.decisions)
        ck_assert_int_ne(decision->reason.code, REASON_BORROWED);
    scenario_destroy(scenario);
}

TEST_EACH(a_share_too_small_for_any_gang_is_lent_up_to_the_capability, 2)
{
    struct scenario *scenario = two_queues(SHARES, _i ? "capability: {nvidia.com/gpu: 5}" : "", "");
    int borrowed = 0;

    given_gang(scenario, "old", .members = 1, .each = GPU, .queue = "red", .on = "n1");
    given_gang(scenario, "huge", .members = 8, .each = GPU, .queue = "blue");
    given_gang(scenario, "many", .members = 7, .minimum = 1, .each = GPU, .queue = "red");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "many", _i ? 4 : 7);
    ARRAY_EACH (decision, &scenario->verdict.decisions)
        borrowed += decision->reason.code == REASON_BORROWED;
    ck_assert_int_eq(borrowed, _i ? 1 : 4);
    scenario_destroy(scenario);
}

TEST(room_is_not_lent_while_its_owner_is_saving_it_up)
{
    struct scenario *scenario = two_queues(SHARES, "", "");

    given_gang(scenario, "old", .members = 6, .each = GPU, .queue = "red",
               .on = "n1,n1,n1,n1,n1,n1");
    given_gang(scenario, "more", .members = 1, .each = GPU, .queue = "red");
    given_gang(scenario, "owner", .members = 4, .each = GPU, .queue = "blue");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    then_reason_is(scenario, "owner",
                   "share-lent: is within its queue's share, but queue red has borrowed the room");
    ARRAY_EACH (decision, &scenario->verdict.decisions)
        if (decision->reason.code == REASON_SHARE_LENT)
            ck_assert_str_eq(reason_other_job(&decision->reason), "default/old");
    scenario_destroy(scenario);
}

static const char *const KEEPERS[] = {SHARES, "gang | capacity, effective-share",
                                      "effective-share | {name: capacity, enableHierarchy: true}"};

TEST_EACH(two_borrowers_leave_a_third_queues_guarantee_free, COUNT_OF(KEEPERS))
{
    struct scenario *scenario = two_queues(KEEPERS[_i], "", "");

    given_queue(scenario, "kept", "guarantee: {resource: {nvidia.com/gpu: 3}}");
    given_gang(scenario, "a", .members = 5, .minimum = 1, .each = GPU, .queue = "red");
    given_gang(scenario, "b", .members = 5, .minimum = 1, .each = GPU, .queue = "blue");
    when_cycle_runs(scenario);
    ck_assert_int_eq(binds_of_job(scenario, "a") + binds_of_job(scenario, "b"), 5);
    when_writes_land(scenario);

    given_gang(scenario, "c", .members = 3, .each = GPU, .queue = "kept", .reserves = true);
    when_cycle_runs(scenario);
    then_job_binds(scenario, "c", 3);
    scenario_destroy(scenario);
}

TEST_EACH(a_fifo_queue_lets_no_job_pass_an_earlier_one, 2)
{
    struct scenario *scenario =
        two_queues("gang, drf", _i ? "dequeueStrategy: fifo" : "dequeueStrategy: traverse", "");

    given_gang(scenario, "a", .members = 2, .each = GPU, .queue = "red");
    given_gang(scenario, "b", .members = 8, .each = GPU, .queue = "red");
    given_gang(scenario, "c", .members = 1, .each = GPU, .queue = "red");
    given_gang(scenario, "d", .members = 1, .each = GPU, .queue = "blue");
    given_gang(scenario, "urgent", .members = 1, .each = GPU, .queue = "red", .priority = 5);
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 2);
    then_job_binds(scenario, "d", 1);
    then_job_binds(scenario, "urgent", 1);
    then_job_binds(scenario, "c", !_i);
    then_reason_is(
        scenario, "c",
        _i ? "queue-fifo: queue red starts its jobs in order, and an earlier one is waiting" : "");
    scenario_destroy(scenario);
}
