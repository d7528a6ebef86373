#include "tests/core/plugins/queue_checks.h"

#define WEB "spec: {selector: {matchLabels: {job: web}}}, "

static void given_rivals(struct scenario *scenario, const char *pod)
{
    given_gang(scenario, "web", .members = 2, .each = "cpu: 1", .on = "n1,n1", .pod = pod);
    given_gang(scenario, "train", .members = 1, .each = "cpu: 2", .priority = 100);
}

static const struct {
    const char *budget;
    const char *evicted;
} BUDGETS[] = {
    {WEB "status: {disruptionsAllowed: 2}", "web-1 web-0"},
    {WEB "status: {disruptionsAllowed: 1}", ""},
    {WEB "status: {disruptionsAllowed: 1, disruptedPods: {web-0: \"2026-01-01T00:00:00Z\"}}",
     "web-1 web-0"},
    {"spec: {selector: {matchLabels: {job: other}}}", "web-1 web-0"},
    {"spec: {selector: {}}", "web-1 web-0"},
};

TEST_EACH(victims_stay_within_the_budgets_that_cover_them, COUNT_OF(BUDGETS))
{
    struct scenario *scenario = scenario_create("enqueue, preempt", "priority, pdb");

    given_node(scenario, "n1", "cpu: 2");
    given_rivals(scenario, NULL);
    given(scenario, "{kind: PodDisruptionBudget, metadata: {name: budget}, %s}",
          BUDGETS[_i].budget);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, BUDGETS[_i].evicted);
    scenario_destroy(scenario);
}

TEST(budgets_are_not_read_without_their_feature_gate)
{
    struct scenario *scenario = scenario_create("enqueue, preempt", "priority, pdb");
    struct settings settings = settings_default();

    settings.disruption_budgets = false;
    given_settings(scenario, settings);
    given_node(scenario, "n1", "cpu: 2");
    given_rivals(scenario, NULL);
    given(scenario, "{kind: PodDisruptionBudget, metadata: {name: budget}, " WEB
                    "status: {disruptionsAllowed: 0}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "web-1 web-0");
    scenario_destroy(scenario);
}

TEST(shuffle_evicts_nobody_on_account_of_a_budget)
{
    struct scenario *scenario = scenario_create("shuffle", "pdb");

    given_node(scenario, "n1", "cpu: 2");
    given_rivals(scenario, NULL);
    given(scenario, "{kind: PodDisruptionBudget, metadata: {name: budget}, " WEB
                    "status: {disruptionsAllowed: 2}}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    scenario_destroy(scenario);
}

TEST(a_pod_without_labels_is_no_victim)
{
    struct scenario *scenario = scenario_create("enqueue, preempt", "priority, pdb");

    given_node(scenario, "n1", "cpu: 2");
    given_rivals(scenario, "metadata: {labels: null}");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    scenario_destroy(scenario);
}
