/* Random sequences of whatever can happen to a cluster: objects come, change and go, writes land
 * late or never, and the scheduler restarts under other settings and confs. The scenario checks
 * every cycle against a plain and a cold evaluation, and in the end the core must come to rest. */
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/support/scenario.h"

enum {
    SEEDS = 60,
    FULL_SEEDS = 3000,
    EVENTS = 80,
    NODES = 6,
    QUEUES = 3,
    CYCLES_TO_REST = 12
};

static const char TYPES[] = "enqueue dequeue phase pipeline unpipeline evict bind unschedulable";

struct churn {
    struct scenario *scenario;
    uint64_t random;
    int jobs;
};

static int pick(struct churn *churn, int count)
{
    return random_below(&churn->random, count);
}

#define PICK_OF(churn, table) (table)[pick(churn, (int)COUNT_OF(table))]
#define TEXT(churn, ...) arena_printf(&(churn)->scenario->arena, __VA_ARGS__)

/* NULL if there is none of the kind. */
static const char *pick_object(struct churn *churn, enum kind kind)
{
    struct object_list objects = core_list(churn->scenario->core, kind, &churn->scenario->arena);

    return objects.count ? TEXT(churn, "%s", objects.items[pick(churn, (int)objects.count)]->name)
                         : NULL;
}

static void set_conf(struct churn *churn, const char *policy)
{
    static const char *const actions[] = {"enqueue, allocate, backfill",
                                          "allocate, backfill, preempt",
                                          "enqueue, reclaim, preempt, allocate, backfill",
                                          "enqueue, allocate, preempt, reclaim, backfill",
                                          "enqueue, allocate, gangpreempt, gangreclaim, backfill",
                                          "gangpreempt, backfill, allocate, allocate"};
    static const char *const tiers[] = {
        "priority, gang, conformance | drf, predicates, proportion, nodeorder",
        "priority, gang | predicates, capacity, network-topology-aware, binpack",
        "gang | priority | overcommit, network-topology-aware",
        "priority | predicates, network-topology-aware",
        ("gang, priority | {name: capacity, enableHierarchy: true}, {name: inqueuetimeout, "
         "arguments: {inqueue-timeout: 9s}}")};
    const char *action_list = PICK_OF(churn, actions);

    given_conf(churn->scenario, policy,
               scenario_conf(churn->scenario, action_list, PICK_OF(churn, tiers)));
}

static void change_conf(struct churn *churn)
{
    set_conf(churn, pick(churn, 2) ? NULL : "own");
}

static void put_node(struct churn *churn)
{
    static const char *const sizes[] = {"cpu: 4", "cpu: 2", "cpu: 4, pods: 2",
                                        "cpu: 6, example.com/chip: 2"};
    const char *name = TEXT(churn, "n%d", pick(churn, NODES));

    given_node(churn->scenario, name, PICK_OF(churn, sizes));
}

static void put_queue(struct churn *churn)
{
    static const char *const specs[] = {"",
                                        "deserved: {cpu: 8}",
                                        "capability: {cpu: 4}",
                                        "parent: q0",
                                        "schedulerPolicy: own, deserved: {cpu: 6}",
                                        "weight: 3"};
    const char *name = TEXT(churn, "q%d", pick(churn, QUEUES));

    given_queue(churn->scenario, name, PICK_OF(churn, specs));
}

static void put_domain(struct churn *churn)
{
    int rack = pick(churn, NODES / 2 + 1);

    if (rack < NODES / 2)
        given(churn->scenario,
              "{kind: HyperNode, metadata: {name: r%d}, spec: {tier: 1, members: [{type: Node,"
              " selector: {regexMatch: {pattern: 'n[%d%d]'}}}]}}",
              rack, 2 * rack, 2 * rack + 1);
    else
        given(churn->scenario, "{kind: HyperNode, metadata: {name: s}, spec: {tier: 2, members: ["
                               " {type: HyperNode, selector: {exactMatch: {name: r0}}}, {type: "
                               "HyperNode, selector: {exactMatch: {name: r1}}}]}}");
}

static const char *const GROUP_CHANGES[] = {
    "",
    "",
    "",
    "spec: {networkTopology: {highestTierAllowed: 1}}",
    "spec: {networkTopology: {mode: soft}}",
    "spec: {networkTopology: null, subGroupPolicy: null}",
    ("spec: {subGroupPolicy: [{name: p, subGroupSize: 2, matchLabelKeys: [part], networkTopology: "
     "{highestTierAllowed: 1}}]}"),
    "spec: {subGroupPolicy: [{name: p, minSubGroups: 1, matchLabelKeys: [part]}]}",
    "spec: {minTaskMember: {main: 1}}",
    "spec: {minMember: 1}",
};

