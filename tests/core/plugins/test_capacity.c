#include "tests/core/plugins/snapshot.h"

#define FLAT "{name: priority}, {name: capacity}"
#define TREE_WITH(arguments) \
    "{name: priority}, {name: capacity, enableHierarchy: true, arguments: {" arguments "}}"
#define TREE TREE_WITH("")
#define GATE "scheduling.volcano.sh/queue-allocation-gate"

TEST(a_queue_borrows_up_to_its_capability)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = FLAT, .node = "cpu: 8");

    snapshot_queue(cluster, "team", "deserved: {cpu: 2}, capability: {cpu: 5}");
    SNAPSHOT_JOB(cluster, "a", "team", .pending = 8);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 5);
    CHECK_REASON(cluster, "a",
                 "queue-quota: needs 1 cpu, but queue team has 0 left of its quota of 5");
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_share", "team"), 2.5);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_overused", "team"), 1);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_overused", "default"), 0);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_capacity_milli_cpu", "team"), 5000);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_real_capacity_milli_cpu", "default"), 8000);
    snapshot_destroy(cluster);
}

TEST(a_queue_that_deserves_nothing_waits_until_the_others_have_their_due)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = FLAT, .node = "cpu: 4");

    snapshot_queue(cluster, "team", "deserved: {cpu: 2}");
    SNAPSHOT_JOB(cluster, "a", .pending = 4);
    SNAPSHOT_JOB(cluster, "b", "team", .pending = 4);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "b-0 b-1 b-2 a-0");
    snapshot_destroy(cluster);
}

TEST(reclaim_takes_back_only_what_was_borrowed)
{
    struct snapshot *cluster = SNAPSHOT(.actions = "reclaim", .plugins = FLAT, .node = "cpu: 4");

    snapshot_queue(cluster, "borrower", "deserved: {cpu: 3}");
    snapshot_queue(cluster, "lender", "deserved: {cpu: 3}");
    SNAPSHOT_JOB(cluster, "a", "borrower", .running = 4);
    SNAPSHOT_JOB(cluster, "b", "lender", .pending = 3);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-3");

    snapshot_queue(cluster, "borrower", "deserved: {cpu: 1}");
    snapshot_queue(cluster, "lender", "deserved: {cpu: 2}");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-3 a-2");
    snapshot_destroy(cluster);
}

TEST(reclaim_leaves_a_guarantee_whole)
{
    struct snapshot *cluster = SNAPSHOT(.actions = "reclaim", .plugins = FLAT, .node = "cpu: 4");

    snapshot_queue(cluster, "borrower", "guarantee: {resource: {cpu: 3}}");
    snapshot_queue(cluster, "lender", "deserved: {cpu: 1}");
    SNAPSHOT_JOB(cluster, "a", "borrower", "cpu: 2", .running = 2);
    SNAPSHOT_JOB(cluster, "b", "lender", .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "");

    snapshot_queue(cluster, "borrower", "guarantee: {resource: {cpu: 2}}");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-1");
    snapshot_destroy(cluster);
}

TEST(a_scalar_deserved_as_zero_is_borrowed_but_one_left_out_is_not)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "reclaim", .plugins = FLAT, .node = "cpu: 4, nvidia.com/gpu: 1");

    snapshot_queue(cluster, "borrower", "deserved: {cpu: 2}");
    snapshot_queue(cluster, "lender", "deserved: {nvidia.com/gpu: 1}");
    SNAPSHOT_JOB(cluster, "a", "borrower", "cpu: 1, nvidia.com/gpu: 1", .running = 1);
    SNAPSHOT_JOB(cluster, "b", "lender", "nvidia.com/gpu: 1", .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "");

    snapshot_queue(cluster, "borrower", "deserved: {cpu: 2, nvidia.com/gpu: 0}");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-0");
    snapshot_destroy(cluster);
}

