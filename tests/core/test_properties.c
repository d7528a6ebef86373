/* Random clusters under random confs, over several cycles. The test keeps its own books from the
 * decisions alone, and the scenario checks every cycle against a plain and a cold evaluation. */
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/support/scenario.h"

enum {
    SEEDS = 400,
    FULL_SEEDS = 10000,
    ROUNDS = 5,
    NODE_LIMIT = 40,
    JOB_LIMIT = 32,
    MEMBER_LIMIT = 6,
    QUEUES = 3,
    NOWHERE = -1,
};

enum resource {
    CPU,
    GPU,
    PODS,
    RESOURCES
};

struct model_pod {
    int request[RESOURCES];
    int node;
    bool terminating;
    bool gone;
};

struct model_job {
    int queue;
    int minimum;
    int tier; /* Its hard limit: a tier-1 domain is 2 nodes, a tier-2 one 4. 0: none. */
    int members;
    struct model_pod pods[MEMBER_LIMIT];
};

struct random_world {
    struct scenario *scenario;
    uint64_t random;
    bool has_quota;
    bool has_topology;
    int capability[QUEUES]; /* Of cpu. 0: none. */
    int node_count;
    int capacity[NODE_LIMIT][RESOURCES];
    int job_count;
    struct model_job jobs[JOB_LIMIT];
};

static int pick(struct random_world *world, int count)
{
    return random_below(&world->random, count);
}

#define PICK_OF(world, table) (table)[pick(world, (int)COUNT_OF(table))]
#define TEXT(world, ...) arena_printf(&(world)->scenario->arena, __VA_ARGS__)

/* Making a world. */

static void choose_conf(struct random_world *world)
{
    static const char *const actions[] = {
        "enqueue, allocate, backfill",
        "allocate, preempt, backfill",
        "enqueue, allocate, backfill, reclaim, preempt",
        "enqueue, reclaim, allocate, preempt, backfill",
        "enqueue, allocate, gangpreempt, gangreclaim, backfill",
    };
    static const char *const quotas[] = {"", "proportion,", "capacity,",
                                         "{name: capacity, enableHierarchy: true},"};
    static const char *const scorers[] = {
        "nodeorder", "binpack", "nodeorder, binpack, drf", "overcommit, resource-strategy-fit",
        "{name: nodeorder, arguments: {mostrequested.weight: 3}}"};
    const char *quota = PICK_OF(world, quotas);
    const char *scorer = PICK_OF(world, scorers);
    const char *action_list = PICK_OF(world, actions);

    world->has_quota = *quota;
    world->has_topology = pick(world, 3) == 0;

    const char *tiers = TEXT(world, "priority, gang, %s conformance | predicates, %s %s", quota,
                             world->has_topology ? "network-topology-aware," : "", scorer);
    given_conf(
        world->scenario, NULL,
        TEXT(
            world,
            "%sconfigurations: [{name: preempt, arguments: {enableTopologyAwarePreemption: %s}}]\n",
            scenario_conf(world->scenario, action_list, tiers), pick(world, 4) ? "false" : "true"));
}

static void add_domain(struct random_world *world, int tier, int index)
{
    const char *member = tier == 1 ? "Node" : "HyperNode";
    const char *prefix = tier == 1 ? "n" : "t1-";

    given(world->scenario,
          "{kind: HyperNode, metadata: {name: t%d-%02d}, spec: {tier: %d, members: ["
          " {type: %s, selector: {exactMatch: {name: %s%02d}}}, {type: %s, selector: {exactMatch: "
          "{name: %s%02d}}}]}}",
          tier, index, tier, member, prefix, 2 * index, member, prefix, 2 * index + 1);
}

static void add_nodes(struct random_world *world)
{
    world->node_count = pick(world, 5) ? 2 + pick(world, 5) : 17 + pick(world, NODE_LIMIT - 17);
    for (int i = 0; i < world->node_count; i++) {
        const char *name = TEXT(world, "n%02d", i);
        int *capacity = world->capacity[i];

        capacity[CPU] = 4 + 2 * pick(world, 3);
        capacity[GPU] = 2 * pick(world, 3);
        capacity[PODS] = 3 + pick(world, 6);
        given_node(world->scenario, name,
                   TEXT(world, "cpu: %d, memory: %dGi, nvidia.com/gpu: %d, pods: %d", capacity[CPU],
                        64 + 3 * i, capacity[GPU], capacity[PODS]));
        given_change(world->scenario, KIND_NODE, name,
                     TEXT(world, "metadata: {labels: {zone: z%d}}, spec: {taints: [%s]}", i % 2,
                          pick(world, 8) ? "" : "{key: old, effect: PreferNoSchedule}"));
        for (int tier = 1; world->has_topology && tier <= 2; tier++)
            if (i % (2 * tier) == 0)
                add_domain(world, tier, i / (2 * tier));
    }
}

