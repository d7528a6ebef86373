/* Random histories of a cluster with shared cards and aligned CPUs: gangs come, are preempted and
 * end, owners edit their annotations, writes land late or never, and the scheduler restarts. After
 * every cycle the annotations of the bound and binding pods, added up here without any of the
 * core's accounts, must overbook no card and name no MIG instance or CPU twice. */
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/core/plugins/card_checks.h"

enum {
    SEEDS = 24,
    FULL_SEEDS = 1500,
    EVENTS = 70,
    NODES = 3,
    CARDS = 3, /* The last of each node is unhealthy. */
    CPUS = 16,
};

#define IDS "volcano.sh/vgpu-ids-new"
#define TRUE_IDS "volcano.sh/test-true-ids" /* Of a pod whose owner has edited the others. */

struct device_churn {
    struct scenario *scenario;
    uint64_t random;
    int jobs;
    int shares_seen;
};

struct node_sums {
    long memory[CARDS];
    long cores[CARDS];
    int users[CARDS];
    unsigned instances[CARDS];
    char group[CARDS];
    unsigned cpus;
};

static int pick(struct device_churn *churn, int count)
{
    return random_below(&churn->random, count);
}

#define PICK_OF(churn, table) (table)[pick(churn, (int)COUNT_OF(table))]
#define TEXT(churn, ...) arena_printf(&(churn)->scenario->arena, __VA_ARGS__)

/* Node n0 is in MIG mode. Cards are named by their indexes. */
static void add_node(struct device_churn *churn, int index)
{
    static const char *const policies[] = {"single-numa-node", "restricted", "best-effort"};
    const char *mode = index ? "hami-core" : "mig";
    const char *name = TEXT(churn, "n%d", index);
    const char *details = "";

    given_vgpu_node(churn->scenario, name,
                    TEXT(churn,
                         "0,4,1000,NVIDIA-T4,true,%s:1,4,1000,NVIDIA-T4,true,%s:"
                         "2,4,1000,NVIDIA-T4,false,%s:",
                         mode, mode, mode));
    for (int cpu = 0; cpu < CPUS; cpu++)
        details = TEXT(churn, "%s'%d': {numa: %d, core: %d}, ", details, cpu, cpu / 8, cpu / 2);
    given(churn->scenario,
          "{kind: Numatopology, metadata: {name: %s}, spec: {cpuDetail: {%s},"
          " policies: {CPUManagerPolicy: static, TopologyManagerPolicy: %s},"
          " numares: {cpu: {allocatable: 0-15}}}}",
          name, details, PICK_OF(churn, policies));
}

static void add_gang(struct device_churn *churn)
{
    static const char *const pods[] = {
        CONTAINERS(SHARE(1, 200, 10)),
        CONTAINERS(SHARE(1, 450, 60)),
        CONTAINERS(SHARE(2, 300, 0)),
        CONTAINERS(SHARE(1, 700, 100)),
        CONTAINERS(SHARE(1, 250, 30) "," SHARE(1, 400, 30)),
        CONTAINERS(SHARE(1, 100, 0)) ANNOTATED("volcano.sh/vgpu-podgroup-policy: spread"),
        CONTAINERS(ASKING("cpu: 5, memory: 1Gi")),
        CONTAINERS(ASKING("cpu: 10, memory: 1Gi")),
        CONTAINERS(ASKING("cpu: 3, memory: 1Gi, volcano.sh/vgpu-memory: 500")),
    };
    struct gang gang = {.members = 1 + pick(churn, 3)};

    gang.minimum = pick(churn, 2) ? 0 : -1;
    gang.priority = 10 * pick(churn, 3);
    gang.queue = pick(churn, 3) ? "default" : "other";
    gang.pod = PICK_OF(churn, pods);
    scenario_add_gang(churn->scenario, TEXT(churn, "j%d", churn->jobs++), gang);
}

