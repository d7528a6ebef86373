#include "tests/core/plugins/snapshot.h"

#include <stdio.h>

#define TREE "{name: priority}, {name: drf, enableHierarchy: true}"

static void put_branch(struct snapshot *cluster, const char *name, const char *path,
                       const char *weights)
{
    char metadata[256];

    snprintf(metadata, sizeof(metadata),
             "annotations: {volcano.sh/hierarchy: \"%s\", volcano.sh/hierarchy-weights: \"%s\"}",
             path, weights);
    snapshot_put(cluster, KIND_QUEUE, name, metadata, "status: {state: Open}");
}

TEST(jobs_end_with_equal_dominant_shares)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = "{name: drf}", .node = "cpu: 9, memory: 18Gi");

    SNAPSHOT_JOB(cluster, "a", .each = "cpu: 1, memory: 4Gi", .pending = 9);
    SNAPSHOT_JOB(cluster, "b", .each = "cpu: 3, memory: 1Gi", .pending = 9);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "a-0 b-0 a-1 b-1 a-2");
    snapshot_destroy(cluster);
}

TEST(the_number_of_pods_can_be_the_dominant_share)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = "{name: drf}", .node = "cpu: 100");

    SNAPSHOT_JOB(cluster, "a", .each = "cpu: 1m", .running = 3, .pending = 1);
    SNAPSHOT_JOB(cluster, "b", .each = "cpu: 2", .running = 1, .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "b-1 a-3");
    snapshot_destroy(cluster);
}

TEST(preemption_stops_when_the_jobs_are_level)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "preempt",
                 .plugins = "{name: priority, enablePreemptable: false}, {name: drf}",
                 .node = "cpu: 4");

    SNAPSHOT_JOB(cluster, "a", .running = 4);
    SNAPSHOT_JOB(cluster, "b", .pending = 4);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-3 a-2");
    snapshot_destroy(cluster);
}

/* `science` holds 4 of 11 cpus, `develop` and `release` 6 between them, and one is free. */
static const struct {
    int develop;
    int release;
    int release_pending;
    const char *bound;
} BRANCHES[] = {
    {3, 3, 2, "a-4"}, /* Their branch holds more, though each of them holds less. */
    {5, 1, 2, "c-1"}, /* Both count as the smaller one. */
    {5, 1, 0, "a-4"}, /* Unless that has all it asks for. */
};

TEST_EACH(queues_are_ranked_by_the_shares_of_their_branches, COUNT_OF(BRANCHES))
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TREE, .node = "cpu: 11");

    put_branch(cluster, "science", "root/science", "1/1");
    put_branch(cluster, "develop", "root/build/develop", "1/1/1");
    put_branch(cluster, "release", "root/build/release", "1/1/1");
    SNAPSHOT_JOB(cluster, "a", "science", .running = 4, .pending = 2);
    SNAPSHOT_JOB(cluster, "b", "develop", .running = BRANCHES[_i].develop, .pending = 2);
    SNAPSHOT_JOB(cluster, "c", "release", .running = BRANCHES[_i].release,
                 .pending = BRANCHES[_i].release_pending);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, BRANCHES[_i].bound);
    snapshot_destroy(cluster);
}

static const char *const BAD_WEIGHTS[] = {"", "1", "1/0", "1/-4", "1/many", "1/nan"};

TEST_EACH(a_weight_that_is_missing_or_malformed_is_one, COUNT_OF(BAD_WEIGHTS))
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TREE, .node = "cpu: 8");

    put_branch(cluster, "bad", "root/bad", BAD_WEIGHTS[_i]);
    put_branch(cluster, "good", "root/good", "1/3");
    SNAPSHOT_JOB(cluster, "a", "bad", .pending = 8);
    SNAPSHOT_JOB(cluster, "b", "good", .pending = 8);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 2);
    CHECK_COUNT(cluster, BIND, "b", 6);
    snapshot_destroy(cluster);
}

TEST_EACH(only_the_tree_has_a_rule_for_reclaim, 2)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "reclaim", .plugins = _i ? TREE : "{name: priority}, {name: drf}",
                 .node = "cpu: 5");

    put_branch(cluster, "early", "root/early", "1/1");
    put_branch(cluster, "late", "root/late", "1/1");
    SNAPSHOT_JOB(cluster, "a", "early", .running = 5);
    SNAPSHOT_JOB(cluster, "b", "late", .pending = 5);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, _i ? "a-4 a-3" : "");
    snapshot_destroy(cluster);
}