static const char *choose_constraint(struct random_world *world, const char *job)
{
    const char *own = TEXT(world, "labelSelector: {matchLabels: {job: %s}}", job);

    switch (pick(world, 10)) {
    case 0:
        return "nodeSelector: {zone: z0},";
    case 1:
        return TEXT(world,
                    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                    " [{topologyKey: kubernetes.io/hostname, %s}]}},",
                    own);
    case 2:
        return TEXT(world,
                    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone,"
                    " whenUnsatisfiable: ScheduleAnyway, %s}],",
                    own);
    default:
        return "";
    }
}

static void add_job(struct random_world *world, int round)
{
    struct model_job *job = &world->jobs[world->job_count];
    const char *name = TEXT(world, "j%02d", world->job_count++);
    int cpu = pick(world, 8) ? 1 + pick(world, 4) : 0;
    int gpu = cpu && !pick(world, 3);
    bool has_port = !pick(world, 8);
    int priority = round ? pick(world, 4) : 0;
    const char *constraint = choose_constraint(world, name);

    job->queue = pick(world, round ? QUEUES : 2);
    job->members = 1 + pick(world, MEMBER_LIMIT);
    job->minimum =
        round && pick(world, 2) ? job->members : 1 + pick(world, round ? job->members : 1);
    job->tier = world->has_topology ? pick(world, 3) : 0;
    given_gang(world->scenario, name, .members = job->members, .minimum = job->minimum,
               .each = TEXT(world, "cpu: %d", cpu), .queue = TEXT(world, "q%d", job->queue),
               .priority = priority, .reserves = pick(world, 2),
               .group = job->tier ? TEXT(world, "spec: {networkTopology: {highestTierAllowed: %d}}",
                                         job->tier)
                                  : "");
    for (int i = 0; i < job->members; i++) {
        int own_cpu = i || pick(world, 5) ? cpu : pick(world, 2);

        job->pods[i] = (struct model_pod){{own_cpu, own_cpu ? gpu : 0, 1}, .node = NOWHERE};
        given_change(world->scenario, KIND_POD, TEXT(world, "%s-%d", name, i),
                     TEXT(world,
                          "spec: {%s containers: [{name: main, ports: [%s], resources: {requests:"
                          " {cpu: %d, memory: %dGi, nvidia.com/gpu: %d}}}]}",
                          constraint, has_port ? "{hostPort: 80}" : "", own_cpu, own_cpu,
                          job->pods[i].request[GPU]));
    }
}

static void world_init(struct random_world *world, int seed)
{
    *world = (struct random_world){scenario_create("allocate", "gang"), .random = (uint64_t)seed};
    choose_conf(world);
    add_nodes(world);
    for (int i = 0; i < QUEUES; i++) {
        world->capability[i] = pick(world, 2) ? 0 : 4 + pick(world, 3 * world->node_count);
        given_queue(world->scenario, TEXT(world, "q%d", i),
                    TEXT(world, "capability: {cpu: %d}, deserved: {cpu: %d, memory: 1Ti}",
                         world->capability[i], 2 * world->node_count));
    }
}

/* The books. */

static struct model_job *job_named(struct random_world *world, const char *pod)
{
    return &world->jobs[strtol(pod + 1, NULL, 10)];
}

static struct model_pod *pod_named(struct random_world *world, const char *pod)
{
    return &job_named(world, pod)->pods[strtol(strchr(pod, '-') + 1, NULL, 10)];
}

static bool holds(const struct model_pod *pod)
{
    return pod->node != NOWHERE && !pod->terminating && !pod->gone;
}

static int holding(const struct model_job *job)
{
    int count = 0;

    for (int i = 0; i < job->members; i++)
        count += holds(&job->pods[i]);
    return count;
}

static void check_room(const struct random_world *world, int node, int queue)
{
    int used[RESOURCES] = {0};
    int charged = 0;

    for (const struct model_job *job = world->jobs; job < world->jobs + world->job_count; job++)
        for (const struct model_pod *pod = job->pods; pod < job->pods + job->members; pod++) {
            for (int resource = 0; pod->node == node && !pod->gone && resource < RESOURCES;
                 resource++)
                used[resource] += pod->request[resource];
            charged += job->queue == queue && holds(pod) ? pod->request[CPU] : 0;
        }
    for (int resource = 0; resource < RESOURCES; resource++)
        ck_assert_msg(used[resource] <= world->capacity[node][resource], "node %d is overbooked",
                      node);
    ck_assert_msg(!world->has_quota || !world->capability[queue] ||
                      charged <= world->capability[queue],
                  "queue %d is over its capability", queue);
}

