/* The plugins that read NodeUsage objects: usage and rescheduling. */
#include "tests/core/plugins/node_checks.h"
#include "tests/core/plugins/queue_checks.h"

#define USAGE(arguments) "{name: usage, arguments: {" arguments "}}"
#define CPU_ONLY "usage.weight: 1, memory.weight: 0, "
#define RESCHEDULING(arguments) "{name: rescheduling, arguments: {" arguments "}}"
#define STRATEGY(params) "strategies: [{name: lowNodeUtilization, params: {" params "}}]"
#define LEVELLING                                                                                \
    STRATEGY("thresholds: {cpu: 50, memory: 50}, targetThresholds: {cpu: 60, memory: 60, pods: " \
             "9}")
#define ACTIVE RESCHEDULING("interval: 1m, metricsPeriod: 10m, " LEVELLING)

static void given_sample(struct scenario *scenario, const char *node, double cpu, double memory)
{
    given(scenario,
          "{kind: NodeUsage, metadata: {name: %s},"
          " status: {time: '%s', cpuPercent: '%g', memoryPercent: '%g'}}",
          node, time_format(scenario->now_ms).text, cpu, memory);
}

static struct scenario *three_nodes(const char *actions, const char *tiers)
{
    struct scenario *scenario = scenario_create(actions, tiers);

    given_node(scenario, "n1", "cpu: 10, memory: 10Gi");
    given_node(scenario, "n2", "cpu: 10, memory: 10Gi");
    given_node(scenario, "n3", "cpu: 10, memory: 10Gi");
    return scenario;
}

TEST(a_node_above_a_threshold_is_refused_and_the_least_loaded_scores_best)
{
    struct scenario *scenario = three_nodes("enqueue, allocate", USAGE("thresholds: {mem: 50}"));

    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    given_sample(scenario, "n1", 80, 50);
    given_sample(scenario, "n2", 10, 30);
    then_filters_say(scenario, "a-0", "ok ok ok");
    then_scores_are(scenario, "a-0", "175 400 0");
    given_sample(scenario, "n1", 80.001, 99);
    given_sample(scenario, "n2", 10, 51);
    then_filters_say(scenario, "a-0", "cpu-load! memory-load! ok");
    scenario_destroy(scenario);
}

TEST(a_sample_stops_counting_after_five_minutes_and_a_cycle_is_due_then)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "usage");

    given_node(scenario, "n1", "cpu: 10");
    given_sample(scenario, "n1", 95, 0);
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    when_time_passes(scenario, 5 * MINUTE_MS);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    then_deadline_is(scenario, 5 * MINUTE_MS + 1);
    when_time_passes(scenario, 1);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(pods_placed_in_a_cycle_count_at_once_but_an_undone_gang_does_not)
{
    struct scenario *scenario = three_nodes("enqueue, allocate", "gang | usage");

    given_sample(scenario, "n1", 10, 0);
    given_sample(scenario, "n2", 0, 0);
    given_sample(scenario, "n3", 90, 0);
    given_gang(scenario, "a", .members = 3, .each = "cpu: 9");
    given_gang(scenario, "b", .members = 3, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind b-0 to n2\nbind b-1 to n2\nbind b-2 to n1\n");
    scenario_destroy(scenario);
}

#define LIMITED \
    "spec: {containers: [{name: main, resources: {requests: {cpu: 1}, limits: {cpu: 3}}}]}"

static const struct {
    const char *tiers;
    const char *each;
    const char *pod;
    const char *scores; /* Of nodes at 0% and 60%, with one such pod each. */
} ESTIMATES[] = {
    {USAGE(CPU_ONLY), "cpu: 1", "", "93 31.6 0"},
    {USAGE(CPU_ONLY), "", "", "97.5 37 0"},
    {USAGE(CPU_ONLY "estimator: {be_cpu: 1000, risk_factor: 2}"), "", "", "90 20 0"},
    {USAGE(CPU_ONLY "estimator: {be_cpu: '2', risk_threshold: 0.7}"), "", "", "80 20 0"},
    {USAGE(CPU_ONLY "estimator: {request_ratio: 1}"), "cpu: 1", "", "90 30 0"},
    {USAGE(CPU_ONLY "estimator: {request_ratio: 1, burst_ratio: 0.5}"), "", LIMITED, "80 16 0"},
    {USAGE(CPU_ONLY), "cpu: 1", "status: {startTime: '2025-12-31T23:59:31Z'}", "93 31.6 0"},
    {USAGE(CPU_ONLY), "cpu: 1", "status: {startTime: '2025-12-31T23:59:29Z'}", "100 40 0"},
    {USAGE("cpu.weight: 0, memory.weight: 0"), "cpu: 1", "", "0 0 0"},
};

TEST_EACH(pods_that_a_sample_cannot_show_yet_are_estimated, COUNT_OF(ESTIMATES))
{
    struct scenario *scenario = three_nodes("enqueue, allocate", ESTIMATES[_i].tiers);

    given_sample(scenario, "n1", 0, 0);
    given_sample(scenario, "n2", 60, 0);
    given_gang(scenario, "new", .members = 2, .each = ESTIMATES[_i].each, .on = "n1,n2",
               .pod = ESTIMATES[_i].pod);
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1");
    then_scores_are(scenario, "a-0", ESTIMATES[_i].scores);
    scenario_destroy(scenario);
}

/* n1 is at 95%, with four pods that each ask for a fifth of it. */
static struct scenario *lopsided(const char *tiers)
{
    struct scenario *scenario = three_nodes("shuffle", tiers);

    given_gang(scenario, "a", .members = 1, .each = "cpu: 2", .on = "n1", .priority = 9);
    given_gang(scenario, "b", .members = 1, .on = "n1",
               .pod = "spec: {containers: [{name: main, resources:"
                      " {requests: &all {cpu: 2, memory: 1Mi}, limits: *all}}]}");
    given_gang(scenario, "c", .members = 2, .each = "cpu: 2", .on = "n1,n1");
    given_sample(scenario, "n1", 95, 10);
    when_cycle_runs(scenario);
    return scenario;
}

TEST(a_hot_node_sheds_its_least_valued_pods_once_an_interval)
{
    struct scenario *scenario = lopsided(ACTIVE);

    given_sample(scenario, "n2", 0, 0);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    then_deadline_is(scenario, MINUTE_MS + 1);
    when_time_passes(scenario, MINUTE_MS + 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "c-0 c-1");
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    when_time_passes(scenario, MINUTE_MS + 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "b-0 a-0");
    scenario_destroy(scenario);
}

TEST(eviction_stops_when_the_cool_nodes_are_full)
{
    struct scenario *scenario = lopsided(ACTIVE);

    given_sample(scenario, "n2", 45, 0);
    when_time_passes(scenario, 2 * MINUTE_MS);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "c-0");
    scenario_destroy(scenario);
}

