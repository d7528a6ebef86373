#include "tests/core/plugins/snapshot.h"

static const struct {
    const char *plugins;
    const char *admitted;
} FACTORS[] = {
    {"{name: overcommit}", "a b"},
    {"{name: overcommit, arguments: {overcommit-factor: 1}}", "a"},
    {"{name: overcommit, arguments: {overcommit-factor: 1.8}}", "a b c"},
    {"{name: overcommit, arguments: {overcommit-factor: 0.5}}", "a b"},
};

TEST_EACH(the_factor_says_how_much_may_be_promised, COUNT_OF(FACTORS))
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "enqueue", .plugins = FACTORS[_i].plugins, .node = "cpu: 10");

    SNAPSHOT_JOB(cluster, "a", .needs = "cpu: 6", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "b", .needs = "cpu: 6", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "c", .needs = "cpu: 6", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, ENQUEUE, FACTORS[_i].admitted);
    snapshot_destroy(cluster);
}

TEST(pods_on_nodes_and_earlier_promises_both_count)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "enqueue", .plugins = "{name: overcommit}", .node = "cpu: 10");

    SNAPSHOT_JOB(cluster, "owed", .running = 3, .needs = "cpu: 5");
    SNAPSHOT_JOB(cluster, "admitted", .needs = "cpu: 4");
    SNAPSHOT_JOB(cluster, "late", .needs = "cpu: 4", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_REASON(cluster, "late",
                 "cluster-overcommitted: needs 4 cpu, but the cluster can promise only 3 more, of "
                 "12 with overcommit");
    ck_assert_str_eq(snapshot_finding(cluster, FACTORS[3].plugins),
                     "ignored: overcommit-factor is below 1, so 1.2 is used");
    snapshot_destroy(cluster);
}
