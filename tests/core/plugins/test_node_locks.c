#include "core/base/text.h"
#include "tests/core/plugins/card_checks.h"

#define START "2026-01-01T00:00:00Z"

static struct scenario *locking(int members)
{
    struct scenario *scenario = scenario_create(
        "enqueue, allocate", "gang | predicates, " VGPU("deviceshare.NodeLockEnable: true"));

    given_vgpu_node(scenario, "n1", CARD(A));
    given_gang(scenario, "a", .members = members, .pod = CONTAINERS(SHARE(1, 100, 0)));
    return scenario;
}

static const char *lock_of(struct scenario *scenario)
{
    return scenario_annotation(scenario, KIND_NODE, "n1", "hamivgpu");
}

static bool is_sent(struct scenario *scenario, const char *pod)
{
    return binding_annotation(scenario, pod, "") != NULL;
}

static void when_plugin_unlocks(struct scenario *scenario)
{
    given_change(scenario, KIND_NODE, "n1", "metadata: {annotations: {hamivgpu: null}}");
}

/* Lands the writes, and leaves a pod that they bind as yet unstarted. */
static void when_bound(struct scenario *scenario, const char *pod)
{
    ck_assert(is_sent(scenario, pod));
    when_writes_land(scenario);
    given_change(scenario, KIND_POD, pod, "status: {phase: Pending}");
}

TEST(the_pods_of_a_gang_take_their_nodes_lock_in_turn)
{
    struct scenario *scenario = locking(2);

    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 A\na-1 n1 A\n");
    ck_assert(!is_sent(scenario, "a-0"));
    when_writes_land(scenario);
    ck_assert_str_eq(lock_of(scenario), START);

    when_cycle_runs(scenario);
    ck_assert(!is_sent(scenario, "a-1"));
    when_bound(scenario, "a-0");
    when_time_passes(scenario, 2000);
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    ck_assert_str_eq(lock_of(scenario), START);

    when_plugin_unlocks(scenario);
    when_cycle_runs(scenario);
    ck_assert(!is_sent(scenario, "a-1"));
    when_writes_land(scenario);
    ck_assert_str_eq(lock_of(scenario), "2026-01-01T00:00:02Z");
    when_cycle_runs(scenario);
    ck_assert(is_sent(scenario, "a-1"));
    scenario_destroy(scenario);
}

TEST(anothers_lock_keeps_pods_off_until_it_expires)
{
    struct scenario *scenario = locking(1);

    given_change(scenario, KIND_NODE, "n1", "metadata: {annotations: {hamivgpu: '" START "'}}");
    when_cycle_runs(scenario);
    ck_assert_ptr_nonnull(strstr(scenario_reason(scenario, "a"), "locked"));
    ck_assert_int_eq(scenario->verdict.deadline_ms, SCENARIO_START_MS + 5 * MINUTE_MS + 1);
    when_time_passes(scenario, 5 * MINUTE_MS + 1);
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    ck_assert_str_eq(lock_of(scenario), "2026-01-01T00:05:00Z");
    when_cycle_runs(scenario);
    ck_assert(is_sent(scenario, "a-0"));
    scenario_destroy(scenario);
}

TEST(a_lock_that_another_took_meanwhile_is_not_overwritten_and_the_bind_fails_in_time)
{
    struct scenario *scenario = locking(1);

    when_cycle_runs(scenario);
    given_change(scenario, KIND_NODE, "n1",
                 "metadata: {annotations: {hamivgpu: '2025-12-31T23:59:59Z'}}");
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    ck_assert_str_eq(lock_of(scenario), "2025-12-31T23:59:59Z");
    ck_assert(!is_sent(scenario, "a-0"));
    ck_assert_int_eq(core_settle_due_ms(scenario->core), SCENARIO_START_MS + MINUTE_MS);

    when_time_passes(scenario, MINUTE_MS);
    when_cycle_runs(scenario);
    ck_assert_uint_eq(core_status(scenario->core).pending_pods, 1);
    ck_assert_ptr_nonnull(strstr(scenario_reason(scenario, "a"), "locked"));
    scenario_destroy(scenario);
}

TEST_EACH(no_lock_is_left_behind_by_a_bind_that_never_happens, 2)
{
    struct scenario *scenario = locking(1);

    when_cycle_runs(scenario);
    when_writes_land(scenario);
    ck_assert_str_eq(lock_of(scenario), START);
    if (_i)
        when_restarted(scenario);
    when_deleted(scenario, KIND_POD, "a-0");
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    ck_assert_str_eq(lock_of(scenario), "");
    ck_assert_str_eq(scenario_annotation(scenario, KIND_NODE, "n1", "tephra/lock"), "");
    scenario_destroy(scenario);
}

TEST(a_pod_whose_lock_was_taken_before_a_crash_is_bound_after_it)
{
    struct scenario *scenario = locking(1);

    when_cycle_runs(scenario);
    when_writes_land(scenario);
    when_restarted(scenario);
    when_time_passes(scenario, 40 * SECOND_MS);
    for (int i = 0; i < 4 && !is_sent(scenario, "a-0"); i++) {
        when_writes_land(scenario);
        when_cycle_runs(scenario);
    }
    ck_assert(is_sent(scenario, "a-0"));
    ck_assert_str_ne(lock_of(scenario), "");
    scenario_destroy(scenario);
}
