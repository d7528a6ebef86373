#include "tests/core/plugins/snapshot.h"

#define PROPORTION "{name: priority}, {name: proportion}"

TEST(queues_divide_the_cluster_by_weight)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 8");

    snapshot_queue(cluster, "heavy", "weight: 3");
    snapshot_queue(cluster, "light", "weight: 1");
    SNAPSHOT_JOB(cluster, "a", "heavy", .pending = 8);
    SNAPSHOT_JOB(cluster, "b", "light", .pending = 8);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 6);
    CHECK_COUNT(cluster, BIND, "b", 2);
    CHECK_REASON(cluster, "b",
                 "queue-share: needs 1 cpu, but queue light has 0 left of its fair share of 2");
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_deserved_milli_cpu", "heavy"), 6000);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_allocated_milli_cpu", "heavy"), 6000);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_request_milli_cpu", "heavy"), 8000);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_weight", "heavy"), 3);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_share", "heavy"), 1);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_allocated_milli_cpu", "root"), 0);
    snapshot_destroy(cluster);
}

TEST(what_one_queue_does_not_want_goes_to_the_other)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 8");

    snapshot_queue(cluster, "heavy", "weight: 3");
    SNAPSHOT_JOB(cluster, "a", "heavy", .pending = 1);
    SNAPSHOT_JOB(cluster, "b", .pending = 8);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 1);
    CHECK_COUNT(cluster, BIND, "b", 7);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_overused", "heavy"), 1);
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_overused", "default"), 0);
    snapshot_destroy(cluster);
}

TEST(a_capability_caps_the_share_and_is_named_as_quota)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 8");

    snapshot_queue(cluster, "small", "weight: 1, capability: {cpu: 2}");
    SNAPSHOT_JOB(cluster, "a", "small", .pending = 3);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 2);
    CHECK_REASON(cluster, "a",
                 "queue-quota: needs 1 cpu, but queue small has 0 left of its quota of 2");
    snapshot_destroy(cluster);
}

TEST(the_guarantee_of_an_idle_queue_is_kept_free)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 8");

    snapshot_queue(cluster, "idle", "weight: 1, guarantee: {resource: {cpu: 5}}");
    SNAPSHOT_JOB(cluster, "a", .pending = 8);
    SNAPSHOT_JOB(cluster, "b", .needs = "cpu: 4", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 3);
    CHECK_REASON(cluster, "b",
                 "queue-quota: needs 4 cpu, but queue default has 3 left of its quota of 3 (what "
                 "the cluster has, less other queues' guarantees)");
    snapshot_destroy(cluster);
}

TEST(a_capability_holds_for_a_resource_that_is_wholly_guaranteed_to_others)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 8, nvidia.com/gpu: 4");

    snapshot_queue(cluster, "owner", "weight: 1, guarantee: {resource: {nvidia.com/gpu: 4}}");
    snapshot_queue(cluster, "guest", "weight: 1, capability: {nvidia.com/gpu: 1}");
    SNAPSHOT_JOB(cluster, "a", "guest", "nvidia.com/gpu: 1", .pending = 4);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 1);
    snapshot_destroy(cluster);
}

TEST(admission_counts_reservations_but_not_elastic_pods)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "enqueue", .plugins = PROPORTION, .node = "cpu: 16");

    snapshot_queue(cluster, "default", "weight: 1, capability: {cpu: 8}");
    SNAPSHOT_JOB(cluster, "elastic", .running = 6, .needs = "cpu: 2");
    SNAPSHOT_JOB(cluster, "admitted", .needs = "cpu: 2");
    SNAPSHOT_JOB(cluster, "a", .needs = "cpu: 3", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "b", .needs = "cpu: 2", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "c", .needs = "cpu: 1, pods: 1000", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, ENQUEUE, "a c");
    CHECK_REASON(cluster, "b",
                 "queue-quota: needs 2 cpu, but queue default has 1 left of its quota of 8");
    ck_assert_double_eq(snapshot_gauge(cluster, "queue_inqueue_milli_cpu", "default"), 6000);
    snapshot_destroy(cluster);
}

TEST(gated_pods_reserve_nothing)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "enqueue", .plugins = PROPORTION, .node = "cpu: 4");

    SNAPSHOT_JOB(cluster, "gated", .pending = 4, .needs = "cpu: 4",
                 .pod_spec = "schedulingGates: [{name: hold}]");
    SNAPSHOT_JOB(cluster, "next", .needs = "cpu: 4", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, ENQUEUE, "next");
    snapshot_destroy(cluster);
}

TEST(a_closed_queue_admits_and_places_nothing)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 8");

    snapshot_put(cluster, KIND_QUEUE, "default", "", "spec: {weight: 1}, status: {state: Closing}");
    SNAPSHOT_JOB(cluster, "a", .pending = 1);
    SNAPSHOT_JOB(cluster, "b", .needs = "cpu: 1", .phase = "Pending");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "");
    CHECK_REASON(cluster, "a", "queue-closed: queue default is not open (it is Closing)");
    CHECK_REASON(cluster, "b", "queue-closed: queue default is not open (it is Closing)");
    snapshot_destroy(cluster);
}

TEST(a_negative_weight_harms_only_its_own_queue)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 8");

    snapshot_queue(cluster, "bad", "weight: -1");
    SNAPSHOT_JOB(cluster, "a", "bad", .pending = 1);
    SNAPSHOT_JOB(cluster, "b", .pending = 8);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "b", 8);
    CHECK_REASON(cluster, "a",
                 "queue-malformed: queue bad cannot be used: its weight is not positive");
    snapshot_destroy(cluster);
}

TEST(queues_go_by_priority_and_then_by_share)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = PROPORTION, .node = "cpu: 16");

    snapshot_queue(cluster, "busy", "weight: 1");
    snapshot_queue(cluster, "vip", "weight: 1, priority: 1");
    SNAPSHOT_JOB(cluster, "a", "busy", .running = 1, .pending = 1);
    SNAPSHOT_JOB(cluster, "b", .pending = 1);
    SNAPSHOT_JOB(cluster, "c", "vip", .running = 3, .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "c-3 b-0 a-1");
    snapshot_destroy(cluster);
}

TEST(reclaim_takes_a_queue_down_to_its_share)
{
    struct snapshot *cluster =
        SNAPSHOT(.actions = "reclaim", .plugins = PROPORTION, .node = "cpu: 4");

    snapshot_queue(cluster, "late", "weight: 1");
    SNAPSHOT_JOB(cluster, "a", .running = 4);
    SNAPSHOT_JOB(cluster, "b", "late", .pending = 4);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-3 a-2");
    snapshot_destroy(cluster);
}

TEST(without_the_allocatable_switch_a_share_is_no_limit)
{
    struct snapshot *cluster =
        SNAPSHOT(.plugins = "{name: proportion, enabledAllocatable: false}", .node = "cpu: 8");

    snapshot_queue(cluster, "default", "weight: 1, capability: {cpu: 2}");
    SNAPSHOT_JOB(cluster, "a", .pending = 3);
    snapshot_decide(cluster, 0);
    CHECK_COUNT(cluster, BIND, "a", 3);
    snapshot_destroy(cluster);
}
