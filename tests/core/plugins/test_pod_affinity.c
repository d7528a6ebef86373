#include "core/model/pod_index.h"
#include "tests/core/plugins/node_checks.h"

#define TERM(job, key) "{labelSelector: {matchLabels: {job: " job "}}, topologyKey: " key "}"
#define NEAR(terms) "affinity: {podAffinity: {" HARD ": [" terms "]}}"
#define APART(terms) "affinity: {podAntiAffinity: {" HARD ": [" terms "]}}"
#define WEIGHTED(weight, term) "{weight: " #weight ", podAffinityTerm: " term "}"
#define SPEC(fields) "spec: {" fields "}"

TEST(affinity_needs_a_matching_pod_in_the_domain)
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given_foreign_pod(scenario, "default", "db", "a2", "");
    given_gang(scenario, "probe", .members = 1, .pod = SPEC(NEAR(TERM("db", ZONE))));
    then_filters_say(scenario, "probe-0", "ok ok pod-affinity! pod-affinity!");
    given_change(scenario, KIND_POD, "db-on-a2", "metadata: {labels: {job: other}}");
    then_filters_say(scenario, "probe-0",
                     "pod-affinity! pod-affinity! pod-affinity! pod-affinity!");
    scenario_destroy(scenario);
}

TEST(only_a_pod_that_matches_all_affinity_terms_counts)
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given_foreign_pod(scenario, "default", "db", "a1", "");
    given_foreign_pod(scenario, "default", "db", "b1", "");
    given_change(scenario, KIND_POD, "db-on-b1", "metadata: {labels: {tier: fast}}");
    given_gang(
        scenario, "probe", .members = 1,
        .pod = SPEC(NEAR(TERM(
            "db", ZONE) ", {labelSelector: {matchLabels: {tier: fast}}, topologyKey: " HOST "}")));
    then_filters_say(scenario, "probe-0", "pod-affinity! pod-affinity! ok pod-affinity!");
    scenario_destroy(scenario);
}

TEST(the_first_pod_of_its_kind_may_start_in_any_domain_and_the_rest_follow)
{
    struct scenario *scenario = zoned_scenario("enqueue, allocate", "gang, predicates, nodeorder");

    given_gang(scenario, "ring", .members = 3, .each = "cpu: 1",
               .pod = SPEC(NEAR(TERM("ring", ZONE))));
    then_filters_say(scenario, "ring-0", "ok ok ok pod-affinity!");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind ring-0 to a1\nbind ring-1 to a2\nbind ring-2 to a1\n");
    scenario_destroy(scenario);
}

TEST(anti_affinity_works_both_ways_and_spares_a_node_without_the_key)
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given_foreign_pod(scenario, "default", "db", "a1", "");
    given_foreign_pod(scenario, "default", "db", "x1", "");
    given_foreign_pod(scenario, "default", "shy", "b1", APART(TERM("probe", ZONE)));
    given_gang(scenario, "probe", .members = 1, .pod = SPEC(APART(TERM("db", ZONE))));
    then_filters_say(scenario, "probe-0",
                     "pod-anti-affinity pod-anti-affinity existing-anti-affinity ok");
    when_deleted(scenario, KIND_POD, "shy-on-b1");
    given_change(scenario, KIND_POD, "db-on-a1", "status: {phase: Succeeded}");
    then_filters_say(scenario, "probe-0", "ok ok ok ok");
    scenario_destroy(scenario);
}

