#include "tests/core/plugins/queue_checks.h"

#include "core/base/text.h"

#define RESERVATION "{name: reservation, arguments: {reservation.patience: 1h}}"
#define TIERS "priority, gang | predicates, " RESERVATION
#define GPUS(count) "nvidia.com/gpu: " #count
#define AT(time) "'2026-01-01T" time ":00Z'"
#define JOB(since, limit) \
    "metadata: {creationTimestamp: " AT(since) ", annotations: {volcano.sh/max-runtime: " limit "}}"
#define SINCE(since) "metadata: {creationTimestamp: " AT(since) "}"
#define STARTED(time) "status: {startTime: " AT(time) "}"

/* It is 02:00. On n1, `old` runs until 05:00 and leaves 2 GPUs idle; on n2, `long` runs all day. */
static struct scenario *busy_cluster(const char *tiers)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", tiers);

    given_node(scenario, "n1", GPUS(8));
    given_node(scenario, "n2", GPUS(8));
    given_queue(scenario, "other", "");
    given_gang(scenario, "old", .members = 1, .each = GPUS(6), .on = "n1",
               .group = JOB("00:00", "5h"), .pod = STARTED("00:00"));
    given_gang(scenario, "long", .members = 1, .each = GPUS(8), .on = "n2",
               .group = JOB("00:00", "24h"), .pod = STARTED("00:00"));
    when_time_passes(scenario, 2 * HOUR_MS);
    return scenario;
}

static const struct reason *recorded_reason(const struct scenario *scenario, const char *job)
{
    ARRAY_EACH (decision, &scenario->verdict.decisions)
        if (decision->type == DECISION_UNSCHEDULABLE && text_equal(decision->name, job))
            return &decision->reason;
    ck_abort_msg("%s has no new reason", job);
    return NULL;
}

TEST(jobs_go_by_wait_over_expected_run_across_queues_within_priority)
{
    struct scenario *scenario =
        scenario_create("enqueue, allocate", "drf, proportion | reservation");

    given_node(scenario, "n1", GPUS(8));
    given_queue(scenario, "other", "");
    given_gang(scenario, "a", .members = 1, .each = GPUS(1), .group = JOB("00:00", "8h"));
    given_gang(scenario, "b", .members = 1, .each = GPUS(1), .group = JOB("01:00", "2h"),
               .queue = "other");
    given_gang(scenario, "c", .members = 1, .each = GPUS(1), .group = JOB("01:30", "30m"),
               .queue = "other");
    given_gang(scenario, "d", .members = 1, .each = GPUS(1), .group = JOB("02:00", "9h"),
               .priority = 1);
    given_gang(scenario, "e", .members = 1, .each = GPUS(1), .group = SINCE("00:00"),
               .pod = "spec: {activeDeadlineSeconds: 600}");
    when_time_passes(scenario, 2 * HOUR_MS);
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "d-0 e-0 c-0 b-0 a-0");
    scenario_destroy(scenario);
}

static const struct {
    struct gang late;
    int holder_gpus;
    int binds;
} BACKFILLS[] = {
    {{.group = JOB("01:59", "3h")}, 8, 1},                /* It ends in time. */
    {{.group = JOB("01:59", "181m")}, 8, 0},              /* It would not. */
    {{.group = JOB("01:59", "9h")}, 7, 1},                /* The holder leaves it room. */
    {{.group = JOB("01:59", "9h"), .priority = 1}, 8, 1}, /* It outranks the holder. */
    {{.group = JOB("01:59", "9h"), .queue = "guaranteed"}, 8, 1},
};

TEST_EACH(others_backfill_around_an_overdue_job, COUNT_OF(BACKFILLS))
{
    struct scenario *scenario = busy_cluster(TIERS);
    struct gang late = BACKFILLS[_i].late;

    late.members = 1;
    late.each = GPUS(1);
    given_queue(scenario, "guaranteed", "guarantee: {resource: {" GPUS(1) "}}");
    given_gang(scenario, "big", .members = 1, .group = JOB("00:30", "1h"), .queue = "other",
               .each = BACKFILLS[_i].holder_gpus == 8 ? GPUS(8) : GPUS(7));
    scenario_add_gang(scenario, "late", late);
    when_cycle_runs(scenario);
    then_job_binds(scenario, "late", BACKFILLS[_i].binds);
    ck_assert_int_eq(recorded_reason(scenario, "big")->code, REASON_HOLDING_ROOM);
    scenario_destroy(scenario);
}

