/* Policies per queue, and the life of a conf's actions. */
#include "conf/yaml.h"
#include "core/base/text.h"
#include "tests/core/plugins/queue_checks.h"

#define SPREADING "gang | predicates, nodeorder"
#define PACKING "gang | predicates, binpack"

static void given_policy(struct scenario *scenario, const char *name, const char *actions,
                         const char *tiers)
{
    given_conf(scenario, name, scenario_conf(scenario, actions, tiers));
}

/* The queue `team` follows the policy `own`. */
static struct scenario *with_policy(const char *actions, const char *tiers, const char *own_actions,
                                    const char *own_tiers)
{
    struct scenario *scenario = scenario_create(actions, tiers);

    given_policy(scenario, "own", own_actions, own_tiers);
    given_queue(scenario, "team", "schedulerPolicy: own");
    return scenario;
}

/* Spreading prefers `empty`, and packing `half`. */
static struct scenario *spread_or_packed(void)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", SPREADING);

    given_policy(scenario, "pack", "enqueue, allocate", PACKING);
    given_node(scenario, "empty", "cpu: 16, memory: 16Gi");
    given_node(scenario, "half", "cpu: 16, memory: 16Gi");
    given_gang(scenario, "old", .members = 1, .each = "cpu: 8, memory: 8Gi", .on = "half");
    return scenario;
}

static void when_one_pod_arrives(struct scenario *scenario, const char *name, const char *queue)
{
    given_gang(scenario, name, .members = 1, .each = "cpu: 1, memory: 1Gi", .queue = queue);
    when_cycle_runs(scenario);
}

static const char *policy_of_first(const struct scenario *scenario, enum decision_type type)
{
    ARRAY_EACH (decision, &scenario->verdict.decisions)
        if (decision->type == type)
            return decision->policy;
    return "no such decision";
}

/* Choosing a policy. */

static const char *const CHOICES[] = {
    "spec: {schedulerPolicy: pack}",
    "spec: {SchedulerPolicy: pack}",
    "metadata: {annotations: {volcano.sh/scheduler-policy: pack}}",
    "spec: {schedulerPolicy: pack}, metadata: {annotations: {volcano.sh/scheduler-policy: other}}",
};

TEST_EACH(a_queue_picks_its_policy_by_field_or_else_annotation, COUNT_OF(CHOICES))
{
    struct scenario *scenario = spread_or_packed();

    given_queue(scenario, "team", "");
    given_change(scenario, KIND_QUEUE, "team", CHOICES[_i]);
    when_one_pod_arrives(scenario, "ours", "team");
    then_binds_are(scenario, "bind ours-0 to half\n");
    ck_assert_str_eq(policy_of_first(scenario, DECISION_BIND), "pack");
    when_one_pod_arrives(scenario, "theirs", "default");
    then_binds_are(scenario, "bind theirs-0 to empty\n");
    ck_assert_str_eq(policy_of_first(scenario, DECISION_BIND), "");
    scenario_destroy(scenario);
}

TEST(the_policy_is_chosen_afresh_in_each_cycle)
{
    struct scenario *scenario = spread_or_packed();

    given_queue(scenario, "team", "schedulerPolicy: pack");
    when_one_pod_arrives(scenario, "first", "team");
    then_binds_are(scenario, "bind first-0 to half\n");
    given_queue(scenario, "team", "");
    when_one_pod_arrives(scenario, "second", "team");
    then_binds_are(scenario, "bind second-0 to empty\n");
    scenario_destroy(scenario);
}

TEST(a_child_queue_does_not_inherit_a_policy)
{
    struct scenario *scenario = spread_or_packed();

    given_queue(scenario, "team", "schedulerPolicy: pack");
    given_queue(scenario, "child", "parent: team");
    when_one_pod_arrives(scenario, "ours", "child");
    then_binds_are(scenario, "bind ours-0 to empty\n");
    scenario_destroy(scenario);
}

static int count_events(struct scenario *scenario, const char *reason)
{
    int count = 0;

    when_reports_are_taken(scenario);
    ARRAY_EACH (write, &scenario->writes)
        count += (*write)->type == WRITE_EVENT && text_equal((*write)->notice.reason, reason);
    return count;
}