static void change_pod(struct device_churn *churn)
{
    struct scenario *scenario = churn->scenario;
    struct object_list pods = core_list(scenario->core, KIND_POD, &scenario->arena);

    if (!pods.count)
        return;

    const char *name = TEXT(churn, "%s", pods.items[pick(churn, (int)pods.count)]->name);
    const char *ids = scenario_annotation(scenario, KIND_POD, name, IDS);
    if (*ids && !*scenario_annotation(scenario, KIND_POD, name, TRUE_IDS) && pick(churn, 2))
        given_change(
            scenario, KIND_POD, name,
            TEXT(churn, "metadata: {annotations: {" TRUE_IDS ": '%s', " IDS ": '1,,0,0:'}}", ids));
    else if (*ids && pick(churn, 2)) /* An unbound pod goes at once. */
        given_change(scenario, KIND_POD, name,
                     "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
    else
        when_deleted(scenario, KIND_POD, name);
}

static void remove_terminating_pods(struct device_churn *churn)
{
    struct scenario *scenario = churn->scenario;
    struct object_list pods = core_list(scenario->core, KIND_POD, &scenario->arena);

    ARRAY_EACH (pod, &pods) {
        struct doc doc = scenario_object(scenario, KIND_POD, (*pod)->name);

        if (doc_path(&doc, "metadata.deletionTimestamp") && pick(churn, 3))
            when_deleted(scenario, KIND_POD, TEXT(churn, "%s", (*pod)->name));
    }
}

/* CARD,NVIDIA,MEMORY,CORES, where CARD may end in [GROUP-POSITION]. */
static void add_share(struct device_churn *churn, struct node_sums *sums, const char *entry)
{
    struct text_list fields = text_split(&churn->scenario->arena, entry + (*entry == ';'), ',');

    if (fields.count < 4)
        return;

    const char *id = fields.items[0];
    int card = id[0] - '0';
    churn->shares_seen++;
    ck_assert_int_lt(card, CARDS - 1);
    ck_assert_int_le(++sums->users[card], 4);
    ck_assert_int_le(sums->memory[card] += strtol(fields.items[2], NULL, 10), 1000);
    ck_assert_int_le(sums->cores[card] += strtol(fields.items[3], NULL, 10), 100);
    if (id[1] != '[')
        return;
    ck_assert(!sums->group[card] || sums->group[card] == id[2]);
    ck_assert(!(sums->instances[card] >> (id[4] - '0') & 1));
    sums->group[card] = id[2];
    sums->instances[card] |= 1U << (id[4] - '0');
}

static void add_cpus(struct device_churn *churn, struct node_sums *sums, const char *text)
{
    struct text_list ranges = text_split(&churn->scenario->arena, text, ',');

    for (uint32_t i = 0; *text && i < ranges.count; i++) {
        char *rest;
        long first = strtol(ranges.items[i], &rest, 10);
        long last = *rest ? strtol(rest + 1, NULL, 10) : first;

        churn->shares_seen++;
        for (long cpu = first; cpu <= last; cpu++) {
            ck_assert(cpu < CPUS && !(sums->cpus >> cpu & 1));
            sums->cpus |= 1U << cpu;
        }
    }
}

static void check_nothing_is_given_twice(struct device_churn *churn)
{
    struct scenario *scenario = churn->scenario;
    struct object_list pods = core_list(scenario->core, KIND_POD, &scenario->arena);
    struct node_sums sums[NODES] = {0};

    ARRAY_EACH (pod, &pods) {
        struct doc doc = core_effective_doc(scenario->core, *pod, &scenario->arena);
        const struct doc *annotations = doc_path(&doc, "metadata.annotations");
        const struct doc *ids =
            doc_get(annotations, doc_get(annotations, TRUE_IDS) ? TRUE_IDS : IDS);
        const char *node = doc_text(doc_path(&doc, "spec.nodeName"));
        struct text_list entries = text_split(&scenario->arena, doc_text(ids), ':');

        if (!*node)
            continue;
        ARRAY_EACH (entry, &entries)
            add_share(churn, &sums[node[1] - '0'], *entry);
        add_cpus(churn, &sums[node[1] - '0'], doc_text(doc_get(annotations, "tephra/cpus")));
    }
}

/* Some of the writes under way land, and the rest never do. */
static void crash(struct device_churn *churn)
{
    ARRAY_EACH (write, &churn->scenario->writes)
        if (pick(churn, 2))
            when_write_lands(churn->scenario, *write);
    when_restarted(churn->scenario);
}

static struct scenario *random_scenario(struct device_churn *churn)
{
    static const char *const actions[] = {"enqueue, allocate, preempt, reclaim, backfill",
                                          "enqueue, preempt, allocate",
                                          "enqueue, allocate, gangpreempt, gangreclaim"};
    static const char *const tiers[] = {
        "priority, gang | predicates, numa-aware, " VGPU(""),
        "priority, gang | predicates, numa-aware, " VGPU("deviceshare.SchedulePolicy: spread"),
        "priority, gang | " VGPU("deviceshare.SchedulePolicy: binpack, deviceshare.ScheduleWeight: "
                                 "5") ", predicates, proportion, numa-aware"};
    const char *action_list = PICK_OF(churn, actions);

    return scenario_create(action_list, PICK_OF(churn, tiers));
}

TEST_EACH(no_card_or_cpu_is_given_twice, seed_count(SEEDS, FULL_SEEDS))
{
    struct device_churn churn = {.random = (uint64_t)_i};
    struct scenario *scenario = churn.scenario = random_scenario(&churn);

    given_queue(scenario, "other", "");
    given_device_config(
        scenario, "nvidia: {knownMigGeometries: [{models: [T4], allowedGeometries: ["
                  " {group: s, geometries: [{memory: 250, count: 4}]},"
                  " {group: m, geometries: [{memory: 500, count: 1}, {memory: 250, count: 2}]},"
                  " {group: l, geometries: [{memory: 1000, count: 1}]}]}]}");
    for (int i = 0; i < NODES; i++)
        add_node(&churn, i);
    for (int event = 0; event < EVENTS; event++) {
        int what = event < 4 ? 0 : pick(&churn, 12);

        if (what < 3)
            add_gang(&churn);
        else if (what < 5)
            change_pod(&churn);
        else if (what < 7)
            remove_terminating_pods(&churn);
        else if (what < 11)
            when_writes_land(scenario);
        else
            crash(&churn);
        when_time_passes(scenario, pick(&churn, 3000));
        if (pick(&churn, 2)) {
            when_cycle_runs(scenario);
            check_nothing_is_given_twice(&churn);
        }
    }
    ck_assert_int_gt(churn.shares_seen, 0);
    scenario_destroy(scenario);
}