TEST(a_hold_is_explained_and_estimated)
{
    struct scenario *scenario = busy_cluster(TIERS);

    given_gang(scenario, "big", .members = 1, .each = GPUS(8), .group = JOB("00:30", "1h"),
               .queue = "other");
    given_gang(scenario, "late", .members = 1, .each = GPUS(1), .group = JOB("01:59", "9h"));
    when_cycle_runs(scenario);
    then_reason_is(scenario, "big",
                   "holding-room: room is held for it as running jobs end; expected to start at "
                   "2026-01-01T05:00:00Z, by declared limits");
    then_reason_is(scenario, "late",
                   "room-held: room is held for a job of queue other, which it would delay; "
                   "expected to start at 2026-01-01T06:00:00Z, by declared limits");
    ck_assert_str_eq(reason_other_job(recorded_reason(scenario, "late")), "default/big");
    then_deadline_is(scenario, 5 * HOUR_MS);

    when_writes_land(scenario);
    when_time_passes(scenario, HOUR_MS);
    when_cycle_runs(scenario);
    then_names_are(scenario, UNSCHEDULABLE, "");

    /* `old` outruns its limit, and is taken to be half done. */
    when_time_passes(scenario, 3 * HOUR_MS);
    when_cycle_runs(scenario);
    ck_assert_int_eq(recorded_reason(scenario, "big")->estimate.start_ms,
                     SCENARIO_START_MS + 12 * HOUR_MS);
    scenario_destroy(scenario);
}

static const char *const HOPELESS[] = {
    "spec: {nodeSelector: {pool: none}}",
    "spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
    "[{labelSelector: {matchLabels: {job: none}}, topologyKey: kubernetes.io/hostname}]}}}",
};

TEST_EACH(no_room_is_held_for_a_job_that_could_never_start, COUNT_OF(HOPELESS))
{
    struct scenario *scenario = busy_cluster(TIERS);

    given_gang(scenario, "big", .members = 1, .each = GPUS(8), .group = JOB("00:30", "1h"),
               .pod = HOPELESS[_i]);
    given_gang(scenario, "late", .members = 1, .each = GPUS(1), .group = JOB("01:59", "9h"));
    when_cycle_runs(scenario);
    then_job_binds(scenario, "late", 1);
    scenario_destroy(scenario);
}

TEST(a_hold_follows_the_real_filters)
{
    struct scenario *scenario = busy_cluster(TIERS);

    /* By amounts both pods would fit on n1 at 05:00, but they need a node each. */
    given_gang(scenario, "apart", .members = 2, .each = GPUS(4), .group = JOB("00:30", "1h"),
               .pod = "spec: {affinity: {podAntiAffinity: {"
                      "requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: "
                      "{matchLabels: {job: apart}}, topologyKey: kubernetes.io/hostname}]}}}");
    when_cycle_runs(scenario);
    then_deadline_is(scenario, 24 * HOUR_MS);
    scenario_destroy(scenario);
}

TEST(each_pool_has_a_hold_of_its_own)
{
    struct scenario *scenario = busy_cluster(TIERS);

    given_gang(scenario, "first", .members = 1, .each = GPUS(8), .group = JOB("00:10", "1h"),
               .pod = "spec: {nodeSelector: {kubernetes.io/hostname: n2}}");
    given_gang(scenario, "second", .members = 1, .each = GPUS(8), .group = JOB("00:20", "99h"),
               .pod = "spec: {nodeSelector: {kubernetes.io/hostname: n1}}");
    given_gang(scenario, "late", .members = 1, .each = GPUS(1), .group = JOB("01:10", "4h"));
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    ck_assert_int_eq(recorded_reason(scenario, "second")->code, REASON_HOLDING_ROOM);
    scenario_destroy(scenario);
}

TEST(an_overdue_job_holds_its_queues_quota_and_is_admitted)
{
    struct scenario *scenario = busy_cluster("gang, capacity | " RESERVATION);

    given_node(scenario, "n3", GPUS(8));
    given_queue(scenario, "default", "capability: {" GPUS(16) "}");
    given_gang(scenario, "big", .members = 1, .each = GPUS(8), .group = JOB("00:30", "1h"),
               .reserves = true);
    given_gang(scenario, "late", .members = 1, .each = GPUS(1), .group = JOB("01:59", "9h"));
    given_gang(scenario, "free", .members = 1, .each = GPUS(1), .group = JOB("01:59", "9h"),
               .queue = "other");
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, "big free late");
    then_names_are(scenario, BIND, "free-0");
    ck_assert_int_eq(recorded_reason(scenario, "late")->code, REASON_ROOM_HELD);
    scenario_destroy(scenario);
}