TEST(an_unknown_policy_means_the_global_conf_with_one_warning_and_a_gauge)
{
    struct scenario *scenario = spread_or_packed();

    given_queue_gauges(scenario);
    given_queue(scenario, "team", "schedulerPolicy: late");
    when_one_pod_arrives(scenario, "first", "team");
    then_binds_are(scenario, "bind first-0 to empty\n");
    then_gauge_is(scenario, "queue_policy_unknown", "team", 1);
    then_gauge_is(scenario, "queue_policy_unknown", "default", 0);
    ck_assert_int_eq(count_events(scenario, "UnknownSchedulerPolicy"), 1);
    when_cycle_runs(scenario);
    ck_assert_int_eq(count_events(scenario, "UnknownSchedulerPolicy"), 1);

    given_policy(scenario, "late", "enqueue, allocate", PACKING);
    when_one_pod_arrives(scenario, "second", "team");
    then_binds_are(scenario, "bind second-0 to half\n");
    then_gauge_is(scenario, "queue_policy_unknown", "team", 0);
    scenario_destroy(scenario);
}

/* Who answers. */

TEST(a_policy_orders_its_own_jobs_and_no_others)
{
    struct scenario *scenario = with_policy("allocate", "gang", "allocate", "priority, gang");

    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .priority = 9);
    given_gang(scenario, "c", .members = 1, .each = "cpu: 1", .queue = "team");
    given_gang(scenario, "d", .members = 1, .each = "cpu: 1", .queue = "team", .priority = 9);
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "a-0 b-0 d-0 c-0");
    scenario_destroy(scenario);
}

TEST(only_a_policy_without_gang_starts_part_of_a_job)
{
    struct scenario *scenario = with_policy("allocate", "gang", "allocate", "predicates");

    given_node(scenario, "n1", "cpu: 1");
    given_gang(scenario, "whole", .members = 2, .each = "cpu: 1");
    given_gang(scenario, "part", .members = 2, .each = "cpu: 1", .queue = "team");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "part-0");
    scenario_destroy(scenario);
}

TEST(a_policy_sees_what_was_placed_under_another_in_the_same_cycle)
{
    struct scenario *scenario = with_policy("allocate", "gang", "allocate", SPREADING);

    given_node(scenario, "n1", "cpu: 8, memory: 8Gi");
    given_node(scenario, "n2", "cpu: 8, memory: 8Gi");
    given_gang(scenario, "theirs", .members = 1, .each = "cpu: 4, memory: 4Gi");
    when_one_pod_arrives(scenario, "ours", "team");
    then_binds_are(scenario, "bind theirs-0 to n1\nbind ours-0 to n2\n");
    scenario_destroy(scenario);
}

TEST_EACH(queues_are_ordered_by_the_global_conf_alone, 2)
{
    struct scenario *scenario =
        with_policy("allocate", _i ? "proportion" : "gang", "allocate", _i ? "gang" : "proportion");

    given_queue(scenario, "team", "schedulerPolicy: own, priority: 9");
    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "theirs", .members = 1, .each = "cpu: 1");
    given_gang(scenario, "ours", .members = 1, .each = "cpu: 1", .queue = "team");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, _i ? "ours-0 theirs-0" : "theirs-0 ours-0");
    scenario_destroy(scenario);
}

/* Quota. In each of these, first the global conf has the quota plugin, then only the policy. */

static struct scenario *with_quota(int in_policy, const char *actions, const char *plugins)
{
    struct scenario *scenario =
        with_policy(actions, in_policy ? "gang" : plugins, actions, in_policy ? plugins : "gang");

    given_queue(scenario, "team", "schedulerPolicy: own, capability: {cpu: 4}");
    given_node(scenario, "n1", "cpu: 16");
    return scenario;
}

TEST_EACH(both_confs_vote_on_an_admission_and_are_told_of_it, 2)
{
    struct scenario *scenario = with_quota(_i, "enqueue", "proportion");

    given_gang(scenario, "a", .members = 1, .each = "cpu: 3", .queue = "team", .reserves = true);
    given_gang(scenario, "b", .members = 1, .each = "cpu: 3", .queue = "team", .reserves = true);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue unschedulable",
                       "enqueue a\nunschedulable a: not-tried\nunschedulable b: queue-quota\n");
    scenario_destroy(scenario);
}

TEST_EACH(both_confs_must_find_a_pod_allocatable, 2)
{
    struct scenario *scenario = with_quota(_i, "allocate", "proportion");

    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 3", .queue = "team");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "a-0");
    scenario_destroy(scenario);
}

TEST_EACH(either_conf_can_find_a_queue_overused, 2)
{
    struct scenario *scenario =
        with_quota(_i, "allocate", "{name: proportion, enabledAllocatable: false}");

    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 4", .queue = "team");
    given_queue(scenario, "team", "schedulerPolicy: own, capability: {cpu: 4, pods: 1}");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "a-0");
    scenario_destroy(scenario);
}

