/* Clusters of several spans, on which shapes take turns. Rankings are then built in part, brought
 * up to date in batches and rebuilt, and the scenario holds all of that to a plain evaluation. */
#include <stdlib.h>

#include "tests/support/scenario.h"

enum {
    SEEDS = 4,
    FULL_SEEDS = 100,
    NODES = 600,
    ROUNDS = 3,
    JOBS_PER_ROUND = 24,
};

#define PICK_OF(random, table) (table)[random_below(random, (int)COUNT_OF(table))]

static void given_nodes(struct scenario *scenario, uint64_t *random)
{
    static const char *const sizes[] = {"cpu: 4, memory: 8Gi", "cpu: 2, memory: 16Gi", "cpu: 3",
                                        "cpu: 6, memory: 12Gi, nvidia.com/gpu: 2"};

    for (int i = 0; i < NODES; i++) {
        const char *name = arena_printf(&scenario->arena, "n%03d", i);

        given_node(scenario, name, PICK_OF(random, sizes));
        given_change(scenario, KIND_NODE, name,
                     arena_printf(&scenario->arena,
                                  "metadata: {labels: {topology.kubernetes.io/zone: z%d}}",
                                  random_below(random, 8)));
    }
}

/* Returns how many pods it has. */
static int given_some_job(struct scenario *scenario, uint64_t *random, int number)
{
    static const char *const requests[] = {"cpu: 1", "cpu: 2, memory: 3Gi", "memory: 10Gi",
                                           "cpu: 1, memory: 1Gi, nvidia.com/gpu: 1"};
    static const char *const pods[] = {"", "", "metadata: {labels: {served: 'yes'}}",
                                       "spec: {nodeSelector: {topology.kubernetes.io/zone: z1}}"};
    static const int sizes[] = {1, 1, 3, 12, 70};
    struct gang gang = {.members = PICK_OF(random, sizes)};

    gang.minimum = random_below(random, 2);
    gang.each = PICK_OF(random, requests);
    gang.pod = PICK_OF(random, pods);
    scenario_add_gang(scenario, arena_printf(&scenario->arena, "j%d", number), gang);
    return gang.members;
}

TEST_EACH(rankings_of_many_nodes_decide_as_a_plain_evaluation_does, seed_count(SEEDS, FULL_SEEDS))
{
    struct scenario *scenario = scenario_create(
        "allocate", _i % 2 ? "gang | drf, predicates, nodeorder, binpack"
                           : "gang | drf, predicates, nodeorder, resource-strategy-fit");
    uint64_t random = (uint64_t)_i;
    size_t pods = 0;

    given_nodes(scenario, &random);
    given(scenario, "{kind: Service, metadata: {name: s}, spec: {selector: {served: 'yes'}}}");
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < JOBS_PER_ROUND; i++)
            pods += (size_t)given_some_job(scenario, &random, round * JOBS_PER_ROUND + i);
        when_cycle_runs(scenario);
        when_writes_land(scenario);
        /* Room that is being freed makes a third rank of nodes. */
        given_change(scenario, KIND_POD, arena_printf(&scenario->arena, "j%d-0", round),
                     "metadata: {deletionTimestamp: '2026-01-01T00:00:30Z'}");
    }
    ck_assert_uint_lt(core_status(scenario->core).pending_pods, pods / 2);
    scenario_destroy(scenario);
}

/* Pods with preferences, for which only a shortlist of nodes is scored. */

enum {
    SHORTLIST_SEEDS = 6,
    SHORTLIST_FULL_SEEDS = 300,
    SHORTLIST_NODES = 120,
    SHORTLIST_JOBS_PER_ROUND = 10,
};

#define ZONE "topology.kubernetes.io/zone"
#define HOST "kubernetes.io/hostname"
#define PEERS "labelSelector: {matchLabels: {app: a}}"
#define SPREAD(key) \
    "{maxSkew: 2, whenUnsatisfiable: ScheduleAnyway, topologyKey: " key ", " PEERS "}"
