#include "tests/support/scenario.h"

/* A gang of three has just been given the whole node. No write has landed. */
static struct scenario *binds_in_flight(void)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "priority, gang | proportion");

    given_node(scenario, "n1", "cpu: 3");
    given_gang(scenario, "a", .members = 3, .each = "cpu: 1", .reserves = true);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue bind",
                       "enqueue a\nbind a-0 to n1\nbind a-1 to n1\nbind a-2 to n1\n");
    return scenario;
}

static const char *settled(struct scenario *scenario)
{
    struct record record;
    const char *text = "";

    if (!core_settle(scenario->core, scenario->now_ms, false, &scenario->arena, &record))
        return text;
    ARRAY_EACH (closure, &record.outcome.closures)
        text = arena_printf(&scenario->arena, "%s%d+%d %s\n", text, (int)closure->first.index,
                            (int)closure->count, OUTCOME_NAMES[closure->outcome]);
    scenario_apply(scenario, record);
    return text;
}

static void refuse(struct scenario *scenario, int64_t index)
{
    struct closure closure = {{1, index}, 1, OUTCOME_FAILED, "denied"};

    scenario_apply(scenario, (struct record){RECORD_OUTCOME, .outcome = {{&closure, 1, 1}}});
}

TEST(a_bind_holds_its_room_until_the_watch_shows_it_and_is_closed_once)
{
    struct scenario *scenario = binds_in_flight();

    given_gang(scenario, "rival", .members = 1, .each = "cpu: 1", .priority = 9);
    given_change(scenario, KIND_POD, "a-0", "metadata: {labels: {late: echo}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    ck_assert_str_eq(settled(scenario), "");

    for (uint32_t i = 0; i < 4; i++)
        when_write_lands(scenario, scenario->writes.items[i]);
    ck_assert_str_eq(settled(scenario), "0+4 applied\n");
    ck_assert_str_eq(settled(scenario), "");
    scenario_destroy(scenario);
}

TEST(a_namesake_does_not_inherit_an_intent)
{
    struct scenario *scenario = binds_in_flight();

    given_change(scenario, KIND_POD, "a-1", "metadata: {uid: another}");
    given_change(scenario, KIND_POD, "a-2", "spec: {nodeName: elsewhere}");
    ck_assert_str_eq(settled(scenario), "2+1 abandoned\n3+1 failed\n");
    ck_assert_uint_eq(core_status(scenario->core).pending_pods, 1);
    scenario_destroy(scenario);
}

TEST(a_refused_bind_is_tried_again_a_period_later)
{
    struct scenario *scenario = binds_in_flight();

    when_cycle_runs(scenario);
    ck_assert_int_eq(core_cycle_due_ms(scenario->core), TIME_NEVER);
    refuse(scenario, 3);
    ck_assert_int_eq(core_cycle_due_ms(scenario->core), SCENARIO_START_MS + SECOND_MS);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-2 to n1\n");
    scenario_destroy(scenario);
}

TEST(binds_of_an_earlier_term_keep_their_room_for_the_late_write_window)
{
    struct scenario *scenario = binds_in_flight();

    when_restarted(scenario);
    ck_assert_str_eq(settled(scenario), "0+1 abandoned\n");
    given_gang(scenario, "rival", .members = 1, .each = "cpu: 3", .priority = 9);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    ARRAY_EACH (write, &scenario->writes)
        ck_assert_int_ne((*write)->type, WRITE_BIND);
    ck_assert_int_eq(core_settle_due_ms(scenario->core), SCENARIO_START_MS + 5 * SECOND_MS);

    when_time_passes(scenario, 5 * SECOND_MS);
    ck_assert_str_eq(settled(scenario), "1+3 abandoned\n");
    scenario_destroy(scenario);
}

static void when_lease_is_won(struct scenario *scenario, const char *holder,
                              const char *predecessor)
{
    scenario_apply(scenario,
                   (struct record){RECORD_LEADER, .leader = {true, holder, .elected = true,
                                                             .predecessor = predecessor}});
}

/* Also from a checkpoint. */
static void then_binds_expire(struct scenario *scenario, bool at_once)
{
    const struct record synced = {.type = RECORD_SYNCED, .time_ms = scenario->now_ms};
    struct core *cold = scenario_reload(scenario);
    struct record record;
    struct error error;

    CHECK_OK(core_apply(cold, &synced, &error), error);
    scenario_apply(scenario, synced);
    ck_assert_str_eq(settled(scenario), at_once ? "0+4 abandoned\n" : "0+1 abandoned\n");
    ck_assert(core_settle(cold, scenario->now_ms, false, &scenario->arena, &record));
    ck_assert_int_eq(record.outcome.closures.items[0].count, at_once ? 4 : 1);
    core_destroy(cold);
}

TEST_EACH(binds_expire_at_once_only_if_another_replica_has_led_since, 3)
{
    static const char *const predecessors[] = {"other", "second", ""};
    struct scenario *scenario = binds_in_flight();

    when_lease_is_won(scenario, "second", "");
    when_lease_is_won(scenario, "third", predecessors[_i]);
    then_binds_expire(scenario, _i == 0);
    scenario_destroy(scenario);
}

TEST(a_term_that_decides_nothing_does_not_forget_that_another_has_led)
{
    struct scenario *scenario = binds_in_flight();

    when_lease_is_won(scenario, "second", "other");
    when_lease_is_won(scenario, "third", "second");
    then_binds_expire(scenario, true);

    when_cycle_runs(scenario);
    when_lease_is_won(scenario, "fourth", "third");
    then_binds_expire(scenario, false);
    scenario_destroy(scenario);
}

TEST(a_gang_cut_by_a_crash_is_completed_at_once_on_the_same_nodes)
{
    struct scenario *scenario = binds_in_flight();

    when_write_lands(scenario, scenario->writes.items[1]);
    when_restarted(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue bind", "enqueue a\nbind a-1 to n1\nbind a-2 to n1\n");
    ck_assert_str_eq(scenario->verdict.decisions.items[1].action, "repair");
    scenario_destroy(scenario);
}

TEST(a_refused_bind_keeps_its_room_while_its_gangs_other_binds_are_on_their_way)
{
    struct scenario *scenario = binds_in_flight();

    refuse(scenario, 1);
    given_gang(scenario, "rival", .members = 1, .each = "cpu: 1", .priority = 9,
               .pod = "status: {nominatedNodeName: n1}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_pod_bound_on_the_strength_of_binds_that_never_land_shows_its_gang_as_cut)
{
    struct scenario *scenario = scenario_create("allocate", "priority, gang");

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "a", .members = 3, .minimum = 2, .each = "cpu: 1");
    when_cycle_runs(scenario);
    given_node(scenario, "n1", "cpu: 3");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-2 to n1\n");
    when_write_lands(scenario, scenario->writes.items[scenario->writes.count - 1]);
    when_failed_over(scenario);
    given_gang(scenario, "rival", .members = 2, .each = "cpu: 1", .priority = 9);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n1\nbind a-1 to n1\n");
    scenario_destroy(scenario);
}

/* All that is left of the decision is one pod's annotation, as for a replica with no journal. */
static struct scenario *half_bound(void)
{
    struct scenario *scenario = binds_in_flight();

    when_write_lands(scenario, scenario->writes.items[1]);
    refuse(scenario, 0);
    refuse(scenario, 2);
    refuse(scenario, 3);
    when_restarted(scenario);
    return scenario;
}

TEST(a_cut_gang_goes_before_rivals_and_past_its_queues_quota)
{
    struct scenario *scenario = half_bound();

    given_queue(scenario, "default", "capability: {cpu: 1}");
    given_queue(scenario, "other", "priority: 9");
    given_gang(scenario, "rival", .members = 1, .each = "cpu: 1", .queue = "other", .priority = 9);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-1 to n1\nbind a-2 to n1\n");
    scenario_destroy(scenario);
}

TEST_EACH(a_cut_gang_goes_before_every_promise_even_its_own, 2)
{
    struct scenario *scenario = half_bound();

    given_gang(scenario, "rival", .members = 1, .each = "cpu: 1", .priority = 9,
               .pod = "status: {nominatedNodeName: n1}");
    for (int i = 0; i < 2 * _i; i++)
        given_change(scenario, KIND_POD, i ? "a-1" : "a-2", "status: {nominatedNodeName: n1}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-1 to n1\nbind a-2 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_cut_gang_whose_room_is_gone_is_reported)
{
    struct scenario *scenario = half_bound();

    given_node(scenario, "n1", "cpu: 2");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    then_reason_is(scenario, "a",
                   "partly-bound: only 1 of the 3 members that it needs are bound: a pod needs 1 "
                   "cpu, but the nodes "
                   "that suit it have 0 free in all");
    scenario_destroy(scenario);
}

TEST(a_replaced_pod_of_a_whole_gang_gets_no_way_past_quota)
{
    struct scenario *scenario = binds_in_flight();

    when_writes_land(scenario);
    when_time_passes(scenario, MINUTE_MS);
    given_change(
        scenario, KIND_POD, "a-2",
        "metadata: {uid: another, creationTimestamp: null, annotations: {tephra/decision: null}},"
        "spec: {nodeName: null}, status: {phase: Pending}");
    given_queue(scenario, "default", "capability: {cpu: 2}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    scenario_destroy(scenario);
}

TEST(a_shadow_records_each_proposal_once_and_writes_nothing)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "gang");
    struct settings settings = settings_default();

    settings.dry_run = true;
    given_settings(scenario, settings);
    given_node(scenario, "n2", "cpu: 1");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue bind", "enqueue a\nbind a-0 to n2\n");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue bind", "");
    ck_assert_int_eq(core_cycle_due_ms(scenario->core), TIME_NEVER);

    given_node(scenario, "n1", "cpu: 1");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue bind", "bind a-0 to n1\n");
    when_reports_are_taken(scenario);
    ck_assert_uint_eq(scenario->writes.count, 0);
    scenario_destroy(scenario);
}
