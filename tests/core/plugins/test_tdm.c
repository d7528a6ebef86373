#include "tests/core/plugins/node_checks.h"
#include "tests/core/plugins/queue_checks.h"

#define BORROWS "metadata: {annotations: {volcano.sh/revocable-zone: '*'}}"
#define FIRM "metadata: {annotations: {volcano.sh/preemptable: 'false'}}"
#define TDM(window) "{name: tdm, arguments: {tdm.revocable-zone.z: '" window "'}}"

/* n1 is the cluster's own, and n2 is lent. It is midnight. */
static struct scenario *lent_scenario(const char *actions, const char *tiers)
{
    struct scenario *scenario = scenario_create(actions, tiers);

    given_node(scenario, "n1", "cpu: 4");
    given_node(scenario, "n2", "cpu: 4");
    given_labels(scenario, "n2", "volcano.sh/revocable-zone: z");
    return scenario;
}

TEST(a_lent_node_takes_only_pods_that_accept_it_and_only_while_its_zone_is_open)
{
    struct scenario *scenario = lent_scenario("enqueue, allocate", TDM("1:00-02:00"));

    given_node(scenario, "n3", "cpu: 4");
    given_labels(scenario, "n3", "volcano.sh/revocable-zone: other");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .pod = BORROWS);
    given_gang(scenario, "b", .members = 1, .each = "cpu: 1");
    then_filters_say(scenario, "a-0", "ok revocable-zone-closed! revocable-zone-unknown!");
    then_scores_are(scenario, "a-0", "0 0 0");
    when_time_passes(scenario, 2 * HOUR_MS + 999);
    then_filters_say(scenario, "a-0", "ok ok revocable-zone-unknown!");
    then_filters_say(scenario, "b-0", "ok revocable-node! revocable-zone-unknown!");
    then_scores_are(scenario, "a-0", "0 100 0");
    then_scores_are(scenario, "b-0", "0 0 0");
    when_time_passes(scenario, 1);
    ck_assert_ptr_nonnull(strstr(probe_complaints(scenario, "a-0"),
                                 "current time beyond revocable zone z:1:00-02:00"));
    scenario_destroy(scenario);
}

TEST(a_waiting_pod_is_placed_when_the_window_opens_in_local_time)
{
    struct scenario *scenario = lent_scenario("enqueue, allocate", TDM("10:00-11:00"));
    struct settings settings = settings_default();

    settings.utc_offset_ms = 8 * HOUR_MS;
    given_settings(scenario, settings);
    when_deleted(scenario, KIND_NODE, "n1");
    given_gang(scenario, "a", .members = 1, .each = "cpu: 1", .pod = BORROWS);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    then_deadline_is(scenario, 2 * HOUR_MS);
    when_time_passes(scenario, 2 * HOUR_MS);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n2\n");
    scenario_destroy(scenario);
}

TEST(an_overnight_window_is_open_after_midnight_and_then_loses_a_pod_each_period)
{
    struct scenario *scenario = lent_scenario("shuffle", TDM("22:00-06:00"));
    const int64_t closing_ms = 6 * HOUR_MS + SECOND_MS;

    given_gang(scenario, "a", .members = 3, .each = "cpu: 1", .on = "n1,n2,n2", .pod = BORROWS);
    given_gang(scenario, "firm", .members = 1, .each = "cpu: 1", .on = "n2", .pod = FIRM);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    then_deadline_is(scenario, closing_ms);
    when_time_passes(scenario, closing_ms);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-1");
    when_writes_land(scenario);
    when_restarted(scenario);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    then_deadline_is(scenario, closing_ms + MINUTE_MS);
    when_time_passes(scenario, MINUTE_MS);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "a-2");

    when_writes_land(scenario);
    when_time_passes(scenario, HOUR_MS);
    when_cycle_runs(scenario);
    then_deadline_is(scenario, 0);
    ck_assert_int_eq(doc_count(&scenario->verdict.memory), 0);
    scenario_destroy(scenario);
}

static const struct {
    const char *annotation;
    const char *victims;
} BUDGETS[] = {
    {"volcano.sh/jdb-min-available: '1'", "a-0 a-1 a-2"},
    {"volcano.sh/jdb-min-available: 30%", "a-0 a-1"},
    {"volcano.sh/jdb-min-available: '4'", ""},
    {"volcano.sh/jdb-min-available: '5'", "a-0"},
    {"volcano.sh/jdb-max-unavailable: '3'", "a-0 a-1"},
    {"volcano.sh/jdb-max-unavailable: 20%", ""},
    {"volcano.sh/jdb-max-unavailable: some", ""},
};

TEST_EACH(a_job_loses_no_more_than_its_budget, COUNT_OF(BUDGETS))
{
    struct scenario *scenario = lent_scenario("shuffle", TDM("10:00-11:00"));

    given_gang(scenario, "a", .members = 5, .each = "cpu: 1", .on = "n2,n2,n2,n2",
               .group = arena_printf(&scenario->arena, "metadata: {annotations: {%s}}",
                                     BUDGETS[_i].annotation));
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, BUDGETS[_i].victims);
    scenario_destroy(scenario);
}

TEST_EACH(only_a_pod_that_is_not_preemptable_preempts_and_never_on_a_lent_node, 2)
{
    struct scenario *scenario = lent_scenario("enqueue, allocate, preempt", TDM("0:00-0:00"));

    given_gang(scenario, "a", .members = 2, .minimum = 1, .each = "cpu: 4", .on = "n1,n2");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 4", .pod = _i ? FIRM : "");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", _i ? "evict a-0 for b-0\n" : "");
    then_deadline_is(scenario, 0);
    scenario_destroy(scenario);
}

TEST(a_job_that_is_not_preemptable_goes_first)
{
    struct scenario *scenario = lent_scenario("enqueue, allocate", TDM("10:00-11:00"));

    given_gang(scenario, "a", .members = 1, .each = "cpu: 4",
               .group = "metadata: {annotations: {volcano.sh/preemptable: 'true'}}");
    given_gang(scenario, "b", .members = 1, .each = "cpu: 4");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind b-0 to n1\n");
    scenario_destroy(scenario);
}

static const char *const MALFORMED[] = {
    TDM("10:00"),
    TDM("24:00-01:00"),
    TDM("10:60-11:00"),
    TDM("10:0-11:00"),
    TDM("1-2-3"),
    TDM(""),
    "{name: tdm, arguments: {tdm.revocable-zone.z: 7}}",
};

TEST_EACH(a_malformed_window_is_an_error, COUNT_OF(MALFORMED))
{
    struct scenario *scenario = scenario_create("allocate", "gang");

    ck_assert_str_eq(probe_conf(scenario, MALFORMED[_i]),
                     "error: \"tdm.revocable-zone.z\" must be a window such as 22:00-06:00\n");
    ck_assert_str_eq(probe_conf(scenario, "{name: tdm, arguments: {tdm.evict.period: 60}}"),
                     "error: \"tdm.evict.period\" must be a duration such as 1m\n");
    scenario_destroy(scenario);
}
