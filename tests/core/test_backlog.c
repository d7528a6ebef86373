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
    return random_below(&backlog->random, count);
}

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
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
        if (!pick(backlog, 3))
            given(scenario,
                  "{kind: PodDisruptionBudget, metadata: {name: b%d}, status: {disruptionsAllowed: "
                  "%d}, spec: {selector: {matchLabels: {job: r%02d}}}}",
                  i, pick(backlog, 3), i);
    }
}

static const char *on_hosts(struct backlog *backlog)
{
    int first = pick(backlog, backlog->nodes + 1);

    return TEXT(backlog,
                "{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n%02d, "
                "n%02d]}]}",
                first, first + pick(backlog, 2));
}

static const char *pinning(struct backlog *backlog)
{
    int node = pick(backlog, backlog->nodes + 1);
    int way = pick(backlog, 6);

    if (way > 2)
        return "";
    if (!way)
        return TEXT(backlog, "nodeSelector: {kubernetes.io/hostname: n%02d}", node);
    return TEXT(backlog,
                "affinity: {nodeAffinity: {" REQUIRED ": {nodeSelectorTerms: [{matchFields: [{key: "
                "metadata.name, operator: In, values: [n%02d]}]}, %s]}}}",
                node, way == 1 ? on_hosts(backlog) : "");
}

static void add_waiting_job(struct backlog *backlog, int index)
{
    int cpus = 2500 + 1500 * pick(backlog, 5) + index;
    int memory = 1 + pick(backlog, 6);
    int members = 1 + pick(backlog, 3);
    int queue = pick(backlog, 2);
    int priority = pick(backlog, 3);
    const char *pin = pinning(backlog);
    const char *toleration = pick(backlog, 3) ? "" : "{key: gpu, operator: Exists}";

    given_gang(backlog->scenario, TEXT(backlog, "w%02d", index), .members = members,
               .each = TEXT(backlog, "cpu: %dm, memory: %dGi", cpus, memory),
               .queue = TEXT(backlog, "q%d", queue), .priority = priority,
               .pod = TEXT(backlog, "spec: {tolerations: [%s], %s}", toleration, pin));
}

