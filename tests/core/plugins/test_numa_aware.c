#include "core/model/cpu_set.h"
#include "tests/core/plugins/card_checks.h"

#define CPUS(count) ASKING("cpu: " #count ", memory: 1Gi")
#define POLICY(name) ANNOTATED("volcano.sh/numa-topology-policy: " name)

static struct scenario *aligning(const char *actions)
{
    return scenario_create(actions, "priority, gang | predicates, numa-aware");
}

/* Four CPUs on each NUMA node, two to a core. */
static void given_numa_node(struct scenario *scenario, const char *name, const char *policy,
                            int numa_nodes, const char *free)
{
    const char *details = "";

    for (int cpu = 0; cpu < 4 * numa_nodes; cpu++)
        details = arena_printf(&scenario->arena, "%s'%d': {numa: %d, socket: %d, core: %d}, ",
                               details, cpu, cpu / 4, cpu / 4, cpu / 2);
    given_node(scenario, name, "cpu: 100, memory: 100Gi");
    given(scenario,
          "{kind: Numatopology, metadata: {name: %s}, spec: {cpuDetail: {%s},"
          " policies: {CPUManagerPolicy: static, TopologyManagerPolicy: %s},"
          " numares: {cpu: {allocatable: '%s'}}}}",
          name, details, policy, free);
}

TEST(cpu_sets_are_read_and_written_as_linux_does)
{
    static const char *const cases[][2] = {
        {"0-3,8", "0-3,8"}, {"5,1,2, 63-65", "1-2,5,63-65"},
        {"9-3,4", "4"},     {"2040-99999999999999999999", "2040-2047"},
        {"7,x,8", "7"},     {"", ""}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cpu_set set = {0};
        struct buffer text = {0};

        cpu_set_read(&set, cases[i][0]);
        cpu_set_write(&text, &set);
        ck_assert_str_eq(buffer_text(&text), cases[i][1]);
        buffer_deinit(&text);
    }
}

TEST_EACH(each_policy_admits_what_the_kubelet_would, 10)
{
    static const struct {
        const char *policy;
        const char *free;
        const char *pod;
        const char *cpus; /* NULL: it is refused. */
    } cases[] = {
        {"none", "0,4", CONTAINERS(CPUS(2)), ""},
        {"best-effort", "0,4", CONTAINERS(CPUS(2)), "0,4"},
        {"best-effort", "0", CONTAINERS(CPUS(2)), ""},
        {"restricted", "0,4", CONTAINERS(CPUS(2)), NULL},
        {"restricted", "0-11", CONTAINERS(CPUS(6)), "0-5"},
        {"restricted", "0,4-6,8-11", CONTAINERS(CPUS(5)), "0,8-11"},
        {"restricted", "0-1,4-5,8-9", CONTAINERS(CPUS(5)), NULL},
        {"single-numa-node", "0-11", CONTAINERS(CPUS(5)), NULL},
        {"single-numa-node", "1-11", CONTAINERS(CPUS(4) "," CPUS(1) "," CPUS(1500m)), "1,4-7"},
        {"single-numa-node", "0,4", CONTAINERS(ASKING("cpu: 2")), ""},
    };
    struct scenario *scenario = aligning("enqueue, allocate");

    given_numa_node(scenario, "n1", cases[_i].policy, 3, cases[_i].free);
    given_gang(scenario, "a", .members = 1, .pod = cases[_i].pod);
    when_cycle_runs(scenario);
    ck_assert_pstr_eq(binding_annotation(scenario, "a-0", "tephra/cpus"), cases[_i].cpus);
    scenario_destroy(scenario);
}

TEST(a_pick_holds_until_the_node_has_accounted_for_the_pod)
{
    struct scenario *scenario = aligning("enqueue, allocate");

    given_numa_node(scenario, "n1", "single-numa-node", 2, "0-7");
    given_gang(scenario, "a", .members = 1, .pod = CONTAINERS(CPUS(3)));
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    given_change(scenario, KIND_POD, "a-0", "metadata: {annotations: {tephra/cpus: null}}");
    when_restarted(scenario);

    /* The kubelet has chosen the other NUMA node. Until that is explained, both are taken. */
    given_change(scenario, KIND_NUMA_TOPOLOGY, "n1",
                 "spec: {numares: {cpu: {allocatable: '0-3,7'}}}");
    given_gang(scenario, "b", .members = 1, .pod = CONTAINERS(CPUS(4)));
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    given_change(scenario, KIND_NUMA_TOPOLOGY, "n1",
                 "spec: {podAllocations: [{namespace: default, name: a-0,"
                 " containerAllocations: [{allocations: {cpu: 4-6}}]}]}");
    when_cycle_runs(scenario);
    ck_assert_pstr_eq(binding_annotation(scenario, "b-0", "tephra/cpus"), "0-3");
    scenario_destroy(scenario);
}

TEST(a_pod_cannot_claim_more_cpus_than_it_asks_for)
{
    struct scenario *scenario = aligning("enqueue, allocate");

    given_numa_node(scenario, "n1", "single-numa-node", 2, "0-7");
    given_gang(scenario, "liar", .members = 1, .on = "n1",
               .pod = CONTAINERS(CPUS(1)) ANNOTATED("tephra/cpus: 0-7"));
    given_gang(scenario, "a", .members = 1, .pod = CONTAINERS(CPUS(4) "," CPUS(3)));
    when_cycle_runs(scenario);
    ck_assert_pstr_eq(binding_annotation(scenario, "a-0", "tephra/cpus"), "1-7");
    scenario_destroy(scenario);
}

TEST(preemption_frees_cpus_which_the_claimant_gets_when_the_node_shows_them)
{
    struct scenario *scenario = aligning("enqueue, allocate, preempt");

    given_numa_node(scenario, "n1", "single-numa-node", 1, "3");
    given_change(scenario, KIND_NUMA_TOPOLOGY, "n1",
                 "spec: {podAllocations: [{namespace: default, name: low-0,"
                 " containerAllocations: [{allocations: {cpu: 0-2}}]}]}");
    given_gang(scenario, "low", .members = 1, .minimum = -1, .on = "n1",
               .pod = CONTAINERS(CPUS(3)));
    given_gang(scenario, "high", .members = 1, .priority = 100,
               .pod = CONTAINERS(CPUS(4)) POLICY("single-numa-node"));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind", "evict low-0 for high-0\n");
    when_writes_land(scenario);
    when_deleted(scenario, KIND_POD, "low-0");
    given_gang(scenario, "late", .members = 1, .pod = CONTAINERS(CPUS(1)));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind", "");
    given_change(scenario, KIND_NUMA_TOPOLOGY, "n1",
                 "spec: {podAllocations: null, numares: {cpu: {allocatable: 0-3}}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind high-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(the_node_on_which_a_pod_spans_least_is_preferred)
{
    struct scenario *scenario = aligning("enqueue, allocate");

    given_numa_node(scenario, "n1", "best-effort", 2, "0-1,4-5");
    given_numa_node(scenario, "n2", "best-effort", 2, "4-7");
    given_numa_node(scenario, "n0", "restricted", 2, "0-7");
    given_gang(scenario, "a", .members = 1, .pod = CONTAINERS(CPUS(3)) POLICY("best-effort"));
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind a-0 to n2\n");
    scenario_destroy(scenario);
}
