#include "core/plugins/nodes/logarithm.h"
#include "tests/core/plugins/node_checks.h"

#define WEB "labelSelector: {matchLabels: {job: web}}"
#define CONSTRAINT(when, key, fields) \
    "{maxSkew: 1, whenUnsatisfiable: " when ", topologyKey: " key ", " fields "}"
#define SPREAD(when, key, fields) "topologySpreadConstraints: [" CONSTRAINT(when, key, fields) "]"
#define MUST_SPREAD(fields) SPREAD("DoNotSchedule", ZONE, fields)
#define SPREAD_ONLY NODEORDER_ONLY("podtopologyspread.weight: 1")

/* The pod web-0, which joins one on a1. */
static struct scenario *web_scenario(const char *tiers, const char *spec)
{
    struct scenario *scenario = zoned_scenario("allocate", tiers);

    given_foreign_pod(scenario, "default", "web", "a1", "");
    given_foreign_pod(scenario, "elsewhere", "web", "b1", "");
    given_gang(scenario, "web", .members = 1,
               .pod = arena_printf(&scenario->arena,
                                   "metadata: {labels: {version: v2}}, spec: {%s}", spec));
    return scenario;
}

#define SKEWED "topology-spread topology-spread ok topology-spread!"
#define EVEN "ok ok ok topology-spread!"

static const struct {
    const char *spec;
    const char *expected;
} FILTERS[] = {
    {MUST_SPREAD(WEB), SKEWED},
    {MUST_SPREAD(WEB ", maxSkew: 2"), EVEN},
    {MUST_SPREAD(WEB ", matchLabelKeys: [version]"), EVEN},
    {MUST_SPREAD(WEB ", matchLabelKeys: [absent]"), SKEWED},
    {MUST_SPREAD("labelSelector: {}"), EVEN},
    {MUST_SPREAD(""), EVEN},
    {"nodeSelector: {" ZONE ": a}, " MUST_SPREAD(WEB), "ok ok node-affinity! node-affinity!"},
    {"nodeSelector: {" ZONE ": a}, " MUST_SPREAD(WEB ", minDomains: 2"),
     "topology-spread topology-spread node-affinity! node-affinity!"},
    {"nodeSelector: {" ZONE ": a}, " MUST_SPREAD(WEB ", nodeAffinityPolicy: Ignore"),
     "topology-spread topology-spread node-affinity! node-affinity!"},
    {SPREAD("ScheduleAnyway", ZONE, WEB), "ok ok ok ok"},
};

TEST_EACH(a_hard_constraint_bounds_the_skew, COUNT_OF(FILTERS))
{
    struct scenario *scenario = web_scenario("predicates", FILTERS[_i].spec);

    then_filters_say(scenario, "web-0", FILTERS[_i].expected);
    scenario_destroy(scenario);
}