static void check_span(const struct model_job *job, int node)
{
    for (int i = 0; job->tier && i < job->members; i++)
        ck_assert_msg(!holds(&job->pods[i]) ||
                          job->pods[i].node / (2 * job->tier) == node / (2 * job->tier),
                      "a gang spans more than tier %d", job->tier);
}

/* Runs a cycle, books and checks it, and returns the last job for which it evicted, if any. */
static struct model_job *run_cycle(struct random_world *world)
{
    const struct decision_list *decisions = &world->scenario->verdict.decisions;
    struct model_job *claimant = NULL;

    when_time_passes(world->scenario, SECOND_MS);
    when_cycle_runs(world->scenario);
    ARRAY_EACH (decision, decisions)
        if (decision->type == DECISION_BIND) {
            ck_assert_int_eq(pod_named(world, decision->name)->node, NOWHERE);
            pod_named(world, decision->name)->node = (int)strtol(decision->node + 1, NULL, 10);
        }
    ARRAY_EACH (decision, decisions)
        if (decision->type == DECISION_BIND)
            ck_assert_msg(holding(job_named(world, decision->name)) >=
                              job_named(world, decision->name)->minimum,
                          "%s is bound below its gang's minimum", decision->name);
    ARRAY_EACH (decision, decisions)
        if (decision->type == DECISION_EVICT) {
            ck_assert(holds(pod_named(world, decision->name)));
            pod_named(world, decision->name)->terminating = true;
            claimant = job_named(world, strchr(decision->beneficiary, '/') + 1);
        }
    ARRAY_EACH (decision, decisions)
        if (decision->type == DECISION_BIND) {
            const struct model_job *job = job_named(world, decision->name);

            check_room(world, pod_named(world, decision->name)->node, job->queue);
            check_span(job, pod_named(world, decision->name)->node);
        }
    when_writes_land(world->scenario);
    return claimant;
}

static void delete_pod(struct random_world *world, const struct model_job *job,
                       struct model_pod *pod)
{
    if (!pod->gone)
        when_deleted(world->scenario, KIND_POD,
                     TEXT(world, "j%02td-%td", job - world->jobs, pod - job->pods));
    pod->gone = true;
}

/* With its victims gone and no rival left, the claimant must start without further evictions. */
static void check_it_starts(struct random_world *world, const struct model_job *claimant)
{
    for (struct model_job *job = world->jobs; job < world->jobs + world->job_count; job++)
        for (struct model_pod *pod = job->pods; pod < job->pods + job->members; pod++)
            if (pod->terminating || (job != claimant && pod->node == NOWHERE))
                delete_pod(world, job, pod);
    run_cycle(world);
    ck_assert_msg(holding(claimant) >= claimant->minimum,
                  "pods were evicted for j%02td, which cannot start: %s", claimant - world->jobs,
                  scenario_reason(world->scenario, TEXT(world, "j%02td", claimant - world->jobs)));
}

/* Returns whether it checked an eviction. */
static bool play(int seed)
{
    struct random_world world;
    struct model_job *claimant = NULL;

    world_init(&world, seed);
    for (int round = 0; round < ROUNDS; round++) {
        for (int arrivals = round ? 1 + pick(&world, 4) : 12; arrivals > 0; arrivals--)
            add_job(&world, round);
        claimant = run_cycle(&world);
        if (claimant && (pick(&world, 2) || round == ROUNDS - 1))
            break;
        for (struct model_job *job = world.jobs; job < world.jobs + world.job_count; job++)
            for (struct model_pod *pod = job->pods; pod < job->pods + job->members; pod++)
                if (pod->terminating && pick(&world, 2))
                    delete_pod(&world, job, pod);
    }
    if (claimant)
        check_it_starts(&world, claimant);
    scenario_destroy(world.scenario);
    return claimant;
}

TEST_EACH(no_cycle_breaks_a_promise, seed_count(SEEDS, FULL_SEEDS))
{
    play(_i);
}

TEST(the_random_clusters_do_come_to_evictions)
{
    int checked = 0;

    for (int seed = 0; seed < 40; seed++)
        checked += play(seed);
    ck_assert_int_ge(checked, 8);
}