TEST_EACH(nothing_is_evicted_or_remembered_without_a_cool_node_and_fresh_samples, 4)
{
    struct scenario *scenario =
        lopsided(_i == 3 ? RESCHEDULING("interval: 1m, " LEVELLING) : ACTIVE);

    if (_i)
        given_sample(scenario, "n2", 0, 0);
    if (_i == 1)
        given_change(scenario, KIND_NODE, "n2", "spec: {unschedulable: true}");
    when_time_passes(scenario, (_i == 2 ? 6 : 2) * MINUTE_MS);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    then_deadline_is(scenario, 0);
    ck_assert_int_eq(doc_count(&scenario->verdict.memory), 0);
    scenario_destroy(scenario);
}

static const char *const FINDINGS[][2] = {
    {ACTIVE, ""},
    {USAGE("thresholds: {cpu: 0, mem: 100}, estimator: {be_mem: 1Gi, risk_factor: 1}"), ""},
    {USAGE("thresholds: 80"), "error: \"thresholds\" must be a map\n"},
    {USAGE("thresholds: {cpu: high}"), "error: \"cpu\" must be an integer\n"},
    {USAGE("thresholds: {cpu: 101}"),
     "ignored: \"cpu\" must be from 0 to 100, so its default applies\n"},
    {USAGE("thresholds: {cpus: 1}"), "ignored: unknown key \"cpus\"; did you mean \"cpu\"?\n"},
    {USAGE("usage.weight: 1.5"), "error: \"usage.weight\" must be an integer\n"},
    {USAGE("estimator: {be_cpu: lots}"),
     "error: \"be_cpu\" must be a quantity or an integer, and not negative\n"},
    {RESCHEDULING("interval: 5"), "error: \"interval\" must be a duration such as 5m\n"},
    {RESCHEDULING("strategies: all"), "error: \"strategies\" must be a list\n"},
    {RESCHEDULING("strategies: [all]"), "error: a strategy must be a map with a name\n"},
    {RESCHEDULING("strategies: [{name: offlineOnly}]"),
     "ignored: unknown strategy \"offlineOnly\"\n"},
    {RESCHEDULING(STRATEGY("thresholds: {cpu: 20.5}")), "error: \"cpu\" must be an integer\n"},
};

TEST_EACH(malformed_arguments_are_named, COUNT_OF(FINDINGS))
{
    struct scenario *scenario = scenario_create("allocate", "gang");

    ck_assert_str_eq(probe_conf(scenario, FINDINGS[_i][0]), FINDINGS[_i][1]);
    scenario_destroy(scenario);
}
