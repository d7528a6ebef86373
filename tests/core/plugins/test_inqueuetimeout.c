#include "tests/core/plugins/queue_checks.h"

#include "core/base/text.h"

#define TIMEOUT_WITH(rest) "{name: inqueuetimeout, " rest "}"
#define TIMEOUT TIMEOUT_WITH("arguments: {inqueue-timeout: 1m}")
#define ADMITTED                                                                \
    "status: {phase: Inqueue, conditions: [{type: Inqueued, reason: Enqueued, " \
    "lastTransitionTime: '2026-01-01T00:00:00Z'}]}"
#define STUCK .members = 1, .each = "cpu: 8", .reserves = true
#define WITH_TIMEOUT(text) \
    "metadata: {annotations: {volcano.sh/inqueue-timeout: " text "}}, " ADMITTED

static const char *const KEEPERS[] = {TIMEOUT ", proportion", TIMEOUT ", capacity",
                                      TIMEOUT ", {name: capacity, enableHierarchy: true}",
                                      TIMEOUT ", overcommit"};

TEST_EACH(a_dequeue_frees_the_reservation_in_the_same_cycle, COUNT_OF(KEEPERS))
{
    struct scenario *scenario = scenario_create("enqueue, allocate", KEEPERS[_i]);

    given_node(scenario, "n1", "cpu: 4");
    given_node(scenario, "n2", "cpu: 4");
    given_queue(scenario, "root", "capability: {cpu: 8}");
    given_queue(scenario, "other", "");
    given_gang(scenario, "big", STUCK, .queue = _i == 2 ? "other" : "default", .group = ADMITTED);
    given_gang(scenario, "next", .minimum = 1, .group = "spec: {minResources: {cpu: 8}}");
    given_gang(scenario, "third", .minimum = 1, .group = "spec: {minResources: {cpu: 2}}");
    when_time_passes(scenario, 60000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "");
    then_names_are(scenario, ENQUEUE, "");
    then_deadline_is(scenario, 60001);

    when_time_passes(scenario, 1000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "big");
    then_names_are(scenario, ENQUEUE, "next");
    ARRAY_EACH (decision, &scenario->verdict.decisions) {
        if (decision->type == DECISION_DEQUEUE) {
            ck_assert_int_eq(decision->reason.code, REASON_INQUEUE_TIMEOUT);
            ck_assert_int_eq(decision->reason.needed, 61000);
            ck_assert_int_eq(decision->reason.limit, 60000);
        }
    }
    scenario_destroy(scenario);
}

TEST(the_annotation_outranks_the_argument_unless_it_is_bad)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIMEOUT);

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "bad", STUCK, .group = WITH_TIMEOUT("0s"));
    given_gang(scenario, "long", STUCK, .group = WITH_TIMEOUT("1h"));
    given_gang(scenario, "short", STUCK, .group = WITH_TIMEOUT("10s"));
    when_cycle_runs(scenario);
    when_time_passes(scenario, 11000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "short");
    when_time_passes(scenario, 50000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "bad");

    int warnings = 0;
    when_reports_are_taken(scenario);
    ARRAY_EACH (write, &scenario->writes) {
        if ((*write)->notice.reason &&
            text_equal((*write)->notice.reason, "InvalidInqueueTimeout")) {
            ck_assert_str_eq((*write)->name, "bad");
            warnings++;
        }
    }
    ck_assert_int_eq(warnings, 1);
    scenario_destroy(scenario);
}

TEST_EACH(nothing_is_timed_without_a_timeout_or_with_the_switch_off, 2)
{
    struct scenario *scenario = scenario_create(
        "enqueue, allocate",
        _i ? TIMEOUT_WITH("")
           : TIMEOUT_WITH("enableJobEnqueued: false, arguments: {inqueue-timeout: 1m}"));

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "big", STUCK, .group = ADMITTED);
    when_cycle_runs(scenario);
    then_deadline_is(scenario, 0);
    when_time_passes(scenario, 61000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "");
    scenario_destroy(scenario);
}

TEST(a_job_with_a_bound_pod_is_spared_and_one_without_pods_is_not)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIMEOUT);

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "begun", .members = 1, .minimum = 2, .on = "n1", .group = ADMITTED);
    given_gang(scenario, "empty", .minimum = 1, .group = ADMITTED);
    when_cycle_runs(scenario);
    then_deadline_is(scenario, 60001);
    when_time_passes(scenario, 61000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "empty");
    scenario_destroy(scenario);
}

TEST(the_first_cycle_of_a_term_gives_every_job_a_try)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIMEOUT);

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "big", STUCK, .group = ADMITTED);
    when_time_passes(scenario, 600000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "");
    then_deadline_is(scenario, 600001);

    when_time_passes(scenario, 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "big");
    scenario_destroy(scenario);
}

TEST(a_job_that_has_been_promised_room_gets_twice_the_time)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIMEOUT ", gang");

    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "leaving", .members = 1, .each = "cpu: 1", .on = "n1",
               .pod = "metadata: {deletionTimestamp: \"2026-01-01T01:00:00Z\"}");
    given_gang(scenario, "big", STUCK, .group = ADMITTED);
    when_cycle_runs(scenario);
    then_names_are(scenario, PIPELINE, "big-0");
    then_deadline_is(scenario, 120001);

    when_time_passes(scenario, 120000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "");
    when_time_passes(scenario, 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, "big");
    scenario_destroy(scenario);
}

static const char *const BAD_ARGUMENTS[] = {TIMEOUT_WITH("arguments: {inqueue-timeout: 60}"),
                                            TIMEOUT_WITH("arguments: {inqueue-timeout: soon}"),
                                            TIMEOUT_WITH("arguments: {inqueue-timeout: -1m}")};

TEST_EACH(a_bad_argument_makes_the_conf_invalid, COUNT_OF(BAD_ARGUMENTS))
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIMEOUT);

    ck_assert_str_eq(load_doubtful_conf(scenario, "enqueue", BAD_ARGUMENTS[_i]),
                     "error: inqueue-timeout must be a positive duration, such as 90s or 5m");
    scenario_destroy(scenario);
}

TEST_EACH(a_group_with_too_few_finished_pods_left_times_out, 2)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", TIMEOUT);

    given_node(scenario, "n1", "cpu: 4");
    given_gang(scenario, "left", .members = 1 + _i, .minimum = 2, .each = "cpu: 1",
               .reserves = true, .group = ADMITTED, .pod = "status: {phase: Succeeded}");
    when_cycle_runs(scenario);
    when_time_passes(scenario, 61000);
    when_cycle_runs(scenario);
    then_names_are(scenario, DEQUEUE, _i ? "" : "left");
    scenario_destroy(scenario);
}