TEST_EACH(spared_searches_change_no_decision_and_no_reason, seed_count(40, 2000))
{
    static const char *const tiers[] = {
        "priority, gang, conformance | predicates, nodeorder",
        "priority, gang | predicates, capacity, binpack",
        "gang | priority | predicates, proportion",
        "priority, {name: gang, enablePreemptable: false} | drf, predicates, capacity",
        "priority, gang, pdb | predicates, proportion",
    };
    struct backlog backlog = {scenario_create(_i % 3 ? "allocate, preempt, reclaim"
                                                     : "allocate, gangpreempt, gangreclaim",
                                              tiers[(size_t)_i % COUNT_OF(tiers)]),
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

/* Each running gang has a pod or two to spare, which is too little for nearly all claimants. */
TEST_EACH(the_room_that_victims_leave_changes_no_decision, seed_count(32, 3000))
{
    static const char *const tiers[] = {
        "priority, gang, conformance | predicates, proportion",
        "priority, gang | drf, predicates, capacity",
        "priority, {name: gang, enablePreemptable: false} | drf, predicates, proportion",
        "gang, tdm | predicates, nodeorder",
    };
    struct backlog backlog = {
        scenario_create("allocate, preempt, reclaim", tiers[(size_t)_i % COUNT_OF(tiers)]),
        .random = (uint64_t)_i};

    backlog.nodes = 4 + pick(&backlog, 12);
    given_queue(backlog.scenario, "q0", "deserved: {cpu: 50}");
    given_queue(backlog.scenario, "q1", "deserved: {cpu: 4}");
    for (int i = 0; i < backlog.nodes; i++) {
        const char *name = TEXT(&backlog, "n%02d", i);
        int minimum = 3 - !pick(&backlog, 6);

        given_node(backlog.scenario, name, "cpu: 8, memory: 8Gi");
        given_gang(backlog.scenario, TEXT(&backlog, "r%02d", i), 4, minimum, "cpu: 2, memory: 1Gi",
                   TEXT(&backlog, "q%d", pick(&backlog, 3) > 0),
                   .on = TEXT(&backlog, "%s,%s,%s,%s", name, name, name, name));
    }
    for (int i = 0; i < 40; i++) {
        int cpus = pick(&backlog, 15) ? 5 + pick(&backlog, 2) : 2 + pick(&backlog, 3);
        int members = 1 + !pick(&backlog, 5);

        given_gang(backlog.scenario, TEXT(&backlog, "w%02d", i), members,
                   .each = TEXT(&backlog, "cpu: %d, memory: %dMi", cpus, 1000 + i), .queue = "q0",
                   .priority = pick(&backlog, 2));
    }
    when_cycle_runs(backlog.scenario);
    ck_assert_str_ne(scenario_decisions(backlog.scenario, "unschedulable"), "");
    scenario_destroy(backlog.scenario);
}

/* Racks of four nodes, under one spine. */
static void add_racks(struct backlog *backlog)
{
    const char *racks = "";

    for (int i = 0; i < backlog->nodes; i++)
        given_change(backlog->scenario, KIND_NODE, TEXT(backlog, "n%02d", i),
                     TEXT(backlog, "metadata: {labels: {rack: r%d}}", i / 4));
    for (int i = 0; 4 * i < backlog->nodes; i++) {
        given(backlog->scenario,
              "{kind: HyperNode, metadata: {name: r%d}, spec: {tier: 1, members: [{type: Node, "
              "selector: {labelMatch: {matchLabels: {rack: r%d}}}}]}}",
              i, i);
        racks =
            TEXT(backlog, "%s{type: HyperNode, selector: {exactMatch: {name: r%d}}}, ", racks, i);
    }
    given(backlog->scenario,
          "{kind: HyperNode, metadata: {name: s}, spec: {tier: 2, members: [%s]}}", racks);
}

/* Gangs that the few empty nodes hold only in part; and small ones that need a host port. */
static void add_awkward_job(struct backlog *backlog, int index, int kind)
{
    const char *name = TEXT(backlog, "w%02d", index);
    int members = kind == 1 ? 1 + pick(backlog, 2) : 3 + pick(backlog, 12);
    int cpus = (kind == 1 ? 100 : 2500 + 2000 * pick(backlog, 2)) + index;
    int tier = 1 + pick(backlog, 2);
    int port = 80 + !pick(backlog, 8);

    given_gang(backlog->scenario, name, .members = members, .each = TEXT(backlog, "cpu: %dm", cpus),
               .queue = "q0",
               .group = kind == 2 ? TEXT(backlog,
                                         "spec: {networkTopology: {highestTierAllowed: %d}}", tier)
                                  : "",
               .pod = kind != 1 ? ""
                                : TEXT(backlog,
                                       "spec: {containers: [{ports: [{hostPort: %d}], resources: "
                                       "{requests: {cpu: %dm}}}]}",
                                       port, cpus));
    if (!pick(backlog, 6))
        given_change(backlog->scenario, KIND_POD, TEXT(backlog, "%s-0", name),
                     "spec: {containers: [{resources: {requests: {cpu: 1}}}]}");
}

TEST_EACH(what_is_known_of_full_nodes_changes_no_decision_and_no_reason, seed_count(36, 3000))
{
    struct backlog backlog = {
        scenario_create("allocate", _i % 2 ? "gang | predicates, nodeorder, network-topology-aware"
                                           : "gang | predicates, binpack, network-topology-aware"),
        .random = (uint64_t)_i};

    backlog.nodes = 4 + pick(&backlog, 40);
    fill_cluster(&backlog);
    add_racks(&backlog);
    for (int i = 0; i < 50; i++)
        add_awkward_job(&backlog, i, pick(&backlog, 10) ? _i % 3 : pick(&backlog, 3));
    when_cycle_runs(backlog.scenario);
    ck_assert_str_ne(scenario_decisions(backlog.scenario, "unschedulable"), "");
    when_writes_land(backlog.scenario);
    when_cycle_runs(backlog.scenario);
    scenario_destroy(backlog.scenario);
}

/* Returns the pod's mount. A claim is bound to a volume, or waits for any that is large enough. */
static const char *add_claim(struct backlog *backlog, int index)
{
    const char *hosts = on_hosts(backlog);
    int offered = 1 + pick(backlog, 3);
    bool bound = !pick(backlog, 4);
    int wanted = pick(backlog, 6) ? 1 : 3;

    given(backlog->scenario,
          "{kind: PersistentVolume, metadata: {name: v%d}, status: {phase: %s}, spec: "
          "{storageClassName: local, capacity: {storage: %dGi}, nodeAffinity: {required: "
          "{nodeSelectorTerms: [%s]}}}}",
          index, bound ? "Bound" : "Available", offered, hosts);
    given(backlog->scenario,
          "{kind: PersistentVolumeClaim, metadata: {name: c%d, annotations: {%s}}, spec: "
          "{storageClassName: local, resources: {requests: {storage: %dGi}}, %s}}",
          index, bound ? "pv.kubernetes.io/bind-completed: 'yes'" : "", wanted,
          bound ? TEXT(backlog, "volumeName: v%d", index) : "");
    return TEXT(backlog, "volumes: [{name: data, persistentVolumeClaim: {claimName: c%d}}]", index);
}

static const char *demand_on_others(struct backlog *backlog, int kind, int index)
{
    static const char peers[] =
        "labelSelector: {matchLabels: {app: x}}, topologyKey: kubernetes.io/hostname";

    if (kind == 0)
        return add_claim(backlog, index);
    if (kind == 1)
        return TEXT(
            backlog,
            "topologySpreadConstraints: [{%s, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]",
            peers);
    return TEXT(backlog, "affinity: {%s: {" REQUIRED ": [{%s}]}}",
                kind == 2 ? "podAntiAffinity" : "podAffinity", peers);
}

/* binpack prefers the nodes that earlier pods have made unfit, so those are refused again and
 * again.
 */
TEST_EACH(remembered_refusals_change_no_decision_and_no_reason, seed_count(40, 2000))
{
    struct backlog backlog = {
        scenario_create("allocate, preempt", "priority, gang | predicates, binpack"),
        .random = (uint64_t)_i};
    int kind = _i % 4;

    backlog.nodes = 4 + pick(&backlog, 40);
    given(backlog.scenario,
          "{kind: StorageClass, metadata: {name: local}, provisioner: "
          "kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}");
    for (int i = 0; i < backlog.nodes; i++)
        given_node(backlog.scenario, TEXT(&backlog, "n%02d", i), "cpu: 4");
    for (int i = 0; i < 60; i++) {
        int members = kind && !pick(&backlog, 4) ? 2 + pick(&backlog, 8) : 1;
        const char *app = pick(&backlog, 8) ? "x" : "z";

        given_gang(backlog.scenario, TEXT(&backlog, "w%02d", i), .members = members,
                   .each = "cpu: 1", .priority = i / 40,
                   .pod = TEXT(&backlog, "metadata: {labels: {app: %s}}, spec: {%s}", app,
                               demand_on_others(&backlog, kind, i)));
        kind = pick(&backlog, 10) ? kind : pick(&backlog, 4);
        if (i != 39 && i != 59)
            continue;
        when_cycle_runs(backlog.scenario);
        if (i == 39)
            ck_assert_str_ne(scenario_decisions(backlog.scenario, "bind"), "");
        when_writes_land(backlog.scenario);
    }
    scenario_destroy(backlog.scenario);
}
