/* Clusters of several spans, on which shapes take turns. Views are then built in part, brought up
 * to date in batches and rebuilt, and the scenario holds all of that to a plain evaluation. */
#include <stdlib.h>

#include "tests/support/scenario.h"

enum {
    SEEDS = 4,
    FULL_SEEDS = 100,
    NODES = 600,
    ROUNDS = 3,
    JOBS_PER_ROUND = 24,
};

static int pick(uint64_t *random, int count)
{
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((*random >> 33) % (uint64_t)count);
}

#define PICK_OF(random, table) (table)[pick(random, (int)COUNT_OF(table))]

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
                                  pick(random, 8)));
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

    gang.minimum = pick(random, 2);
    gang.each = PICK_OF(random, requests);
    gang.pod = PICK_OF(random, pods);
    scenario_add_gang(scenario, arena_printf(&scenario->arena, "j%d", number), gang);
    return gang.members;
}

TEST_EACH(views_of_many_nodes_decide_as_a_plain_evaluation_does,
          getenv("TEPHRA_FULL") ? FULL_SEEDS : SEEDS)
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
