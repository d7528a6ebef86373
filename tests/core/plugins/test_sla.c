#include "tests/core/plugins/snapshot.h"

#define SLA "{name: sla, arguments: {sla-waiting-time: 1m}}"

TEST(jobs_go_by_when_their_waiting_time_ends)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = SLA, .node = "cpu: 8");

    SNAPSHOT_JOB(cluster, "a", .pending = 1,
                 .annotations = "volcano.sh/sla-waiting-time: 2m, sla-waiting-time: 1s");
    SNAPSHOT_JOB(cluster, "b", .pending = 1, .annotations = "volcano.sh/sla-waiting-time: soon");
    SNAPSHOT_JOB(cluster, "c", .pending = 1,
                 .annotations = "volcano.sh/sla-waiting-time: -1s, sla-waiting-time: 30s");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "c-0 b-0 a-0");
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 0);
    snapshot_destroy(cluster);
}

TEST(a_job_without_a_waiting_time_goes_last)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = "{name: sla}", .node = "cpu: 8");

    SNAPSHOT_JOB(cluster, "a", .pending = 1);
    SNAPSHOT_JOB(cluster, "b", .pending = 1, .annotations = "sla-waiting-time: 100h");
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "b-0 a-0");
    snapshot_destroy(cluster);
}

TEST(an_overdue_job_is_admitted_over_later_tiers)
{
    struct snapshot *cluster =
        SNAPSHOT(.plugins = SLA, .later = "{name: overcommit}", .node = "cpu: 1");

    SNAPSHOT_JOB(cluster, "a", .needs = "cpu: 4", .phase = "Pending");
    snapshot_decide(cluster, 59999);
    CHECK_NAMES(cluster, ENQUEUE, "");
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 60000);
    snapshot_decide(cluster, 60000);
    CHECK_NAMES(cluster, ENQUEUE, "a");
    snapshot_destroy(cluster);
}

TEST(an_overdue_gang_keeps_the_room_that_it_finds)
{
    struct snapshot *cluster =
        SNAPSHOT(.plugins = "{name: sla}", .later = "{name: gang}", .node = "cpu: 2");

    SNAPSHOT_JOB(cluster, "big", .pending = 3, .min_member = 3,
                 .annotations = "sla-waiting-time: 1m");
    SNAPSHOT_JOB(cluster, "small", .pending = 1);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, BIND, "small-0");
    snapshot_decide(cluster, 60000);
    CHECK_NAMES(cluster, BIND, "");
    snapshot_destroy(cluster);
}
