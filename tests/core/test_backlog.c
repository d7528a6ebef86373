/* A full cluster with a backlog of many shapes, which is where searches are spared. The scenario
 * checks every cycle against a plain evaluation, which spares none, reasons included. */
#include <stdlib.h>

#include "tests/support/scenario.h"

struct backlog {
    struct scenario *scenario;
    uint64_t random;
    int nodes;
};

static int pick(struct backlog *backlog, int count)
{
    backlog->random =
        backlog->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((backlog->random >> 33) % (uint64_t)count);
}

#define TEXT(backlog, ...) arena_printf(&(backlog)->scenario->arena, __VA_ARGS__)

static void fill_cluster(struct backlog *backlog)
{
    static const char *const specs[] = {"", "", "", "unschedulable: true",
                                        "taints: [{key: gpu, effect: NoSchedule}]"};
    struct scenario *scenario = backlog->scenario;

    given_queue(scenario, "q0", "deserved: {cpu: 30}");
    given_queue(scenario, "q1", pick(backlog, 2) ? "deserved: {cpu: 4}" : "reclaimable: false");
    for (int i = 0; i < backlog->nodes; i++) {
        const char *name = TEXT(backlog, "n%02d", i);
        int cpus = 6 + 2 * pick(backlog, 2);
        int minimum = 1 + pick(backlog, 3);
        int queue = pick(backlog, 2);
        int priority = pick(backlog, 3);

        given_node(scenario, name,
                   TEXT(backlog, "cpu: %d, memory: %dGi", cpus, 4 + pick(backlog, 3)));
        given_change(scenario, KIND_NODE, name,
                     TEXT(backlog, "spec: {%s}", specs[pick(backlog, COUNT_OF(specs))]));
        if (pick(backlog, 8))
            given_gang(scenario, TEXT(backlog, "r%02d", i), .members = 3 + pick(backlog, 2),
                       .minimum = minimum, .each = "cpu: 2",
                       .on = TEXT(backlog, "%s,%s,%s", name, name, name),
                       .queue = TEXT(backlog, "q%d", queue), .priority = priority);
    }
}

static void add_waiting_job(struct backlog *backlog, int index)
{
    int cpus = 2500 + 1500 * pick(backlog, 5) + index;
    int memory = 1 + pick(backlog, 6);
    int members = 1 + pick(backlog, 3);
    int queue = pick(backlog, 2);
    int priority = pick(backlog, 3);
    const char *selector = pick(backlog, 2) ? ""
                                            : TEXT(backlog, "kubernetes.io/hostname: n%02d",
                                                   pick(backlog, backlog->nodes + 1));
    const char *toleration = pick(backlog, 3) ? "" : "{key: gpu, operator: Exists}";

    given_gang(backlog->scenario, TEXT(backlog, "w%02d", index), .members = members,
               .each = TEXT(backlog, "cpu: %dm, memory: %dGi", cpus, memory),
               .queue = TEXT(backlog, "q%d", queue), .priority = priority,
               .pod = TEXT(backlog, "spec: {nodeSelector: {%s}, tolerations: [%s]}", selector,
                           toleration));
}

TEST_EACH(spared_searches_change_no_decision_and_no_reason, getenv("TEPHRA_FULL") ? 2000 : 40)
{
    static const char *const tiers[] = {
        "priority, gang, conformance | predicates, nodeorder",
        "priority, gang | predicates, capacity, binpack",
        "gang | priority | predicates, proportion",
        "priority, {name: gang, enablePreemptable: false} | drf, predicates, capacity",
    };
    struct backlog backlog = {
        scenario_create("allocate, preempt, reclaim", tiers[(size_t)_i % COUNT_OF(tiers)]),
        .random = (uint64_t)_i};

    backlog.nodes = 4 + pick(&backlog, 40);
    fill_cluster(&backlog);
    for (int i = 0; i < 60; i++)
        add_waiting_job(&backlog, i);
    when_cycle_runs(backlog.scenario);
    ck_assert_str_ne(scenario_decisions(backlog.scenario, "unschedulable"), "");
    when_writes_land(backlog.scenario);
    when_cycle_runs(backlog.scenario);
    scenario_destroy(backlog.scenario);
}
