#include "tests/core/plugins/snapshot.h"

#define TIMEOUT_WITH(rest) "{name: inqueuetimeout, " rest "}"
#define TIMEOUT TIMEOUT_WITH("arguments: {inqueue-timeout: 1m}")
#define STUCK .each = "cpu: 8", .pending = 1, .needs = "cpu: 8", .stamp = "Enqueued"

static const char *const KEEPERS[] = {"{name: proportion}", "{name: capacity}",
                                      "{name: capacity, enableHierarchy: true}",
                                      "{name: overcommit}"};

TEST_EACH(a_dequeue_frees_the_reservation_in_the_same_cycle, COUNT_OF(KEEPERS))
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TIMEOUT, .later = KEEPERS[_i], .node = "cpu: 4");

    snapshot_put(cluster, KIND_NODE, "other", "", "status: {allocatable: {cpu: 4, pods: 100}}");
    snapshot_queue(cluster, "root", "capability: {cpu: 8}");
    snapshot_queue(cluster, "other", "weight: 1");
    SNAPSHOT_JOB(cluster, "big", _i == 2 ? "other" : "default", STUCK);
    SNAPSHOT_JOB(cluster, "next", .needs = "cpu: 8", .phase = "Pending");
    SNAPSHOT_JOB(cluster, "third", .needs = "cpu: 2", .phase = "Pending");
    snapshot_decide(cluster, 60000);
    CHECK_NAMES(cluster, DEQUEUE, "");
    CHECK_NAMES(cluster, ENQUEUE, "");
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 60001);

    snapshot_decide(cluster, 61000);
    CHECK_NAMES(cluster, DEQUEUE, "big");
    CHECK_NAMES(cluster, ENQUEUE, "next");
    CHECK_REASON(cluster, "big",
                 "inqueue-timeout: was admitted 1m1s ago and has not started; its timeout is 1m");
    snapshot_destroy(cluster);
}

TEST(the_annotation_outranks_the_argument_unless_it_is_bad)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TIMEOUT, .node = "cpu: 4");

    SNAPSHOT_JOB(cluster, "bad", STUCK, .annotations = "volcano.sh/inqueue-timeout: 0s");
    SNAPSHOT_JOB(cluster, "long", STUCK, .annotations = "volcano.sh/inqueue-timeout: 1h");
    SNAPSHOT_JOB(cluster, "short", STUCK, .annotations = "volcano.sh/inqueue-timeout: 10s");
    snapshot_decide(cluster, 11000);
    CHECK_NAMES(cluster, DEQUEUE, "short");
    snapshot_decide(cluster, 61000);
    CHECK_NAMES(cluster, DEQUEUE, "bad short");
    snapshot_destroy(cluster);
}

TEST_EACH(nothing_is_timed_without_a_timeout_or_with_the_switch_off, 2)
{
    struct snapshot *cluster =
        SNAPSHOT(.plugins = _i ? TIMEOUT_WITH("")
                               : TIMEOUT_WITH(
                                     "enableJobEnqueued: false, arguments: {inqueue-timeout: 1m}"),
                 .node = "cpu: 4");

    SNAPSHOT_JOB(cluster, "big", STUCK);
    snapshot_decide(cluster, 0);
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 0);
    snapshot_decide(cluster, 61000);
    CHECK_NAMES(cluster, DEQUEUE, "");
    snapshot_destroy(cluster);
}

TEST(a_job_with_a_bound_pod_is_spared_and_one_without_pods_is_not)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TIMEOUT, .node = "cpu: 4");

    SNAPSHOT_JOB(cluster, "begun", .running = 1, .min_member = 2, .phase = "Inqueue",
                 .stamp = "Enqueued");
    SNAPSHOT_JOB(cluster, "empty", .stamp = "Enqueued");
    snapshot_decide(cluster, 0);
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 60001);
    snapshot_decide(cluster, 61000);
    CHECK_NAMES(cluster, DEQUEUE, "empty");
    snapshot_destroy(cluster);
}

TEST(the_first_cycle_of_a_term_gives_every_job_a_try)
{
    struct snapshot *cluster =
        SNAPSHOT(.plugins = TIMEOUT, .node = "cpu: 4", .first_of_term = true);

    SNAPSHOT_JOB(cluster, "big", STUCK);
    snapshot_decide(cluster, 600000);
    CHECK_NAMES(cluster, DEQUEUE, "");
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 600001);

    snapshot_advance(cluster);
    snapshot_decide(cluster, 600001);
    CHECK_NAMES(cluster, DEQUEUE, "big");
    snapshot_destroy(cluster);
}

TEST(a_job_that_has_been_promised_room_gets_twice_the_time)
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TIMEOUT ", {name: gang}", .node = "cpu: 8");

    SNAPSHOT_JOB(cluster, "leaving", .running = 1,
                 .pod_metadata = "deletionTimestamp: \"2026-01-01T01:00:00Z\"");
    SNAPSHOT_JOB(cluster, "big", STUCK);
    snapshot_decide(cluster, 0);
    CHECK_NAMES(cluster, PIPELINE, "big-0");
    ck_assert_int_eq(snapshot_deadline_ms(cluster), 120001);

    snapshot_advance(cluster);
    snapshot_decide(cluster, 120000);
    CHECK_NAMES(cluster, DEQUEUE, "");
    snapshot_decide(cluster, 120001);
    CHECK_NAMES(cluster, DEQUEUE, "big");
    snapshot_destroy(cluster);
}

static const char *const BAD_ARGUMENTS[] = {TIMEOUT_WITH("arguments: {inqueue-timeout: 60}"),
                                            TIMEOUT_WITH("arguments: {inqueue-timeout: soon}"),
                                            TIMEOUT_WITH("arguments: {inqueue-timeout: -1m}")};

TEST_EACH(a_bad_argument_makes_the_conf_invalid, COUNT_OF(BAD_ARGUMENTS))
{
    struct snapshot *cluster = SNAPSHOT(.plugins = TIMEOUT, .node = "cpu: 4");

    ck_assert_str_eq(snapshot_finding(cluster, BAD_ARGUMENTS[_i]),
                     "error: inqueue-timeout must be a positive duration, such as 90s or 5m");
    snapshot_destroy(cluster);
}