static void add_job(struct churn *churn)
{
    static const char *const requests[] = {"cpu: 1", "cpu: 2", "cpu: 2", "cpu: 0",
                                           "cpu: 1, example.com/chip: 1"};
    struct gang gang = {.members = 1 + pick(churn, 4),
                        .pod = "metadata: {labels: {part: '0', volcano.sh/task-spec: main}}"};

    gang.minimum = pick(churn, 2) ? 0 : 1;
    gang.each = PICK_OF(churn, requests);
    gang.queue = TEXT(churn, "q%d", pick(churn, QUEUES));
    gang.priority = pick(churn, 3);
    gang.reserves = pick(churn, 2);
    gang.group = PICK_OF(churn, GROUP_CHANGES);
    scenario_add_gang(churn->scenario, TEXT(churn, "j%d", churn->jobs++), gang);
}

static void change_group(struct churn *churn)
{
    const char *name = pick_object(churn, KIND_POD_GROUP);

    if (name)
        given_change(churn->scenario, KIND_POD_GROUP, name, PICK_OF(churn, GROUP_CHANGES));
}

static void change_pod(struct churn *churn)
{
    static const char *const changes[] = {
        "status: {phase: Succeeded}",
        "status: {phase: Failed}",
        "status: {nominatedNodeName: n1}",
        "metadata: {labels: {part: '1'}}",
        "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}",
        "spec: {containers: [{name: main}]}",
        "spec: {nodeName: n0}",
        "metadata: {annotations: {scheduling.k8s.io/group-name: j0}}"};
    const char *name = pick_object(churn, KIND_POD);

    if (name)
        given_change(churn->scenario, KIND_POD, name, PICK_OF(churn, changes));
}

static void delete_something(struct churn *churn)
{
    static const enum kind kinds[] = {KIND_POD,  KIND_POD,   KIND_POD,        KIND_POD_GROUP,
                                      KIND_NODE, KIND_QUEUE, KIND_HYPER_NODE, KIND_PRIORITY_CLASS};
    enum kind kind = PICK_OF(churn, kinds);
    const char *name = pick_object(churn, kind);

    if (name)
        when_deleted(churn->scenario, kind, name);
}

static void run_cycle(struct churn *churn)
{
    struct scenario *scenario = churn->scenario;

    when_time_passes(scenario, SECOND_MS);

    int64_t due_ms = MINIMUM(core_cycle_due_ms(scenario->core), core_settle_due_ms(scenario->core));
    when_cycle_runs(scenario);
    ck_assert_msg(due_ms <= scenario->now_ms || !scenario->verdict.decisions.count,
                  "it would have slept through: %s", scenario_decisions(scenario, TYPES));
    when_reports_are_taken(scenario);
}

/* Those after the first `count` are lost. */
static void land(struct churn *churn, uint32_t count)
{
    struct scenario *scenario = churn->scenario;

    for (uint32_t i = 0; i < scenario->writes.count; i++) {
        struct write *write = scenario->writes.items[i];

        if (i < count)
            when_write_lands(scenario, write);
        write_destroy(write);
    }
    scenario->writes.count = 0;
}

static void land_all(struct churn *churn)
{
    land(churn, UINT32_MAX);
}

static void crash(struct churn *churn)
{
    struct settings settings = settings_default();

    land(churn, (uint32_t)pick(churn, 5));
    settings.priority_classes = pick(churn, 4);
    settings.max_evictions_per_minute = pick(churn, 3) ? 0 : 2;
    given_settings(churn->scenario, settings);
}

TEST_EACH(any_history_decides_alike_warm_and_cold_and_comes_to_rest, seed_count(SEEDS, FULL_SEEDS))
{
    static void (*const events[])(struct churn *) = {
        add_job,          add_job,          add_job,      run_cycle,  run_cycle,
        run_cycle,        run_cycle,        land_all,     land_all,   put_node,
        put_queue,        put_domain,       change_group, change_pod, change_pod,
        delete_something, delete_something, crash,        change_conf};
    struct churn churn = {scenario_create("allocate", "gang"), .random = (uint64_t)_i};

    set_conf(&churn, NULL);
    for (int i = 0; i < NODES; i++) {
        put_node(&churn);
        put_queue(&churn);
        put_domain(&churn);
    }
    for (int i = 0; i < EVENTS; i++)
        PICK_OF(&churn, events)(&churn);

    /* The clock stands still, so that no timeout gives a reason to go on. */
    for (int i = 0; !core_cycle_due_ms(churn.scenario->core); i++) {
        ck_assert_msg(i < CYCLES_TO_REST, "it never rests: %s",
                      scenario_decisions(churn.scenario, TYPES));
        when_cycle_runs(churn.scenario);
        land_all(&churn);
    }
    run_cycle(&churn);
    scenario_destroy(churn.scenario);
}
