#include "tests/core/plugins/node_checks.h"

#define ASKS(requests) "containers: [{name: main, resources: {requests: {" requests "}}}]"

/* n1 is empty, and n2 has half of its cpu and an eighth of its memory taken. */
static struct scenario *loaded_scenario(const char *tiers)
{
    struct scenario *scenario = scenario_create("allocate", tiers);

    given_node(scenario, "n1", "cpu: 8, memory: 8Gi");
    given_node(scenario, "n2", "cpu: 8, memory: 8Gi");
    given_foreign_pod(scenario, "default", "old", "n2", ASKS("cpu: 4, memory: 1Gi"));
    given_gang(scenario, "probe", .members = 1, .each = "cpu: 1, memory: 4Gi");
    return scenario;
}

static const struct {
    const char *tiers;
    const char *expected;
} LOADS[] = {
    {NODEORDER_ONLY("leastrequested.weight: 2"), "136 74"}, /* (87 + 50) / 2 and (37 + 37) / 2. */
    {NODEORDER_ONLY("mostrequested.weight: 1"), "31 62"},
    {NODEORDER_ONLY("balancedresource.weight: 1"), "65 84"}, /* From 100 to 81, and back. */
    {"nodeorder", "433 421"},
    {"binpack", "31.25 62.5"},
    {"{name: binpack, arguments: {binpack.weight: 2, binpack.cpu: 3}}", "43.75 125"},
    {"{name: binpack, arguments: {binpack.weight: 0}}", "0 0"},
};

TEST_EACH(load_is_scored_by_its_weights, COUNT_OF(LOADS))
{
    struct scenario *scenario = loaded_scenario(LOADS[_i].tiers);

    then_scores_are(scenario, "probe-0", LOADS[_i].expected);
    scenario_destroy(scenario);
}

TEST(least_requested_overlooks_the_pod_level_requests_of_the_pod_being_scored)
{
    struct scenario *scenario = loaded_scenario(NODEORDER_ONLY("leastrequested.weight: 1"));

    given_change(scenario, KIND_POD, "probe-0", "spec: {resources: {requests: {cpu: 4}}}");
    then_scores_are(scenario, "probe-0", "68 37");
    given_change(scenario, KIND_POD, "old-on-n2", "spec: {resources: {requests: {cpu: 7}}}");
    then_scores_are(scenario, "probe-0", "68 18");
    scenario_destroy(scenario);
}

TEST(binpack_weighs_the_further_resources_that_it_lists)
{
    struct scenario *scenario = scenario_create(
        "allocate",
        "{name: binpack, arguments: {binpack.resources: 'nvidia.com/gpu, example.com/nic',"
        " binpack.resources.nvidia.com/gpu: 3}}");

    given_node(scenario, "n1", "cpu: 8, nvidia.com/gpu: 2");
    given_node(scenario, "n2", "cpu: 8, nvidia.com/gpu: 8");
    given_gang(scenario, "probe", .members = 1, .each = "cpu: 2, nvidia.com/gpu: 2");
    then_scores_are(scenario, "probe-0", "81.25 25");
    scenario_destroy(scenario);
}

TEST(preferred_node_terms_are_scaled_to_the_best_node)
{
    struct scenario *scenario =
        zoned_scenario("allocate", NODEORDER_ONLY("nodeaffinity.weight: 1"));

    given_gang(scenario, "probe", .members = 1,
               .pod = "spec: {affinity: {nodeAffinity: {" SOFT ": ["
                      "{weight: 20, preference: {matchExpressions: [{key: " ZONE
                      ", operator: In, values: [a]}]}},"
                      "{weight: 10, preference: {matchExpressions: [{key: " ZONE
                      ", operator: Exists}]}}]}}}");
    then_scores_are(scenario, "probe-0", "100 100 33 0");
    scenario_destroy(scenario);
}

TEST(soft_taints_count_against_a_node_unless_tolerated)
{
    struct scenario *scenario =
        zoned_scenario("allocate", NODEORDER_ONLY("tainttoleration.weight: 1"));

    given_change(scenario, KIND_NODE, "a1",
                 "spec: {taints: [{key: old, effect: PreferNoSchedule}, {key: hot, effect: "
                 "PreferNoSchedule}]}");
    given_change(scenario, KIND_NODE, "a2",
                 "spec: {taints: [{key: old, effect: PreferNoSchedule}]}");
    given_change(scenario, KIND_NODE, "b1",
                 "spec: {taints: [{key: spot, effect: PreferNoSchedule}]}");
    given_gang(scenario, "probe", .members = 1,
               .pod = "spec: {tolerations: [{key: spot, operator: Exists}]}");
    then_scores_are(scenario, "probe-0", "0 50 100 100");
    scenario_destroy(scenario);
}

TEST(an_image_counts_by_its_size_and_how_common_it_is)
{
    static const char has_it[] =
        "status: {images: [{names: ['pause:latest'], sizeBytes: 1048576000}]}";
    struct scenario *scenario =
        zoned_scenario("allocate", NODEORDER_ONLY("imagelocality.weight: 1"));

    given_change(scenario, KIND_NODE, "a2", has_it);
    given_gang(scenario, "probe", .members = 1);
    then_scores_are(scenario, "probe-0", "0 23 0 0");
    given_change(scenario, KIND_NODE, "b1", has_it);
    then_scores_are(scenario, "probe-0", "0 48 48 0");
    scenario_destroy(scenario);
}