#define PREFERRED(kind, key)                                                  \
    kind ": {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 30, " \
         "podAffinityTerm: {topologyKey: " key ", " PEERS "}}]}"
#define POD(spec) "metadata: {labels: {app: a}}, spec: {" spec "}"

static const char *const PODS[] = {
    "metadata: {labels: {served: 'yes'}}",
    POD("topologySpreadConstraints: [" SPREAD(ZONE) "]"),
    POD("topologySpreadConstraints: [" SPREAD(HOST) ", " SPREAD(ZONE) "]"),
    POD("affinity: {" PREFERRED("podAffinity", ZONE) ", " PREFERRED("podAntiAffinity", HOST) "}"),
    POD("affinity: {" PREFERRED("podAffinity", HOST) "}"),
    "metadata: {labels: {served: 'yes'}}, spec: {affinity: {nodeAffinity: {"
    "preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5, preference: {"
    "matchExpressions: [{key: disk, operator: Exists}]}}]}}}",
};

/* Some lack a zone or a host name, and some have a soft taint. */
static void given_unlike_nodes(struct scenario *scenario, uint64_t *random)
{
    static const char *const sizes[] = {"cpu: 16, memory: 32Gi", "cpu: 8, memory: 32Gi",
                                        "cpu: 2, memory: 8Gi"};

    for (int i = 0; i < SHORTLIST_NODES; i++) {
        struct arena *arena = &scenario->arena;
        const char *name = arena_printf(arena, "n%03d", i);
        const int zone = random_below(random, 4);
        const char *size = PICK_OF(random, sizes);
        const char *host = random_below(random, 20) ? name : "null";
        const char *disk = random_below(random, 3) ? "null" : "ssd";

        given_node(scenario, name, size);
        given_change(scenario, KIND_NODE, name,
                     arena_printf(arena,
                                  "metadata: {labels: {" ZONE ": %s, " HOST ": %s, disk: %s}}",
                                  zone ? arena_printf(arena, "z%d", zone) : "null", host, disk));
        if (i % 30 == 7)
            given_change(scenario, KIND_NODE, name,
                         "spec: {taints: [{key: old, effect: PreferNoSchedule}]}");
    }
}

TEST_EACH(a_shortlist_holds_the_node_that_scoring_all_would_choose,
          seed_count(SHORTLIST_SEEDS, SHORTLIST_FULL_SEEDS))
{
    static const char *const requests[] = {"cpu: 1", "cpu: 2, memory: 3Gi", "memory: 5Gi"};
    static const int sizes[] = {1, 2, 5, 12};
    struct scenario *scenario =
        scenario_create("allocate", _i % 2 ? "gang | predicates, nodeorder, binpack"
                                           : "gang | predicates, nodeorder");
    uint64_t random = (uint64_t)_i;

    given_unlike_nodes(scenario, &random);
    given(scenario, "{kind: Service, metadata: {name: s}, spec: {selector: {served: 'yes'}}}");
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < SHORTLIST_JOBS_PER_ROUND; i++) {
            struct gang gang = {.members = PICK_OF(&random, sizes)};

            gang.each = PICK_OF(&random, requests);
            gang.pod = PICK_OF(&random, PODS);
            scenario_add_gang(scenario, arena_printf(&scenario->arena, "j%d-%d", round, i), gang);
        }
        /* This one is tried and undone, so its nodes are exceptions for a while. */
        scenario_add_gang(
            scenario, arena_printf(&scenario->arena, "big%d", round),
            (struct gang){.members = SHORTLIST_NODES, .each = "cpu: 9", .pod = PODS[2]});
        when_cycle_runs(scenario);
        when_writes_land(scenario);
    }
    ck_assert_uint_eq(core_status(scenario->core).pending_pods, (size_t)ROUNDS * SHORTLIST_NODES);
    scenario_destroy(scenario);
}
