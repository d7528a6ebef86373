#include "core/base/text.h"
#include "tests/support/scenario.h"

/* The changes of the last write about the object, or NULL. */
static const struct doc *written(const struct scenario *scenario, enum kind kind, const char *name)
{
    const struct doc *changes = NULL;

    ARRAY_EACH (write, &scenario->writes)
        if ((*write)->kind == kind && (*write)->type != WRITE_EVENT &&
            text_equal((*write)->name, name))
            changes = &(*write)->changes;
    return changes;
}

static const char *condition_field(const struct doc *changes, const char *type, const char *field)
{
    return doc_text(doc_get(doc_find(doc_path(changes, "status.conditions"), "type", type), field));
}

static struct scenario *gang_that_half_fits(void)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "gang | predicates");

    given_node(scenario, "n1", "cpu: 3");
    given_gang(scenario, "a", .members = 2, .each = "cpu: 2");
    when_cycle_runs(scenario);
    when_reports_are_taken(scenario);
    return scenario;
}

TEST(only_the_pods_that_found_no_room_are_unschedulable_to_an_autoscaler)
{
    struct scenario *scenario = gang_that_half_fits();
    const struct doc *group = written(scenario, KIND_POD_GROUP, "a");

    ck_assert_str_eq(condition_field(written(scenario, KIND_POD, "a-0"), "PodScheduled", "reason"),
                     "Schedulable");
    ck_assert_str_eq(condition_field(written(scenario, KIND_POD, "a-1"), "PodScheduled", "reason"),
                     "Unschedulable");
    ck_assert(text_starts_with(
        condition_field(written(scenario, KIND_POD, "a-1"), "PodScheduled", "message"),
        "0/1 nodes are unavailable: 1 Insufficient cpu. Reason cluster-full: "));
    ck_assert_str_eq(condition_field(group, "Unschedulable", "reason"), "NotEnoughResources");
    ck_assert(text_starts_with(
        condition_field(group, "Unschedulable", "message"),
        "1/2 tasks in gang unschedulable: pod group is not ready, 2 Pending, 2 minAvailable."));
    scenario_destroy(scenario);
}

TEST(a_backlog_causes_no_cycle_no_record_and_no_write)
{
    struct scenario *scenario = gang_that_half_fits();

    when_writes_land(scenario);
    when_cycle_runs(scenario);
    when_reports_are_taken(scenario);
    when_writes_land(scenario);

    /* Its amounts change, but not its reason. */
    given_node(scenario, "n1", "cpu: 2500m");
    when_cycle_runs(scenario);
    ck_assert_uint_eq(scenario->verdict.decisions.count, 0);
    ck_assert(!core_has_reports(scenario->core));
    ck_assert_int_eq(core_cycle_due_ms(scenario->core), TIME_NEVER);
    scenario_destroy(scenario);
}

TEST(a_group_follows_its_pods_through_the_phases)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "gang");

    given_node(scenario, "n1", "cpu: 2");
    given_gang(scenario, "a", .members = 2, .each = "cpu: 1");
    when_cycle_runs(scenario);
    ck_assert_str_eq(condition_field(written(scenario, KIND_POD_GROUP, "a"), "Inqueued", "reason"),
                     "Enqueued");
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "phase", "phase a Running\n");
    ck_assert_int_eq(
        doc_integer(doc_path(written(scenario, KIND_POD_GROUP, "a"), "status.running"), 0), 2);

    given_change(scenario, KIND_POD, "a-0", "status: {phase: Failed}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "phase", "phase a Unknown\n");
    given_change(scenario, KIND_POD, "a-1", "status: {phase: Succeeded}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "phase", "phase a Completed\n");
    scenario_destroy(scenario);
}

TEST(what_a_queue_holds_counts_once_in_each_ancestor_even_in_a_loop)
{
    struct scenario *scenario = scenario_create("allocate", "gang");

    given_queue(scenario, "team", "");
    given_queue(scenario, "leaf", "parent: team");
    given_queue(scenario, "ring", "parent: ring");
    given_gang(scenario, "a", .members = 2, .each = "cpu: 750m, memory: 1Gi, nvidia.com/gpu: 1",
               .queue = "leaf", .on = "n1,n1");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1", .queue = "ring", .on = "n1");
    when_cycle_runs(scenario);
    when_reports_are_taken(scenario);

    const struct doc *root = doc_path(written(scenario, KIND_QUEUE, "root"), "status.allocated");
    ck_assert_str_eq(doc_text(doc_get(root, "cpu")), "1500m");
    ck_assert_str_eq(doc_text(doc_get(root, "memory")), "2Gi");
    ck_assert_str_eq(doc_text(doc_get(root, "nvidia.com/gpu")), "2");
    ck_assert_str_eq(doc_text(doc_get(root, "pods")), "2");
    ck_assert_str_eq(
        doc_text(doc_path(written(scenario, KIND_QUEUE, "ring"), "status.allocated.cpu")), "1");
    scenario_destroy(scenario);
}

static struct scenario *sharded(enum sharding_mode mode)
{
    struct scenario *scenario = scenario_create("allocate", "gang");
    struct settings settings = settings_default();

    settings.sharding_mode = mode;
    given_settings(scenario, settings);
    given_node(scenario, "n1", "cpu: 1");
    given_node(scenario, "n2", "cpu: 1");
    given(scenario, "{kind: NodeShard, metadata: {name: volcano}, spec: {nodesDesired: [n1, n2]}}");
    given(scenario, "{kind: NodeShard, metadata: {name: other}, status: {nodesInUse: [n1]}}");
    given_gang(scenario, "a", .members = 2, .minimum = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    return scenario;
}

TEST(a_hard_shard_uses_only_its_own_nodes_and_says_which)
{
    struct scenario *scenario = sharded(SHARDING_HARD);

    then_binds_are(scenario, "bind a-0 to n2\n");
    when_reports_are_taken(scenario);

    const struct doc *status = doc_get(written(scenario, KIND_NODE_SHARD, "volcano"), "status");
    ck_assert_uint_eq(doc_count(doc_get(status, "nodesInUse")), 1);
    ck_assert_str_eq(doc_text(doc_get(status, "nodesInUse")->items), "n2");
    ck_assert_str_eq(doc_text(doc_get(status, "nodesToAdd")->items), "n1");
    scenario_destroy(scenario);
}

TEST(a_soft_shard_prefers_its_own_nodes)
{
    struct scenario *scenario = sharded(SHARDING_SOFT);

    then_binds_are(scenario, "bind a-0 to n2\nbind a-1 to n1\n");
    scenario_destroy(scenario);
}

TEST(a_node_that_stops_matching_the_selector_is_no_longer_used)
{
    static const char *selectors[] = {"pool:gpu", "pool:spare"};
    struct scenario *scenario = scenario_create("allocate", "gang");
    struct settings settings = settings_default();

    settings.node_selectors = (struct text_list){selectors, 2, 2};
    given_settings(scenario, settings);
    given_node(scenario, "n1", "cpu: 9");
    given_node(scenario, "n2", "cpu: 9");
    given_change(scenario, KIND_NODE, "n2", "metadata: {labels: {pool: spare}}");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n2\n");

    given_change(scenario, KIND_NODE, "n2", "metadata: {labels: {pool: gpu2}}");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_reason_is(scenario, "b", "no-nodes: the cluster has no nodes");
    scenario_destroy(scenario);
}