TEST(a_terminating_pod_is_not_counted)
{
    struct scenario *scenario = web_scenario("predicates", MUST_SPREAD(WEB));

    given_change(scenario, KIND_POD, "web-on-a1",
                 "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
    then_filters_say(scenario, "web-0", EVEN);
    scenario_destroy(scenario);
}

TEST_EACH(a_tainted_domain_is_left_out_only_if_taints_are_honoured, 2)
{
    struct scenario *scenario = web_scenario(
        "predicates", _i ? MUST_SPREAD(WEB ", nodeTaintsPolicy: Honor") : MUST_SPREAD(WEB));

    then_filters_say(scenario, "web-0", SKEWED);
    given_change(scenario, KIND_NODE, "b1", "spec: {taints: [{key: down, effect: NoSchedule}]}");
    then_filters_say(scenario, "web-0",
                     _i ? "ok ok taints! topology-spread!"
                        : "topology-spread topology-spread taints! topology-spread!");
    scenario_destroy(scenario);
}

TEST(a_node_counts_only_if_it_has_the_keys_of_all_constraints)
{
    struct scenario *scenario =
        web_scenario("predicates", "topologySpreadConstraints: [" CONSTRAINT(
                                       "DoNotSchedule", ZONE, WEB) "," CONSTRAINT("DoNotSchedule",
                                                                                  "rack", WEB) "]");

    given_labels(scenario, "a2", "rack: r1");
    given_labels(scenario, "b1", "rack: r2");
    then_filters_say(scenario, "web-0", "topology-spread! ok ok topology-spread!");
    scenario_destroy(scenario);
}

TEST(a_gang_spreads_over_fewer_domains_than_it_has_pods)
{
    struct scenario *scenario = zoned_scenario("enqueue, allocate", "gang, predicates");

    given_gang(scenario, "web", .members = 4, .each = "cpu: 1",
               .pod = "spec: {" MUST_SPREAD(WEB) "}");
    when_cycle_runs(scenario);
    then_binds_are(scenario,
                   "bind web-0 to a1\nbind web-1 to b1\nbind web-2 to a1\nbind web-3 to b1\n");
    scenario_destroy(scenario);
}

static const struct {
    const char *spec;
    const char *expected;
} SCORES[] = {
    {SPREAD("ScheduleAnyway", ZONE, WEB), "0 0 100 0"},
    {SPREAD("ScheduleAnyway", ZONE, WEB ", maxSkew: 3"), "66 66 100 0"},    /* ln 4 + 2, and 2. */
    {SPREAD("ScheduleAnyway", HOST, WEB ", maxSkew: 3"), "50 100 100 100"}, /* ln 6 + 2, and 2. */
    {SPREAD("ScheduleAnyway", ZONE, ""), "100 100 100 0"},
    {MUST_SPREAD(WEB), "0 0 0 0"},
    {"", "0 0 0 0"},
};

TEST_EACH(a_soft_constraint_prefers_the_emptier_domain, COUNT_OF(SCORES))
{
    struct scenario *scenario = web_scenario(SPREAD_ONLY, SCORES[_i].spec);

    then_scores_are(scenario, "web-0", SCORES[_i].expected);
    scenario_destroy(scenario);
}

/* ln 6 + 2 + ln 5 + 4 rounds to 9, then 8, 6, and 2 for the node without a zone. */
#define BY_DEFAULT "22 33 55 100"

TEST(a_pod_behind_a_service_is_spread_by_default)
{
    struct scenario *scenario = web_scenario(SPREAD_ONLY, "");

    given(scenario, "{kind: Service, metadata: {name: web, namespace: elsewhere}, spec: {selector: "
                    "{job: web}}}");
    given(scenario, "{kind: Service, metadata: {name: external}}");
    then_scores_are(scenario, "web-0", "0 0 0 0");
    given(scenario, "{kind: Service, metadata: {name: web}, spec: {selector: {job: web}}}");
    then_scores_are(scenario, "web-0", BY_DEFAULT);
    given(scenario, "{kind: Service, metadata: {name: canary}, spec: {selector: {version: v2}}}");
    then_scores_are(scenario, "web-0", "33 33 33 100");
    given_change(scenario, KIND_SERVICE, "canary", "spec: {selector: {version: v3}}");
    then_scores_are(scenario, "web-0", BY_DEFAULT);
    when_deleted(scenario, KIND_SERVICE, "web");
    then_scores_are(scenario, "web-0", "0 0 0 0");
    scenario_destroy(scenario);
}

static const struct {
    const char *kind;
    const char *version;
    const char *selector;
} CONTROLLERS[] = {
    {"ReplicaSet", "apps/v1", "{matchLabels: {job: web}}"},
    {"StatefulSet", "apps/v1", "{matchExpressions: [{key: job, operator: Exists}]}"},
    {"ReplicationController", "v1", "{job: web}"},
};

TEST_EACH(a_controllers_pods_are_spread_by_default, COUNT_OF(CONTROLLERS))
{
    struct scenario *scenario = web_scenario(SPREAD_ONLY, "");

    given_change(scenario, KIND_POD, "web-0",
                 arena_printf(&scenario->arena,
                              "metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: web, "
                              "controller: true}]}",
                              CONTROLLERS[_i].version, CONTROLLERS[_i].kind));
    then_scores_are(scenario, "web-0", "0 0 0 0");
    given(scenario, "{kind: %s, metadata: {name: web}, spec: {selector: %s}}", CONTROLLERS[_i].kind,
          CONTROLLERS[_i].selector);
    then_scores_are(scenario, "web-0", BY_DEFAULT);
    scenario_destroy(scenario);
}

/* From Go 1.26 on x86-64. For 3, 14, 48 and 74, glibc differs in the last bit. */
TEST(the_logarithm_has_the_bits_of_gos)
{
    static const struct {
        uint32_t number;
        double expected;
    } values[] = {
        {1, 0},
        {2, 0x1.62e42fefa39efp-1},
        {3, 0x1.193ea7aad030ap+0},
        {7, 0x1.f2272ae325a57p+0},
        {14, 0x1.51cca16d7bba8p+1},
        {48, 0x1.ef8383c50bb74p+1},
        {74, 0x1.1375cd6fcab1cp+2},
        {2002, 0x1.e6858fcc43fa2p+2},
        {50002, 0x1.5a3bf38d989c9p+3},
    };

    for (size_t i = 0; i < COUNT_OF(values); i++)
        ck_assert_double_eq(logarithm(values[i].number), values[i].expected);
}