TEST_EACH(a_policy_reclaims_only_what_the_global_conf_says_it_deserves, 2)
{
    struct scenario *scenario = with_policy(
        "reclaim", "gang | {name: capacity, enabledAllocatable: false}", "reclaim", "gang");

    given_queue(scenario, "team",
                _i ? "schedulerPolicy: own, deserved: {cpu: 4}"
                   : "schedulerPolicy: own, deserved: {cpu: 1}");
    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "old", .members = 2, .minimum = 1, .each = "cpu: 2", .on = "n1,n1");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 2", .queue = "team",
               .group = "status: {phase: Inqueue}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, _i ? "old-1" : "");
    scenario_destroy(scenario);
}

TEST(a_dequeue_under_a_policy_frees_the_global_reservation_at_once)
{
    struct scenario *scenario =
        with_policy("enqueue, allocate", "gang, proportion", "allocate",
                    "gang, {name: inqueuetimeout, arguments: {inqueue-timeout: 1m}}");

    given_queue(scenario, "team", "schedulerPolicy: own, capability: {cpu: 4}");
    given_node(scenario, "n1", "cpu: 2");
    given_node(scenario, "n2", "cpu: 2");
    given_gang(scenario, "big", .members = 1, .each = "cpu: 3", .queue = "team", .reserves = true);
    given_gang(scenario, "small", .members = 1, .each = "cpu: 2", .queue = "team",
               .reserves = true);
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "big");
    when_writes_land(scenario);
    when_time_passes(scenario, MINUTE_MS + SECOND_MS);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "dequeue enqueue", "dequeue big\nenqueue small\n");
    scenario_destroy(scenario);
}

/* Victims and actions. */

static const struct {
    const char *claimants;
    const char *victims;
    const char *evicted;
} PROTECTIONS[] = {
    {"{name: gang, enableReclaimable: false}, conformance", "conformance", "old-1"},
    {"{name: gang, enableReclaimable: false}, conformance", "gang", ""},
    {"gang", "conformance", ""},
};

TEST_EACH(a_victim_needs_the_consent_of_both_policies, COUNT_OF(PROTECTIONS))
{
    struct scenario *scenario =
        with_policy("allocate", "gang", "reclaim", PROTECTIONS[_i].claimants);

    /* Nothing lists reclaim for the victims' queue, which loses pods all the same. */
    given_policy(scenario, "lending", "allocate", PROTECTIONS[_i].victims);
    given_queue(scenario, "lender", "schedulerPolicy: lending");
    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "old", .members = 2, .each = "cpu: 2", .on = "n1,n1", .queue = "lender");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 2", .queue = "team",
               .group = "status: {phase: Inqueue}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, PROTECTIONS[_i].evicted);
    scenario_destroy(scenario);
}

TEST_EACH(an_action_serves_only_the_queues_whose_policy_lists_it, 2)
{
    struct scenario *scenario = with_policy(_i ? "allocate" : "allocate, backfill", "gang",
                                            _i ? "allocate, backfill" : "allocate", "gang");

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "theirs", .members = 1, .each = "");
    given_gang(scenario, "ours", .members = 1, .each = "", .queue = "team");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, _i ? "ours-0" : "theirs-0");
    scenario_destroy(scenario);
}

TEST(a_global_enqueue_serves_a_policy_that_lacks_it)
{
    struct scenario *scenario = with_policy("enqueue, allocate", "proportion", "allocate", "gang");

    given_queue(scenario, "team", "schedulerPolicy: own, capability: {cpu: 1}");
    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "ours", .members = 1, .each = "cpu: 2", .queue = "team", .reserves = true);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue unschedulable", "unschedulable ours: queue-quota\n");
    scenario_destroy(scenario);
}

static void note_action(void *names, enum stage stage, const char *name, bool begins)
{
    if (stage == STAGE_ACTION && begins)
        buffer_printf(names, "%s ", name);
}

TEST(global_actions_run_in_their_order_and_then_the_rest_but_enqueue_first)
{
    struct scenario *scenario = with_policy(
        "backfill, allocate", "gang", "reclaim, allocate, enqueue, preempt, backfill", "gang");
    struct buffer names = {0};

    scenario->observer = &(struct observer){&names, .stage = note_action};
    when_cycle_runs(scenario);
    ck_assert_str_eq(buffer_text(&names), "enqueue backfill allocate reclaim preempt ");
    buffer_deinit(&names);
    scenario_destroy(scenario);
}