static void when_job_has_run(struct scenario *scenario, const char *name, const char *limit,
                             int64_t run_ms)
{
    struct arena *arena = &scenario->arena;

    given_gang(scenario, name, .members = 1, .each = GPUS(8), .on = "n1", .reserves = true,
               .group = arena_printf(
                   arena, "metadata: {annotations: {volcano.sh/max-runtime: '%s'}}", limit),
               .pod = arena_printf(arena, "status: {startTime: '%s'}",
                                   time_format(scenario->now_ms).text));
    when_time_passes(scenario, run_ms);
    if (run_ms)
        given_change(scenario, KIND_POD, arena_printf(arena, "%s-0", name),
                     "status: {phase: Succeeded}");
}

/* No cycle runs meanwhile, as on a standby. */
TEST_EACH(without_a_limit_that_is_kept_the_guess_is_the_teams_last_two_runs, 2)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIERS);
    const char *limit = _i ? "1m" : "";

    given_node(scenario, "n1", GPUS(8));
    when_job_has_run(scenario, "one", limit, 9 * HOUR_MS);
    when_job_has_run(scenario, "two", limit, 2 * HOUR_MS);
    when_job_has_run(scenario, "three", limit, 4 * HOUR_MS);
    when_job_has_run(scenario, "four", limit, 0);
    given_gang(scenario, "next", .members = 1, .each = GPUS(8), .group = SINCE("15:00"));
    when_cycle_runs(scenario);

    const struct start_estimate *estimate = &recorded_reason(scenario, "next")->estimate;
    ck_assert_int_eq(estimate->start_ms, scenario->now_ms + 3 * HOUR_MS);
    ck_assert(estimate->guessed);
    scenario_destroy(scenario);
}

/* The team's one earlier job used a tenth of its limit. Having the same size and limit, it weighs
 * nine times as much as the limit itself, until the running job has outlasted it. */
TEST_EACH(an_estimate_goes_by_what_jobs_that_got_as_far_used_of_their_limits, 2)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIERS);

    given_node(scenario, "n1", GPUS(8));
    when_job_has_run(scenario, "one", "10h", HOUR_MS);
    when_job_has_run(scenario, "two", "10h", 0);

    int64_t started_ms = scenario->now_ms;
    when_time_passes(scenario, _i ? 90 * MINUTE_MS : 30 * MINUTE_MS);
    given_gang(scenario, "next", .members = 1, .each = GPUS(8), .group = SINCE("01:00"));
    when_cycle_runs(scenario);

    const struct start_estimate *estimate = &recorded_reason(scenario, "next")->estimate;
    ck_assert_int_eq(estimate->start_ms - started_ms, _i ? 10 * HOUR_MS : 114 * MINUTE_MS);
    ck_assert(!estimate->guessed);
    scenario_destroy(scenario);
}

TEST_EACH(a_broken_gang_is_released_after_its_grace_only_if_the_conf_asks, 2)
{
    struct scenario *scenario = scenario_create(
        "enqueue, allocate",
        _i ? "gang, {name: reservation, arguments: {reservation.brokenGangGrace: 1m}}"
           : "gang, reservation");

    given_node(scenario, "n1", GPUS(8));
    given_gang(scenario, "gang", .members = 3, .each = GPUS(4), .on = "n1,n1");
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    when_time_passes(scenario, MINUTE_MS - 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    ck_assert_int_eq(scenario->verdict.deadline_ms, _i ? SCENARIO_START_MS + MINUTE_MS : 0);

    when_time_passes(scenario, 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, _i ? "gang-0 gang-1" : "");
    ARRAY_EACH (decision, &scenario->verdict.decisions)
        ck_assert(decision->type != DECISION_EVICT || decision->reason.code == REASON_GANG_BROKEN);
    scenario_destroy(scenario);
}

TEST(a_bad_duration_makes_the_conf_invalid)
{
    struct scenario *scenario = scenario_create("allocate", "gang");

    ck_assert_str_eq(
        load_doubtful_conf(scenario, "allocate",
                           "{name: reservation, arguments: {reservation.patience: 5}}"),
        "error: reservation.patience must be a positive duration, such as 90s or 12h");
    scenario_destroy(scenario);
}

TEST(the_grace_begins_when_a_member_starts_to_terminate)
{
    struct scenario *scenario =
        scenario_create("enqueue, allocate",
                        "gang, {name: reservation, arguments: {reservation.brokenGangGrace: 1m}}");

    given_node(scenario, "n1", GPUS(8));
    given_gang(scenario, "gang", .members = 2, .each = GPUS(4), .on = "n1,n1");
    given_change(scenario, KIND_POD, "gang-1", "metadata: {deletionTimestamp: " AT("00:05") "}");
    when_cycle_runs(scenario);
    then_deadline_is(scenario, MINUTE_MS);
    scenario_destroy(scenario);
}