TEST(an_ancestors_capability_binds_placement_and_admission)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TREE, .node = "cpu: 16");

    snapshot_queue(cluster, "team", "capability: {cpu: 4}, deserved: {cpu: 3}");
    snapshot_queue(cluster, "left", "parent: team");
    snapshot_queue(cluster, "right", "parent: team");
    SNAPSHOT_JOB(cluster, "a", "left", .running = 3, .needs = "cpu: 3");
    SNAPSHOT_JOB(cluster, "b", "right", .pending = 2);
    SNAPSHOT_JOB(cluster, "c", "right", .needs = "cpu: 2", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "b-0");
    CHECK_REASON(cluster, "b",
                 "queue-quota: needs 1 cpu, but queue team has 0 left of its quota of 4");
    CHECK_REASON(cluster, "c",
                 "queue-quota: needs 2 cpu, but queue team has 1 left of its quota of 4");
    /* The share was 1 when the cycle opened. */
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_overused", "team"), 1);
    snapshot_destroy(cluster);
}

TEST(a_siblings_guarantee_lowers_the_ceiling)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TREE, .node = "cpu: 16");

    snapshot_queue(cluster, "team", "capability: {cpu: 4}");
    snapshot_queue(cluster, "left", "parent: team, guarantee: {resource: {cpu: 3}}");
    snapshot_queue(cluster, "right", "parent: team");
    SNAPSHOT_JOB(cluster, "a", "right", .pending = 2);
    snapshot_decide(cluster, 0);
    CHECK_REASON(cluster, "a",
                 "queue-quota: needs 1 cpu, but queue right has 0 left of its quota of 1 (what its "
                 "parent has, less its siblings' guarantees)");
    snapshot_destroy(cluster);
}

TEST(the_root_is_unlimited_unless_it_has_a_capability)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "enqueue", .plugins = TREE, .node = "cpu: 4, nvidia.com/gpu: 0");

    SNAPSHOT_JOB(cluster, "a", .needs = "cpu: 100, nvidia.com/gpu: 8", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "b", .needs = "example.com/unheard-of: 1", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, ENQUEUE, "a");

    snapshot_queue(cluster, "root", "capability: {cpu: 100}");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, ENQUEUE, "");
    snapshot_destroy(cluster);
}

TEST(leaves_are_ranked_by_the_branches_at_which_they_part)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TREE, .node = "cpu: 16");

    snapshot_queue(cluster, "east", "deserved: {cpu: 4}");
    snapshot_queue(cluster, "east-busy", "parent: east, deserved: {cpu: 2}");
    snapshot_queue(cluster, "east-idle", "parent: east, deserved: {cpu: 2}");
    snapshot_queue(cluster, "west", "deserved: {cpu: 4}");
    SNAPSHOT_JOB(cluster, "a", "east-busy", .running = 3);
    SNAPSHOT_JOB(cluster, "b", "east-idle", .pending = 1);
    SNAPSHOT_JOB(cluster, "c", "west", .running = 2, .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "c-2 b-0");
    snapshot_destroy(cluster);
}

TEST(a_bad_queue_harms_only_its_own_jobs)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TREE, .node = "cpu: 16");

    snapshot_queue(cluster, "stray", "parent: gone");
    snapshot_queue(cluster, "below", "parent: stray");
    snapshot_queue(cluster, "hen", "parent: egg");
    snapshot_queue(cluster, "egg", "parent: hen");
    snapshot_queue(cluster, "own", "parent: own");
    snapshot_queue(cluster, "team", "");
    snapshot_queue(cluster, "leaf", "parent: team");
    SNAPSHOT_JOB(cluster, "a", "below", .pending = 1);
    SNAPSHOT_JOB(cluster, "b", "hen", .running = 1, .pending = 1);
    SNAPSHOT_JOB(cluster, "c", "own", .needs = "cpu: 1", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "d", "team", .pending = 1);
    SNAPSHOT_JOB(cluster, "e", "leaf", .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "e-0");
    CHECK_REASON(cluster, "a",
                 "queue-malformed: queue below cannot be used: queue gone, the parent of stray, "
                 "does not exist");
    CHECK_REASON(cluster, "b",
                 "queue-malformed: queue hen cannot be used: its parents form a loop");
    CHECK_REASON(cluster, "c",
                 "queue-malformed: queue own cannot be used: its parents form a loop");
    CHECK_REASON(cluster, "d",
                 "queue-malformed: queue team cannot be used: it has child queues, and only a leaf "
                 "may have jobs");
    snapshot_destroy(cluster);
}

