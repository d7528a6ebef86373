#include "tests/core/plugins/node_checks.h"

#define PORT(fields) "containers: [{name: main, ports: [{" fields "}]}]"
#define NODE_TERMS(terms) "affinity: {nodeAffinity: {" HARD ": {nodeSelectorTerms: [" terms "]}}}"
#define MATCH(expression) "{matchExpressions: [{" expression "}]}"

static void given_probe(struct scenario *scenario, const char *spec)
{
    given_gang(scenario, "probe", .members = 1,
               .pod = arena_printf(&scenario->arena, "spec: {%s}", spec));
}

TEST(a_node_takes_no_more_pods_than_it_allows)
{
    struct scenario *scenario = scenario_create("allocate", "predicates");

    given_node(scenario, "n1", "pods: 1");
    given_node(scenario, "n2", "pods: 2");
    given_foreign_pod(scenario, "default", "old", "n1", "");
    given_foreign_pod(scenario, "default", "old", "n2", "");
    given_probe(scenario, "");
    then_filters_say(scenario, "probe-0", "pod-count ok");
    scenario_destroy(scenario);
}

static const struct {
    const char *spec;
    const char *expected;
} SELECTIONS[] = {
    {"nodeSelector: {" ZONE ": a}", "ok ok node-affinity! node-affinity!"},
    {NODE_TERMS(MATCH("key: " ZONE ", operator: NotIn, values: [a]")),
     "node-affinity! node-affinity! ok ok"},
    {NODE_TERMS(MATCH("key: " ZONE ", operator: DoesNotExist") "," MATCH(
         "key: generation, operator: Gt, values: ['3']")),
     "node-affinity! ok node-affinity! ok"},
    {NODE_TERMS("{matchFields: [{key: metadata.name, operator: In, values: [b1]}]}"),
     "node-affinity! node-affinity! ok node-affinity!"},
    {NODE_TERMS("{}"), "node-affinity! node-affinity! node-affinity! node-affinity!"},
};

TEST_EACH(a_pod_selects_nodes_by_label_and_name, COUNT_OF(SELECTIONS))
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given_labels(scenario, "a1", "generation: '3'");
    given_labels(scenario, "a2", "generation: '4'");
    given_probe(scenario, SELECTIONS[_i].spec);
    then_filters_say(scenario, "probe-0", SELECTIONS[_i].expected);
    scenario_destroy(scenario);
}

TEST(cordons_and_taints_must_be_tolerated)
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given_change(scenario, KIND_NODE, "a1", "spec: {unschedulable: true}");
    given_change(scenario, KIND_NODE, "a2",
                 "spec: {taints: [{key: gpu, value: h1, effect: NoSchedule}]}");
    given_change(scenario, KIND_NODE, "b1",
                 "spec: {taints: [{key: gpu, value: h2, effect: NoExecute}]}");
    given_change(scenario, KIND_NODE, "x1",
                 "spec: {taints: [{key: gpu, effect: PreferNoSchedule}]}");
    given_probe(scenario, "");
    then_filters_say(scenario, "probe-0", "cordon! taints! taints! ok");
    given_probe(scenario, "tolerations: [{key: gpu, value: h1}]");
    then_filters_say(scenario, "probe-0", "cordon! ok taints! ok");
    given_probe(scenario, "tolerations: [{operator: Exists, effect: NoSchedule}]");
    then_filters_say(scenario, "probe-0", "ok ok taints! ok");
    scenario_destroy(scenario);
}

TEST(host_ports_conflict_by_protocol_and_address)
{
    struct scenario *scenario = zoned_scenario("allocate", "predicates");

    given_foreign_pod(scenario, "default", "web", "a1", PORT("hostPort: 80"));
    given_foreign_pod(scenario, "default", "web", "a2", PORT("hostPort: 80, protocol: UDP"));
    given_foreign_pod(scenario, "default", "web", "b1", PORT("hostPort: 80, hostIP: 10.0.0.1"));
    given_foreign_pod(scenario, "default", "web", "x1", PORT("hostPort: 80, hostIP: 10.0.0.2"));
    given_probe(scenario, PORT("hostPort: 80, hostIP: 10.0.0.1"));
    then_filters_say(scenario, "probe-0", "host-ports ok host-ports ok");
    scenario_destroy(scenario);
}

static const struct {
    const char *name;
    const char *spec;
    const char *filter;
} SWITCHES[] = {
    {"NodeAffinity", "nodeSelector: {disk: ssd}", "node-affinity!"},
    {"NodePorts", PORT("hostPort: 80"), "host-ports"},
    {"TaintToleration", "tolerations: []", "taints!"},
    {"PodAffinity",
     "affinity: {podAntiAffinity: {" HARD ": [{labelSelector: {}, topologyKey: " HOST "}]}}",
     "pod-anti-affinity"},
    {"PodTopologySpread",
     "topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: "
     "DoNotSchedule}]",
     "topology-spread!"},
};

TEST_EACH(each_switch_turns_off_its_filter, COUNT_OF(SWITCHES))
{
    struct scenario *scenario = scenario_create("allocate", "predicates");
    struct arena *arena = &scenario->arena;
    const char *off = arena_printf(
        arena, "{name: predicates, arguments: {predicate.%sEnable: false}}", SWITCHES[_i].name);

    given_node(scenario, "n1", "cpu: 8");
    given_change(scenario, KIND_NODE, "n1", "spec: {taints: [{key: gpu, effect: NoSchedule}]}");
    given_foreign_pod(scenario, "default", "web", "n1", PORT("hostPort: 80"));
    given_probe(scenario,
                arena_printf(arena, "tolerations: [{operator: Exists}], %s", SWITCHES[_i].spec));
    then_filters_say(scenario, "probe-0", SWITCHES[_i].filter);
    given_conf(scenario, NULL, scenario_conf(scenario, "allocate", off));
    then_filters_say(scenario, "probe-0", "ok");
    scenario_destroy(scenario);
}
