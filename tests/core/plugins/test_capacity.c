#include "tests/core/plugins/queue_checks.h"

#define FLAT "priority, capacity"
#define TREE_WITH(arguments) \
    "priority, {name: capacity, enableHierarchy: true, arguments: {" arguments "}}"
#define TREE TREE_WITH("")
#define GATE "scheduling.volcano.sh/queue-allocation-gate"

TEST(a_queue_borrows_up_to_its_capability)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", FLAT);

    given_queue_gauges(scenario);
    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "team", "deserved: {cpu: 2}, capability: {cpu: 5}");
    given_gang(scenario, "a", .members = 8, .minimum = 1, .each = "cpu: 1", .queue = "team");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "a", 5);
    then_reason_is(scenario, "a",
                   "queue-quota: needs 1 cpu, but queue team has 0 left of its quota of 5");
    then_gauge_is(scenario, "queue_share", "team", 2.5);
    then_gauge_is(scenario, "queue_overused", "team", 1);
    then_gauge_is(scenario, "queue_overused", "default", 0);
    then_gauge_is(scenario, "queue_capacity_milli_cpu", "team", 5000);
    then_gauge_is(scenario, "queue_real_capacity_milli_cpu", "default", 8000);
    scenario_destroy(scenario);
}

TEST(a_queue_that_deserves_nothing_waits_until_the_others_have_their_due)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", FLAT);

    given_node(scenario, "n1", "cpu: 4");
    given_queue(scenario, "team", "deserved: {cpu: 2}");
    given_gang(scenario, "a", .members = 4, .minimum = 1, .each = "cpu: 1");
    given_gang(scenario, "b", .members = 4, .minimum = 1, .each = "cpu: 1", .queue = "team");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "b-0 b-1 b-2 a-0");
    scenario_destroy(scenario);
}

TEST(reclaim_takes_back_only_what_was_borrowed)
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", FLAT);

    given_node(scenario, "n1", "cpu: 4");
    given_queue(scenario, "borrower", "deserved: {cpu: 3}");
    given_queue(scenario, "lender", "deserved: {cpu: 3}");
    given_gang(scenario, "a", .members = 4, .minimum = 1, .each = "cpu: 1", .queue = "borrower",
               .on = "n1,n1,n1,n1");
    given_gang(scenario, "b", .members = 3, .minimum = 1, .each = "cpu: 1", .queue = "lender");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-3");

    given_queue(scenario, "borrower", "deserved: {cpu: 1}");
    given_queue(scenario, "lender", "deserved: {cpu: 2}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-2");
    scenario_destroy(scenario);
}

TEST(reclaim_leaves_a_guarantee_whole)
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", FLAT);

    given_node(scenario, "n1", "cpu: 4");
    given_queue(scenario, "borrower", "guarantee: {resource: {cpu: 3}}");
    given_queue(scenario, "lender", "deserved: {cpu: 1}");
    given_gang(scenario, "a", .members = 2, .minimum = 1, .each = "cpu: 2", .queue = "borrower",
               .on = "n1,n1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .queue = "lender");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");

    given_queue(scenario, "borrower", "guarantee: {resource: {cpu: 2}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-1");
    scenario_destroy(scenario);
}

TEST(a_scalar_deserved_as_zero_is_borrowed_but_one_left_out_is_not)
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", FLAT);

    given_node(scenario, "n1", "cpu: 4, nvidia.com/gpu: 1");
    given_queue(scenario, "borrower", "deserved: {cpu: 2}");
    given_queue(scenario, "lender", "deserved: {nvidia.com/gpu: 1}");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1, nvidia.com/gpu: 1",
               .queue = "borrower", .on = "n1");
    given_gang(scenario, "b", .members = 1, .each = "nvidia.com/gpu: 1", .queue = "lender");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");

    given_queue(scenario, "borrower", "deserved: {cpu: 2, nvidia.com/gpu: 0}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-0");
    scenario_destroy(scenario);
}