TEST(the_nearest_relative_gives_way_first)
{
    struct snapshot *cluster = SNAPSHOT(.actions = "reclaim", .plugins = TREE, .node = "cpu: 6");

    snapshot_queue(cluster, "team", "deserved: {cpu: 4}");
    snapshot_queue(cluster, "lender", "parent: team, deserved: {cpu: 2}");
    snapshot_queue(cluster, "sibling", "parent: team, deserved: {cpu: 1}");
    snapshot_queue(cluster, "stranger", "deserved: {cpu: 1}");
    SNAPSHOT_JOB(cluster, "a", "sibling", .running = 2);
    SNAPSHOT_JOB(cluster, "b", "stranger", .running = 4);
    SNAPSHOT_JOB(cluster, "c", "lender", .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-1");
    snapshot_destroy(cluster);
}

static const char *const LEVELS[] = {TREE_WITH("ancestorReclaimLevel: -1"), TREE,
                                     TREE_WITH("ancestorReclaimLevel: 1"),
                                     TREE_WITH("ancestorReclaimLevel: 9")};

TEST_EACH(with_ancestor_levels_a_parent_within_its_due_protects_its_child, COUNT_OF(LEVELS))
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "reclaim", .plugins = LEVELS[_i], .node = "cpu: 4");

    snapshot_queue(cluster, "team", "deserved: {cpu: 4}");
    snapshot_queue(cluster, "child", "parent: team, deserved: {cpu: 1}");
    snapshot_queue(cluster, "lender", "deserved: {cpu: 1}");
    SNAPSHOT_JOB(cluster, "a", "child", .running = 4);
    SNAPSHOT_JOB(cluster, "b", "lender", .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, _i < 2 ? "a-3" : "");
    snapshot_destroy(cluster);
}

TEST_EACH(with_ancestor_levels_a_child_reclaims_on_its_parents_due, COUNT_OF(LEVELS))
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "reclaim", .plugins = LEVELS[_i], .node = "cpu: 4");

    snapshot_queue(cluster, "team", "deserved: {cpu: 2}");
    snapshot_queue(cluster, "child", "parent: team");
    snapshot_queue(cluster, "sibling", "parent: team");
    SNAPSHOT_JOB(cluster, "a", .running = 3);
    SNAPSHOT_JOB(cluster, "b", "sibling", .running = 1);
    SNAPSHOT_JOB(cluster, "c", "child", .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, _i < 2 ? "" : "a-2");
    snapshot_destroy(cluster);
}

TEST_EACH(a_pod_past_the_queue_gate_keeps_its_quota_while_it_fits_nowhere, 2)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = FLAT, .node = "cpu: 4", .admission_gates = _i);

    snapshot_put(cluster, KIND_NODE, "other", "", "status: {allocatable: {cpu: 4, pods: 100}}");
    snapshot_queue(cluster, "default", "capability: {cpu: 6}");
    SNAPSHOT_JOB(cluster, "a", .each = "cpu: 5", .pending = 1,
                 .pod_annotations = GATE ": \"true\"");
    SNAPSHOT_JOB(cluster, "b", .pending = 3);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "b", _i ? 1 : 3);
    snapshot_destroy(cluster);
}

TEST(the_queue_gate_lets_through_only_what_the_quota_covers)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = FLAT, .node = "cpu: 8", .admission_gates = true);

    snapshot_queue(cluster, "default", "capability: {cpu: 2}");
    SNAPSHOT_JOB(cluster, "a", .pending = 3, .pod_annotations = GATE ": \"true\"",
                 .pod_spec = "schedulingGates: [{name: " GATE "}]");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, UNGATE, "a-0 a-1");

    SNAPSHOT_JOB(cluster, "a", .pending = 2, .pod_annotations = GATE ": \"true\"");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "a-0 a-1");
    CHECK_NAMES(cluster, UNGATE, "");
    snapshot_destroy(cluster);
}
