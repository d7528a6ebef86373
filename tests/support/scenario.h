/* scenario.h - stories about the real core: given objects, when a cycle runs, then these decisions.
 *
 * Every cycle is decided three times: warm, plainly, and from a cold checkpoint. The test fails
 * unless all three give the same bytes, and the model is left as it was. Snippets are the inside of
 * a YAML flow map, such as "cpu: 4, memory: 8Gi". The namespace is `default`, and the queues root
 * and default exist. */
#ifndef TEPHRA_TESTS_SUPPORT_SCENARIO_H
#define TEPHRA_TESTS_SUPPORT_SCENARIO_H

#include "core/base/timestamp.h"
#include "core/core.h"
#include "core/observer.h"
#include "tests/support/suite.h"

#define SCENARIO_START_MS INT64_C(1767225600000) /* 2026-01-01T00:00:00Z */

struct scenario {
    struct core *core;
    int64_t now_ms;
    const struct observer *observer; /* Optional; they serve the warm decision only. */
    const struct extender_client *extender_client;
    struct verdict verdict;                 /* Of the last cycle. */
    struct ARRAY_OF(struct write *) writes; /* Taken from the core, and not yet landed. */
    struct arena arena;
    int64_t last_uid;
};

/* Tiers are separated by "|". A plugin is a name or a flow map:
 * "priority, gang | {name: binpack, arguments: {binpack.weight: 2}}". */
struct scenario *scenario_create(const char *actions, const char *tiers);
void scenario_destroy(struct scenario *scenario);
void scenario_apply(struct scenario *scenario, struct record record);
/* A new core, loaded from a checkpoint of the scenario's. The caller destroys it. */
struct core *scenario_reload(struct scenario *scenario);
/* The object as last observed, with its kind; the test fails if there is none. */
struct doc scenario_object(struct scenario *scenario, enum kind kind, const char *name);
/* A whole conf as YAML, from the same notation. */
const char *scenario_conf(struct scenario *scenario, const char *actions, const char *tiers);

/* Each of these two begins a new term. */
void given_settings(struct scenario *scenario, struct settings settings);
void when_restarted(struct scenario *scenario);
/* A replica with an empty journal takes over: it knows only the objects. Writes in flight are lost.
 */
void when_failed_over(struct scenario *scenario);
/* The global conf, or else the policy of that name, as YAML. The others stay. */
void given_conf(struct scenario *scenario, const char *policy, const char *yaml);

/* One object as YAML, with its kind. It replaces any of its name, and keeps that one's UID. */
void given(struct scenario *scenario, const char *format, ...) PRINTF_LIKE(2);
/* Merges a snippet into an object, as write_merge() does. */
void given_change(struct scenario *scenario, enum kind kind, const char *name, const char *changes);
/* It has room for 110 pods unless the snippet says otherwise, and a hostname label. */
void given_node(struct scenario *scenario, const char *name, const char *allocatable);
/* It is Open, and has weight 1 unless the snippet says otherwise. */
void given_queue(struct scenario *scenario, const char *name, const char *spec);

/* A PodGroup, and pods NAME-0, NAME-1... with the label `job: NAME`. */
struct gang {
    int members;
    int minimum;      /* 0: all of them. -1: a minMember of 0. */
    const char *each; /* A pod's requests. */
    const char *queue;
    int priority;      /* Of the group and its pods; a class is made for it. */
    bool reserves;     /* Has minResources for its minimum. */
    const char *on;    /* The nodes, separated by commas, on which the first pods are running. */
    const char *group; /* Merged into the PodGroup. */
    const char *pod;   /* Merged into each pod. */
};

void scenario_add_gang(struct scenario *scenario, const char *name, struct gang gang);
#define given_gang(scenario, name, ...) \
    scenario_add_gang(scenario, name, (struct gang){__VA_ARGS__})

void when_deleted(struct scenario *scenario, enum kind kind, const char *name);
void when_time_passes(struct scenario *scenario, int64_t duration_ms);
/* Settles intents, decides, applies the verdict and takes its writes. */
void when_cycle_runs(struct scenario *scenario);
/* The watch shows a write: a bound pod runs, a victim is terminating, a status has changed. */
void when_write_lands(struct scenario *scenario, const struct write *write);
/* That, for every write taken so far. */
void when_writes_land(struct scenario *scenario);
/* Adds the reports that are due to scenario->writes. */
void when_reports_are_taken(struct scenario *scenario);

/* The last cycle's decisions of the given types (names separated by spaces), one a line:
 *     enqueue train                bind train-0 to n1         evict old-0 for train-0
 *     dequeue train                pipeline train-0 on n1     phase train Running
 *     unschedulable train: fragmentation                                                     */
const char *scenario_decisions(struct scenario *scenario, const char *types);
#define then_decisions_are(scenario, types, expected) \
    ck_assert_str_eq(scenario_decisions(scenario, types), expected)
#define then_binds_are(scenario, expected) then_decisions_are(scenario, "bind", expected)

/* The group's wait reason as "CODE: SENTENCE", or "" if it is not waiting. */
const char *scenario_reason(struct scenario *scenario, const char *group);
#define then_reason_is(scenario, group, expected) \
    ck_assert_str_eq(scenario_reason(scenario, group), expected)

#endif