TEST(an_ancestors_capability_binds_placement_and_admission)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TREE);

    given_queue_gauges(scenario);
    given_node(scenario, "n1", "cpu: 16");
    given_queue(scenario, "team", "capability: {cpu: 4}, deserved: {cpu: 3}");
    given_queue(scenario, "left", "parent: team");
    given_queue(scenario, "right", "parent: team");
    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 1", .queue = "left",
               .on = "n1,n1,n1", .group = "spec: {minResources: {cpu: 3}}");
    given_gang(scenario, "b", .members = 2, .minimum = 1, .each = "cpu: 1", .queue = "right");
    given_gang(scenario, "c", .minimum = 1, .queue = "right",
               .group = "spec: {minResources: {cpu: 2}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "b-0");
    then_reason_is(scenario, "b",
                   "queue-quota: needs 1 cpu, but queue team has 0 left of its quota of 4");
    then_reason_is(scenario, "c",
                   "queue-quota: needs 2 cpu, but queue team has 1 left of its quota of 4");
    /* The share was 1 when the cycle opened. */
    then_gauge_is(scenario, "queue_overused", "team", 1);
    scenario_destroy(scenario);
}

TEST(a_siblings_guarantee_lowers_the_ceiling)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TREE);

    given_node(scenario, "n1", "cpu: 16");
    given_queue(scenario, "team", "capability: {cpu: 4}");
    given_queue(scenario, "left", "parent: team, guarantee: {resource: {cpu: 3}}");
    given_queue(scenario, "right", "parent: team");
    given_gang(scenario, "a", .members = 2, .minimum = 1, .each = "cpu: 1", .queue = "right");
    when_cycle_runs(scenario);
    then_reason_is(scenario, "a",
                   "queue-quota: needs 1 cpu, but queue right has 0 left of its quota of 1 (what "
                   "its parent has, less its siblings' guarantees)");
    scenario_destroy(scenario);
}

TEST(the_root_is_unlimited_unless_it_has_a_capability)
{
    struct scenario *scenario = scenario_create("enqueue", TREE);

    given_node(scenario, "n1", "cpu: 4, nvidia.com/gpu: 0");
    given_gang(scenario, "a", .minimum = 1,
               .group = "spec: {minResources: {cpu: 100, nvidia.com/gpu: 8}}");
    given_gang(scenario, "b", .minimum = 1,
               .group = "spec: {minResources: {example.com/unheard-of: 1}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "a");

    given_queue(scenario, "root", "capability: {cpu: 200}");
    given_gang(scenario, "c", .minimum = 1, .group = "spec: {minResources: {nvidia.com/gpu: 1}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "");
    scenario_destroy(scenario);
}

TEST(leaves_are_ranked_by_the_branches_at_which_they_part)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TREE);

    given_node(scenario, "n1", "cpu: 16");
    given_queue(scenario, "east", "deserved: {cpu: 4}");
    given_queue(scenario, "east-busy", "parent: east, deserved: {cpu: 2}");
    given_queue(scenario, "east-idle", "parent: east, deserved: {cpu: 2}");
    given_queue(scenario, "west", "deserved: {cpu: 4}");
    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 1", .queue = "east-busy",
               .on = "n1,n1,n1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .queue = "east-idle");
    given_gang(scenario, "c", .members = 3, .minimum = 1, .each = "cpu: 1", .queue = "west",
               .on = "n1,n1");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "c-2 b-0");
    scenario_destroy(scenario);
}

TEST(a_bad_queue_harms_only_its_own_jobs)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TREE);

    given_node(scenario, "n1", "cpu: 16");
    given_queue(scenario, "stray", "parent: gone");
    given_queue(scenario, "below", "parent: stray");
    given_queue(scenario, "hen", "parent: egg");
    given_queue(scenario, "egg", "parent: hen");
    given_queue(scenario, "own", "parent: own");
    given_queue(scenario, "team", "");
    given_queue(scenario, "leaf", "parent: team");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .queue = "below");
    given_gang(scenario, "b", .members = 2, .minimum = 1, .each = "cpu: 1", .queue = "hen",
               .on = "n1");
    given_gang(scenario, "c", .minimum = 1, .queue = "own",
               .group = "spec: {minResources: {cpu: 1}}");
    given_gang(scenario, "d", .members = 1, .each = "cpu: 1", .queue = "team");
    given_gang(scenario, "e", .members = 1, .each = "cpu: 1", .queue = "leaf");
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "e-0");
    then_reason_is(scenario, "a",
                   "queue-malformed: queue below cannot be used: queue gone, the parent of stray, "
                   "does not exist");
    then_reason_is(scenario, "b",
                   "queue-malformed: queue hen cannot be used: its parents form a loop");
    then_reason_is(scenario, "c",
                   "queue-malformed: queue own cannot be used: its parents form a loop");
    then_reason_is(scenario, "d",
                   "queue-malformed: queue team cannot be used: it has child queues, and only a "
                   "leaf may have jobs");
    scenario_destroy(scenario);
}

