#include "tests/core/plugins/node_checks.h"

#define FIT(arguments) "{name: resource-strategy-fit, arguments: {" arguments "}}"
#define UNIT "resourceStrategyFitWeight: 1, "
#define GPU_POD "cpu: 2, memory: 4G, nvidia.com/gpu: 1"

/* That pod takes a quarter of n1's cpu, half of its memory and an eighth of its GPUs. */
static struct scenario *gpu_scenario(const char *tiers, const char *requests)
{
    struct scenario *scenario = scenario_create("allocate", tiers);

    given_node(scenario, "n1", "cpu: 8, memory: 8G, nvidia.com/gpu: 8");
    given_gang(scenario, "probe", .members = 1, .each = requests);
    return scenario;
}

static const struct {
    const char *tiers;
    const char *expected;
} STRATEGIES[] = {
    {"resource-strategy-fit", "625"},
    {FIT("resourceStrategyFitWeight: -1"), "625"},
    {FIT("resourceStrategyFitWeight: 0"), "0"},
    {FIT(UNIT "resources: {cpu: {Type: MostAllocated, weight: 3}, memory: {weight: -2}}"), "31.25"},
    {FIT(UNIT "resources: {nvidia*: {type: LeastAllocated}, nvidia.com/*: {type: MostAllocated}}"),
     "12.5"},
    {FIT(UNIT "resources: {nvidia.com/g*: {type: MostAllocated}, nvidia.com/gpu: {}}"), "87.5"},
};

TEST_EACH(each_resource_is_packed_or_spread_as_its_strategy_says, COUNT_OF(STRATEGIES))
{
    struct scenario *scenario = gpu_scenario(STRATEGIES[_i].tiers, GPU_POD);

    then_scores_are(scenario, "probe-0", STRATEGIES[_i].expected);
    scenario_destroy(scenario);
}

static const struct {
    const char *type;
    const char *weights;
    const char *expected;
} ANNOTATIONS[] = {
    {"MostAllocated", "{\"cpu\": 3, \"memory\": 1}", "31.25"},
    {"LeastAllocated", " {\"nvidia.com\\/\\u0067pu\":2} ", "87.5"},
    {"Sideways", "{\"cpu\": 1}", "0"},
    {"MostAllocated", "{\"cpu\": 1.5}", "0"},
    {"MostAllocated", "", "0"},
    {"MostAllocated", "{\"cpu\": 1, \"memory\": true}", "0"},
    {"MostAllocated", "{\"cpu\": 1, \"memory\": {}}", "0"},
    {"", "{\"cpu\": 1}", "62.5"},
};

TEST_EACH(a_pod_may_bring_its_own_strategy, COUNT_OF(ANNOTATIONS))
{
    struct scenario *scenario = gpu_scenario(FIT(UNIT), GPU_POD);

    given_change(
        scenario, KIND_POD, "probe-0",
        arena_printf(&scenario->arena,
                     "metadata: {annotations: {volcano.sh/resource-strategy-scoring-type: '%s',"
                     " volcano.sh/resource-strategy-weight: '%s'}}",
                     ANNOTATIONS[_i].type, ANNOTATIONS[_i].weights));
    then_scores_are(scenario, "probe-0", ANNOTATIONS[_i].expected);
    scenario_destroy(scenario);
}

TEST(nodes_without_scarce_resources_are_preferred)
{
    struct scenario *scenario =
        gpu_scenario(FIT("resourceStrategyFitWeight: 0, sra: {enable: true, weight: 2, resources: "
                         "'nvidia.com/gpu, example.com/nic',"
                         " resourceWeight: {nvidia.com/gpu: 3}}"),
                     "cpu: 1, memory: 1G");

    given_node(scenario, "n2", "cpu: 8, memory: 8G");
    given_node(scenario, "n3", "cpu: 8, memory: 8G, example.com/nic: 1");
    given_node(scenario, "n4", "cpu: 8");
    then_scores_are(scenario, "probe-0", "50 200 150 0");
    scenario_destroy(scenario);
}

static const struct {
    const char *requests;
    const char *expected;
} PROPORTIONS[] = {
    {"cpu: 4, memory: 6G", "ok; ok"},
    {"cpu: 4001m", "proportional of resource nvidia.com/gpu check failed; ok"},
    {"memory: 6001M", "proportional of resource nvidia.com/gpu check failed; ok"},
    {"cpu: 8, nvidia.com/gpu: 1", "ok; ok"},
};

TEST_EACH(a_pod_without_gpus_leaves_room_for_those_that_are_idle, COUNT_OF(PROPORTIONS))
{
    struct scenario *scenario = gpu_scenario(
        FIT("proportional: {enable: true, resources: 'example.com/nic,nvidia.com/gpu',"
            " resourceProportion: {nvidia.com/gpu.cpu: 0.5, nvidia.com/gpu.memory: 0.25}}"),
        PROPORTIONS[_i].requests);

    given_node(scenario, "n2", "cpu: 1");
    ck_assert_str_eq(probe_complaints(scenario, "probe-0"), PROPORTIONS[_i].expected);
    scenario_destroy(scenario);
}

static const struct {
    const char *tiers;
    const char *expected;
} MISTAKES[] = {
    {FIT("resourceStrategyFitWeight: ten"),
     "error: resource-strategy-fit: resourceStrategyFitWeight must be a number, not a string"},
    {FIT("resources: [cpu]"), "error: resource-strategy-fit: resources must be a map, not a list"},
    {FIT("resources: {cpu: {weight: heavy}}"),
     "error: resource-strategy-fit: weight must be a number"},
    {FIT("sra: {enable: 'true'}"), "error: resource-strategy-fit: enable must be a boolean"},
    {FIT("proportional: {resourceProportion: {a.cpu: []}}"),
     "error: resource-strategy-fit: a.cpu must be a number"},
    {FIT("resources: {cpu: {type: Most}}"), "ignored: resource-strategy-fit: type \"Most\""},
    {FIT("resources: {'*': {}}"), "ignored: resource-strategy-fit: \"*\" is ignored"},
    {FIT("sra: {enabled: true}"), "\"enable\""},
};

TEST_EACH(a_malformed_argument_is_reported, COUNT_OF(MISTAKES))
{
    struct scenario *scenario = scenario_create("allocate", "gang");
    const char *findings = probe_conf(scenario, MISTAKES[_i].tiers);

    ck_assert_msg(strstr(findings, MISTAKES[_i].expected), "%s", findings);
    scenario_destroy(scenario);
}