/* A seeded story of arrivals that contend for three nodes. Returns all that was decided. */
static const char *contended_story(struct scenario *scenario, unsigned seed, const char *spec)
{
    static const char *const queues[] = {"default", "a", "b"};
    const char *story = "";

    given_queue(scenario, "a", spec);
    given_queue(scenario, "b", seed % 2 ? spec : "");
    for (int i = 0; i < 3; i++)
        given_node(scenario, arena_printf(&scenario->arena, "n%d", i), "cpu: 6, memory: 8Gi");
    for (int i = 0; i < 14; i++) {
        int members = 1 + rand_r(&seed) % 4;
        int minimum = 1 + rand_r(&seed) % members;
        int priority = rand_r(&seed) % 3;
        const char *queue = queues[rand_r(&seed) % 3];

        given_gang(scenario, arena_printf(&scenario->arena, "job%d", i), .members = members,
                   .minimum = minimum, .each = "cpu: 2, memory: 1Gi", .queue = queue,
                   .priority = priority, .reserves = i % 2);
        when_cycle_runs(scenario);
        story = arena_printf(
            &scenario->arena, "%s%s", story,
            scenario_decisions(scenario, "enqueue bind evict pipeline unschedulable phase"));
        when_writes_land(scenario);
        when_time_passes(scenario, SECOND_MS);
    }
    return story;
}

TEST_EACH(a_policy_equal_to_the_global_conf_changes_no_decision, 6)
{
    const char *actions = "enqueue, allocate, preempt, reclaim, backfill";
    const char *tiers =
        "priority, gang, conformance | overcommit, drf, predicates, proportion, nodeorder";
    struct scenario *without = scenario_create(actions, tiers);
    struct scenario *with = scenario_create(actions, tiers);
    const char *expected = contended_story(without, (unsigned)_i + 1, "");

    given_policy(with, "same", actions, tiers);
    ck_assert_ptr_nonnull(strstr(expected, "evict"));
    ck_assert(
        text_equal(contended_story(with, (unsigned)_i + 1, "schedulerPolicy: same"), expected));
    scenario_destroy(without);
    scenario_destroy(with);
}

/* The life of actions. */

#define then_actions_were(scenario, initialised, released)                         \
    do {                                                                           \
        ck_assert_int_eq(core_status((scenario)->core).action_inits, initialised); \
        ck_assert_int_eq(core_status((scenario)->core).action_deinits, released);  \
    } while (0)

TEST(an_action_is_initialised_once_for_each_policy_and_never_in_a_cycle)
{
    struct scenario *scenario = scenario_create("allocate, preempt, allocate", "gang");

    then_actions_were(scenario, 2, 0);
    given_policy(scenario, "own", "enqueue, allocate, preempt", "gang");
    then_actions_were(scenario, 2 + 5, 2);
    when_cycle_runs(scenario);
    when_restarted(scenario);
    when_cycle_runs(scenario);
    then_actions_were(scenario, 2 + 5, 2);
    scenario_destroy(scenario);
}

TEST(a_thousand_reloads_leave_only_the_last_set_initialised)
{
    struct scenario *scenario = scenario_create("allocate, preempt", "gang");

    for (int i = 0; i < 1000; i++)
        given_policy(scenario, NULL, i % 2 ? "allocate, preempt" : "preempt, allocate", "gang");
    then_actions_were(scenario, 2002, 2000);
    scenario_destroy(scenario);
}

static struct conf_file conf_file(struct scenario *scenario, const char *name, const char *yaml)
{
    struct conf_file file = {name, .text = yaml};
    struct error error;

    CHECK_OK(yaml_parse(&scenario->arena, name, (struct bytes){yaml, strlen(yaml)}, &file.document,
                        &error),
             error);
    return file;
}

/* A record that claims to be accepted can come from a release that knows more actions. */
TEST_EACH(one_invalid_policy_leaves_the_whole_old_set_in_force, 2)
{
    struct scenario *scenario = spread_or_packed();
    struct core_status before = core_status(scenario->core);
    struct conf_file files[] = {
        conf_file(scenario, "", scenario_conf(scenario, "enqueue, allocate", PACKING)),
        conf_file(scenario, "pack", "actions: juggle")};

    scenario_apply(scenario, (struct record){RECORD_CONFIG,
                                             .config = {{files, 2, 2}, _i ? "pack:1: no" : ""}});
    then_actions_were(scenario, before.action_inits, before.action_deinits);
    when_one_pod_arrives(scenario, "new", "default");
    then_binds_are(scenario, "bind new-0 to empty\n");
    scenario_destroy(scenario);
}

TEST(a_reload_starts_a_cycle_in_which_it_applies)
{
    struct scenario *scenario = scenario_create("enqueue", "gang");

    given_node(scenario, "n1", "cpu: 4, memory: 4Gi");
    when_one_pod_arrives(scenario, "new", "default");
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    ck_assert_int_eq(core_cycle_due_ms(scenario->core), TIME_NEVER);
    given_policy(scenario, NULL, "enqueue, allocate", "gang");
    ck_assert_int_eq(core_cycle_due_ms(scenario->core), 0);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind new-0 to n1\n");
    scenario_destroy(scenario);
}