TEST(the_nearest_relative_gives_way_first)
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", TREE);

    given_node(scenario, "n1", "cpu: 6");
    given_queue(scenario, "team", "deserved: {cpu: 4}");
    given_queue(scenario, "lender", "parent: team, deserved: {cpu: 2}");
    given_queue(scenario, "sibling", "parent: team, deserved: {cpu: 1}");
    given_queue(scenario, "stranger", "deserved: {cpu: 1}");
    given_gang(scenario, "a", .members = 2, .minimum = 1, .each = "cpu: 1", .queue = "sibling",
               .on = "n1,n1");
    given_gang(scenario, "b", .members = 4, .minimum = 1, .each = "cpu: 1", .queue = "stranger",
               .on = "n1,n1,n1,n1");
    given_gang(scenario, "c", .members = 1, .each = "cpu: 1", .queue = "lender");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-1");
    scenario_destroy(scenario);
}

static const char *const LEVELS[] = {TREE_WITH("ancestorReclaimLevel: -1"), TREE,
                                     TREE_WITH("ancestorReclaimLevel: 1"),
                                     TREE_WITH("ancestorReclaimLevel: 9")};

TEST_EACH(with_ancestor_levels_a_parent_within_its_due_protects_its_child, COUNT_OF(LEVELS))
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", LEVELS[_i]);

    given_node(scenario, "n1", "cpu: 4");
    given_queue(scenario, "team", "deserved: {cpu: 4}");
    given_queue(scenario, "child", "parent: team, deserved: {cpu: 1}");
    given_queue(scenario, "lender", "deserved: {cpu: 1}");
    given_gang(scenario, "a", .members = 4, .minimum = 1, .each = "cpu: 1", .queue = "child",
               .on = "n1,n1,n1,n1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .queue = "lender");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, _i < 2 ? "a-3" : "");
    scenario_destroy(scenario);
}

TEST_EACH(with_ancestor_levels_a_child_reclaims_on_its_parents_due, COUNT_OF(LEVELS))
{
    struct scenario *scenario = scenario_create("enqueue, reclaim", LEVELS[_i]);

    given_node(scenario, "n1", "cpu: 4");
    given_queue(scenario, "team", "deserved: {cpu: 2}");
    given_queue(scenario, "child", "parent: team");
    given_queue(scenario, "sibling", "parent: team");
    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 1", .on = "n1,n1,n1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .queue = "sibling", .on = "n1");
    given_gang(scenario, "c", .members = 1, .each = "cpu: 1", .queue = "child");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, _i < 2 ? "" : "a-2");
    scenario_destroy(scenario);
}

TEST_EACH(a_pod_past_the_queue_gate_keeps_its_quota_while_it_fits_nowhere, 2)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", FLAT);
    struct settings settings = settings_default();

    settings.queue_admission_gates = _i;
    given_settings(scenario, settings);
    given_node(scenario, "n1", "cpu: 4");
    given_node(scenario, "n2", "cpu: 4");
    given_queue(scenario, "default", "capability: {cpu: 6}");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 5",
               .pod = "metadata: {annotations: {" GATE ": \"true\"}}");
    given_gang(scenario, "b", .members = 3, .minimum = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_job_binds(scenario, "b", _i ? 1 : 3);
    scenario_destroy(scenario);
}

TEST(the_queue_gate_lets_through_only_what_the_quota_covers)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", FLAT);
    struct settings settings = settings_default();

    settings.queue_admission_gates = true;
    given_settings(scenario, settings);
    given_node(scenario, "n1", "cpu: 8");
    given_queue(scenario, "default", "capability: {cpu: 2}");
    given_gang(scenario, "a", .members = 3, .minimum = 1, .each = "cpu: 1",
               .pod = "metadata: {annotations: {" GATE
                      ": \"true\"}}, spec: {schedulingGates: [{name: " GATE "}]}");
    when_cycle_runs(scenario);
    then_names_are(scenario, UNGATE, "a-0 a-1");

    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "a-0 a-1");
    then_names_are(scenario, UNGATE, "");
    scenario_destroy(scenario);
}
