/* dra_checks.h - devices, claims and their controller, for stories about DRA.
 *
 * The driver is `d`, and so is the class of all its devices. A node's pool has the node's name. */
#ifndef TEPHRA_TESTS_CORE_PLUGINS_DRA_CHECKS_H
#define TEPHRA_TESTS_CORE_PLUGINS_DRA_CHECKS_H

#include "tests/support/scenario.h"

/* Snippets of a claim's spec.devices. */
#define WANTING(exactly) "requests: [{name: r, exactly: {deviceClassName: d, " exactly "}}]"
#define WHERE(expression) "selectors: [{cel: {expression: \"" expression "\"}}]"

struct scenario *dra_scenario(const char *actions, const char *tiers);
/* A node of 16 CPUs with devices g0, g1... Each has the ints `index` and `pair` (index / 2). */
void given_device_node(struct scenario *scenario, const char *name, int devices);
void given_resource_claim(struct scenario *scenario, const char *name, const char *devices);
/* Gives each pod of the gang a claim of its own, which has the pod's name. */
void given_own_claims(struct scenario *scenario, const char *gang, int members,
                      const char *devices);
/* A gang whose pods each request a CPU and have such a claim. */
#define given_claiming_gang(scenario, name, count, devices, ...)                  \
    (given_gang(scenario, name, .members = count, .each = "cpu: 1", __VA_ARGS__), \
     given_own_claims(scenario, name, count, devices))

/* Adds to scenario->writes what the core now has to write. */
void when_writes_are_taken(struct scenario *scenario);
/* Lands the writes, and those that follow from them, until there are none. */
void when_all_writes_land(struct scenario *scenario);
void when_writes_are_lost(struct scenario *scenario);
/* The pod is deleted, and the claim controller releases its claims. */
void when_pod_ends(struct scenario *scenario, const char *name);

/* The last cycle's binds, a line each: "train-0 n1/g0 n1/g1". */
const char *scenario_devices(struct scenario *scenario);
#define then_devices_are(scenario, expected) ck_assert_str_eq(scenario_devices(scenario), expected)
#define then_reason_has(scenario, group, part)                          \
    ck_assert_msg(strstr(scenario_reason(scenario, group), part), "%s", \
                  scenario_reason(scenario, group))

#endif