TEST(a_pod_placed_in_this_cycle_repels_others)
{
    struct scenario *scenario = zoned_scenario("enqueue, allocate", "predicates");

    given_gang(scenario, "first", .members = 1, .each = "cpu: 1",
               .pod = SPEC(APART(TERM("second", ZONE))));
    given_gang(scenario, "second", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind first-0 to a1\nbind second-0 to b1\n");
    scenario_destroy(scenario);
}

TEST(a_gang_that_is_rolled_back_repels_nobody)
{
    struct scenario *scenario = zoned_scenario("enqueue, allocate", "gang, predicates");
    const char *alone = SPEC(APART("{labelSelector: {}, topologyKey: " HOST "}"));

    given_gang(scenario, "first", .members = 5, .each = "cpu: 1", .pod = alone);
    given_gang(scenario, "second", .members = 2, .each = "cpu: 1", .pod = alone);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind second-0 to a1\nbind second-1 to a2\n");
    scenario_destroy(scenario);
}

static const struct {
    const char *scope;
    const char *expected;
} SCOPES[] = {
    {"", "pod-anti-affinity ok ok ok"},
    {"namespaces: [red]", "ok pod-anti-affinity ok ok"},
    {"namespaceSelector: {matchLabels: {team: blue}}", "ok ok pod-anti-affinity ok"},
    {"namespaces: [red], namespaceSelector: {matchLabels: {team: blue}}",
     "ok pod-anti-affinity pod-anti-affinity ok"},
    {"namespaceSelector: {}", "pod-anti-affinity pod-anti-affinity pod-anti-affinity ok"},
    {"namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [blue]}]}",
     "pod-anti-affinity pod-anti-affinity pod-anti-affinity ok"},
};

TEST_EACH(a_term_looks_into_the_namespaces_that_it_names_or_selects, COUNT_OF(SCOPES))
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given(scenario, "{kind: Namespace, metadata: {name: blue, labels: {team: blue}}}");
    given_foreign_pod(scenario, "default", "db", "a1", "");
    given_foreign_pod(scenario, "red", "db", "a2", "");
    given_foreign_pod(scenario, "blue", "db", "b1", "");
    given_gang(scenario, "probe", .members = 1,
               .pod = arena_printf(&scenario->arena, SPEC(APART(TERM("db", HOST ", %s"))),
                                   SCOPES[_i].scope));
    then_filters_say(scenario, "probe-0", SCOPES[_i].expected);
    scenario_destroy(scenario);
}

TEST(an_existing_pods_namespace_selector_can_exclude)
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given_foreign_pod(
        scenario, "red", "shy", "a1",
        APART(TERM(
            "probe", HOST
            ", namespaceSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}")));
    given_gang(scenario, "probe", .members = 1);
    then_filters_say(scenario, "probe-0", "existing-anti-affinity ok ok ok");
    given(scenario, "{kind: Namespace, metadata: {name: default, labels: {team: blue}}}");
    then_filters_say(scenario, "probe-0", "ok ok ok ok");
    scenario_destroy(scenario);
}

TEST(a_pod_with_an_invalid_selector_is_not_placed)
{
    struct scenario *scenario = zoned_scenario("enqueue, allocate", "predicates");

    given_gang(
        scenario, "probe", .members = 1, .each = "cpu: 1",
        .pod = SPEC(APART(
            "{labelSelector: {matchExpressions: [{key: job, operator: Near}]}, topologyKey: " HOST
            "}")));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "bind unschedulable", "unschedulable probe: invalid-object\n");
    scenario_destroy(scenario);
}

TEST(preferences_of_both_sides_are_added_and_scaled)
{
    struct scenario *scenario = zoned_scenario("allocate", NODEORDER_ONLY("podaffinity.weight: 2"));

    given_foreign_pod(scenario, "default", "db", "a1", "");
    given_foreign_pod(scenario, "default", "fan", "a2",
                      "affinity: {podAffinity: {" SOFT
                      ": [" WEIGHTED(10, TERM("probe", HOST)) "]}}");
    given_foreign_pod(scenario, "default", "noisy", "b1", NEAR(TERM("probe", HOST)));
    given_gang(scenario, "probe", .members = 1);
    then_scores_are(scenario, "probe-0", "0 200 0 0");
    given_change(scenario, KIND_POD, "probe-0",
                 SPEC("affinity: {podAffinity: {" SOFT ": [" WEIGHTED(
                     20, TERM("db", ZONE)) "]},"
                                           " podAntiAffinity: {" SOFT
                                           ": [" WEIGHTED(10, TERM("noisy", HOST)) "]}}"));
    then_scores_are(scenario, "probe-0", "150 200 0 50"); /* Of 20, 30, -10 and 0. */
    scenario_destroy(scenario);
}

TEST_EACH(a_dry_run_of_preemption_sees_its_victims_leave_only_if_predicates_is_told, 2)
{
    struct scenario *scenario = scenario_create("allocate", "priority");

    given_conf(
        scenario, NULL,
        arena_printf(
            &scenario->arena,
            "{actions: 'enqueue, allocate, preempt', tiers: [{plugins: [{name: priority},"
            " {name: predicates, enablePreemptable: false, enabledAllocatable: %s}]}],"
            " configurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: true}}]}",
            _i ? "true" : "false"));
    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "old", .members = 1, .each = "cpu: 1", .on = "n1");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 1", .priority = 5,
               .pod = SPEC(APART(TERM("old", HOST))));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", _i ? "evict old-0 for new-0\n" : "");
    scenario_destroy(scenario);
}

