#include "tests/core/plugins/snapshot.h"

#define CDP .plugins = "{name: priority}, {name: cdp}", .node = "cpu: 1"

TEST_EACH(a_pod_is_spared_until_it_has_cooled_down, 2)
{
    struct snapshot *cluster = SNAPSHOT(.actions = _i ? "reclaim" : "preempt", CDP);

    snapshot_queue(cluster, "other", "weight: 1");
    SNAPSHOT_JOB(cluster, "a", _i ? "other" : "default", .running = 1,
                 .pod_metadata = "labels: {volcano.sh/cooldown-time: 1m}",
                 .pod_annotations = "volcano.sh/cooldown-time: 1h");
    snapshot_decide(cluster, 0);
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 0);

    SNAPSHOT_JOB(cluster, "b", .pending = 1, .urgent = true);
    snapshot_decide(cluster, 59999);
    CHECK_NAMES(cluster, EVICT, "");
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 60000);
    snapshot_decide(cluster, 60000);
    CHECK_NAMES(cluster, EVICT, "a-0");
    snapshot_destroy(cluster);
}

TEST(a_cooldown_that_is_no_duration_protects_nothing)
{
    struct snapshot *cluster = SNAPSHOT(.actions = "preempt", CDP);

    SNAPSHOT_JOB(cluster, "a", .running = 1, .pod_annotations = "volcano.sh/cooldown-time: long");
    SNAPSHOT_JOB(cluster, "b", .pending = 1, .urgent = true);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, EVICT, "a-0");
    snapshot_destroy(cluster);
}
