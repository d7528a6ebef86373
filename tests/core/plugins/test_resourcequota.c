#include "tests/core/plugins/snapshot.h"

#define QUOTA_CLUSTER \
    SNAPSHOT(.actions = "enqueue", .plugins = "{name: resourcequota}", .node = "cpu: 1")

TEST(admissions_of_one_cycle_add_up_against_every_quota)
{
    struct snapshot *cluster = QUOTA_CLUSTER;

    snapshot_put(cluster, KIND_RESOURCE_QUOTA, "loose", "", "status: {hard: {cpu: 100}}");
    snapshot_put(cluster, KIND_RESOURCE_QUOTA, "tight", "",
                 "status: {hard: {cpu: 8}, used: {cpu: 2}}");
    SNAPSHOT_JOB(cluster, "a", .needs = "cpu: 4", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "b", .needs = "cpu: 2001m", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "c", .needs = "cpu: 2", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, ENQUEUE, "a c");
    CHECK_REASON(cluster, "b",
                 "namespace-quota: needs 2001m cpu, but ResourceQuota tight has 2 left of 8");
    snapshot_destroy(cluster);
}

TEST(names_are_matched_as_written)
{
    struct snapshot *cluster = QUOTA_CLUSTER;

    snapshot_put(cluster, KIND_RESOURCE_QUOTA, "quota", "", "status: {hard: {requests.cpu: 1}}");
    SNAPSHOT_JOB(cluster, "a", .needs = "cpu: 4", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "b", .needs = "requests.cpu: 4", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, ENQUEUE, "a");
    snapshot_destroy(cluster);
}

#define TWO_PODS "cpu: 2, requests.cpu: 2, limits.cpu: 2, pods: 2, count/pods: 2"

TEST(the_pods_of_a_dequeued_job_count_once)
{
    struct snapshot *cluster = QUOTA_CLUSTER;

    snapshot_put(cluster, KIND_RESOURCE_QUOTA, "quota", "",
                 "status: {hard: {" TWO_PODS "}, used: {" TWO_PODS "}}");
    SNAPSHOT_JOB(cluster, "a", .pending = 1, .needs = TWO_PODS, .phase = "Pending",
                 .stamp = "Dequeued");
    snapshot_decide(cluster, 1000);
    CHECK_NAMES(cluster, ENQUEUE, "");

    SNAPSHOT_JOB(cluster, "a", .pending = 2, .needs = TWO_PODS, .phase = "Pending",
                 .stamp = "Dequeued");
    snapshot_decide(cluster, 1000);
    CHECK_NAMES(cluster, ENQUEUE, "a");
    snapshot_destroy(cluster);
}