TEST(more_label_keys_than_are_indexed_change_no_answer)
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");
    const char *labels = "";

    given_foreign_pod(scenario, "default", "db", "a2", "");
    for (int i = 0; i < POD_INDEX_KEY_LIMIT + 2; i++)
        labels = arena_printf(&scenario->arena, "%skey%d: set, ", labels, i);
    given_change(scenario, KIND_POD, "db-on-a2",
                 arena_printf(&scenario->arena, "metadata: {labels: {%s}}", labels));
    given_gang(scenario, "probe", .members = 1,
               .pod = arena_printf(
                   &scenario->arena,
                   SPEC(APART("{labelSelector: {matchLabels: {%s}}, topologyKey: " HOST "}")),
                   labels));
    then_filters_say(scenario, "probe-0", "ok pod-anti-affinity ok ok");
    when_deleted(scenario, KIND_POD, "db-on-a2");
    then_filters_say(scenario, "probe-0", "ok ok ok ok");
    scenario_destroy(scenario);
}

TEST(a_count_that_has_fallen_behind_the_log_is_made_afresh)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "gang, predicates");
    const char *alone = SPEC(APART(TERM("alone", HOST)));

    given_node(scenario, "n1", "cpu: 9000, pods: 9000");
    given_node(scenario, "n2", "cpu: 9000, pods: 9000");
    given_gang(scenario, "alone", .members = 2, .minimum = 1, .each = "cpu: 1", .pod = alone);
    given_gang(scenario, "crowd", .members = POD_INDEX_LOG_LENGTH / 2, .each = "cpu: 1");
    when_cycle_runs(scenario);

    const char *binds = scenario_decisions(scenario, "bind");
    ck_assert_ptr_eq(strstr(binds, "bind alone-0 to n1\nbind crowd-0"), binds);
    ck_assert_ptr_nonnull(strstr(binds, "bind alone-1 to n2\n"));
    scenario_destroy(scenario);
}

static uint32_t draw(uint64_t *seed, uint32_t bound)
{
    return (uint32_t)random_below(seed, (int)bound);
}

static const char *random_rules(struct arena *arena, uint64_t *seed)
{
    static const char *const selectors[] = {
        "{matchLabels: {team: t0}}",
        "{matchExpressions: [{key: team, operator: In, values: [t1, t2, t1]}]}",
        "{matchExpressions: [{key: team, operator: NotIn, values: [t0]}]}",
        "{matchLabels: {team: t2, job: g1}}"};
    static const char *const beginnings[] = {
        "affinity: {podAffinity: {" HARD ": [{",
        "affinity: {podAntiAffinity: {" HARD ": [{",
        "affinity: {podAffinity: {" SOFT ": [{weight: 7, podAffinityTerm: {",
        "affinity: {podAntiAffinity: {" SOFT ": [{weight: 9, podAffinityTerm: {",
        "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, ",
        "topologySpreadConstraints: [{maxSkew: 2, whenUnsatisfiable: ScheduleAnyway, "};
    static const char *const endings[] = {"}]}}", "}]}}", "}}]}}", "}}]}}", "}]", "}]"};
    uint32_t type = draw(seed, COUNT_OF(beginnings));
    const char *selector = selectors[draw(seed, COUNT_OF(selectors))];
    const char *key = draw(seed, 2) ? HOST : ZONE;

    return arena_printf(
        arena, "metadata: {labels: {team: t%u}}, spec: {%slabelSelector: %s, topologyKey: %s%s}",
        draw(seed, 3), beginnings[type], selector, key, endings[type]);
}

/* Each cycle of a scenario is also decided plainly and from a checkpoint. */
TEST_EACH(kept_counts_agree_with_recounting_on_random_clusters, 20)
{
    struct scenario *scenario =
        zoned_scenario("enqueue, allocate, preempt", "priority, gang | predicates, nodeorder");
    uint64_t seed = (uint64_t)_i;
    size_t bound = 0;

    given_gang(scenario, "base", .members = 2, .minimum = 1, .each = "cpu: 2",
               .pod = "metadata: {labels: {team: t0}}");
    for (int i = 0; i < 12; i++) {
        struct gang gang = {
            .minimum = 1, .each = "cpu: 2", .pod = random_rules(&scenario->arena, &seed)};

        gang.members = 1 + (int)draw(&seed, 4);
        gang.minimum += (int)draw(&seed, (uint32_t)gang.members);
        gang.priority = (int)draw(&seed, 3);
        scenario_add_gang(scenario, arena_printf(&scenario->arena, "g%d", i), gang);
        if (i % 3 != 2)
            continue;
        when_cycle_runs(scenario);
        bound += strlen(scenario_decisions(scenario, "bind"));
        when_writes_land(scenario);
    }
    ck_assert_uint_gt(bound, 0);
    scenario_destroy(scenario);
}
