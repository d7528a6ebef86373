/* A cycle passes over jobs that simply run. They must still count, and wake when they change. */
#include "core/state/state.h"
#include "tests/support/scenario.h"

/* The jobs that a cycle which opens now has to look at. */
static void then_active_are(struct scenario *scenario, const char *expected)
{
    const char *names = "";

    roster_review(&scenario->core->model, false);
    ARRAY_EACH (job, &scenario->core->model.active)
        names = arena_printf(&scenario->arena, "%s%s%s", names, *names ? " " : "",
                             (*job)->stored->object.name);
    ck_assert_str_eq(names, expected);
}

static struct scenario *given_a_job_at_rest(const char *actions, int minimum)
{
    struct scenario *scenario = scenario_create(actions, "priority, gang | predicates, proportion");

    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "team", "capability: {cpu: 4}");
    given_gang(scenario, "old", 4, minimum, "cpu: 1", "team", .reserves = true,
               .on = "n1,n1,n1,n1");
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    then_active_are(scenario, "");
    return scenario;
}

TEST(what_a_resting_job_holds_counts_against_its_queue)
{
    struct scenario *scenario = given_a_job_at_rest("enqueue, allocate", 0);

    given_gang(scenario, "new", 1, .each = "cpu: 1", .queue = "team", .reserves = true);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue unschedulable", "unschedulable new: queue-quota\n");
    then_active_are(scenario, "new");
    scenario_destroy(scenario);
}

TEST(what_a_resting_job_holds_beyond_its_minimum_bars_no_admission)
{
    struct scenario *scenario = given_a_job_at_rest("enqueue", 2);

    given_gang(scenario, "fits", 2, .each = "cpu: 1", .queue = "team", .reserves = true);
    given_gang(scenario, "too-late", 1, .each = "cpu: 1", .queue = "team", .reserves = true);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue", "enqueue fits\n");
    scenario_destroy(scenario);
}

TEST(a_resting_job_that_moves_takes_its_share_along)
{
    struct scenario *scenario = given_a_job_at_rest("enqueue, allocate", 0);

    given_change(scenario, KIND_POD_GROUP, "old", "spec: {queue: default}");
    given_gang(scenario, "new", 1, .each = "cpu: 4", .queue = "team", .reserves = true);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind new-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_resting_job_counts_once_in_a_queue_that_is_made_again)
{
    struct scenario *scenario = given_a_job_at_rest("enqueue, allocate", 0);

    when_deleted(scenario, KIND_QUEUE, "team");
    when_cycle_runs(scenario);
    given_queue(scenario, "team", "capability: {cpu: 5}");
    given_gang(scenario, "a", 1, .each = "cpu: 1", .queue = "team", .reserves = true);
    given_gang(scenario, "b", 1, .each = "cpu: 1", .queue = "team", .reserves = true);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_resting_job_wakes_when_its_pods_end)
{
    struct scenario *scenario = given_a_job_at_rest("allocate", 0);

    for (int i = 0; i < 4; i++)
        given_change(scenario, KIND_POD, arena_printf(&scenario->arena, "old-%d", i),
                     "status: {phase: Succeeded}");
    then_active_are(scenario, "old");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "phase", "phase old Completed\n");
    when_writes_land(scenario);
    then_active_are(scenario, "");
    scenario_destroy(scenario);
}

TEST(a_resting_job_can_be_preempted)
{
    struct scenario *scenario = given_a_job_at_rest("allocate, preempt", 1);

    given_gang(scenario, "urgent", 1, .each = "cpu: 1", .queue = "team", .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict old-3 for urgent-0\n");
    scenario_destroy(scenario);
}

TEST(a_running_job_that_is_still_owed_room_does_not_rest)
{
    struct scenario *scenario = given_a_job_at_rest("enqueue", 0);

    given_queue(scenario, "team", "capability: {cpu: 6}");
    given_change(scenario, KIND_POD_GROUP, "old", "spec: {minResources: {cpu: 6}}");
    then_active_are(scenario, "old");
    given_gang(scenario, "new", 1, .each = "cpu: 1", .queue = "team", .reserves = true);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue unschedulable", "unschedulable new: queue-quota\n");
    scenario_destroy(scenario);
}
