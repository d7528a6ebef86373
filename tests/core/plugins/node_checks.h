/* node_checks.h - what the node plugins say about one pod, node by node in name order.
 *
 * Each probe opens a cycle without applying it, and fails unless a plain one says the same. */
#ifndef TEPHRA_TESTS_CORE_PLUGINS_NODE_CHECKS_H
#define TEPHRA_TESTS_CORE_PLUGINS_NODE_CHECKS_H

#include "tests/support/scenario.h"

#define HARD "requiredDuringSchedulingIgnoredDuringExecution"
#define SOFT "preferredDuringSchedulingIgnoredDuringExecution"
#define HOST "kubernetes.io/hostname"
#define ZONE "topology.kubernetes.io/zone"

/* nodeorder with every weight 0 but those given. */
#define NODEORDER_ONLY(weights)                                                           \
    "{name: nodeorder, arguments: {leastrequested.weight: 0, balancedresource.weight: 0," \
    " nodeaffinity.weight: 0, tainttoleration.weight: 0, podaffinity.weight: 0,"          \
    " podtopologyspread.weight: 0, imagelocality.weight: 0, " weights "}}"

/* A scenario with the nodes a1 and a2 in zone a, b1 in zone b, and x1 in none; 8 cpus each. */
struct scenario *zoned_scenario(const char *actions, const char *tiers);
void given_labels(struct scenario *scenario, const char *node, const char *labels);
/* Another scheduler's running pod, with the label `job`. The snippet is part of its spec. */
void given_foreign_pod(struct scenario *scenario, const char *namespace, const char *job,
                       const char *node, const char *snippet);

/* "ok" or the filter's name, with "!" if no eviction can help: "ok pod-count taints!". */
const char *probe_filters(struct scenario *scenario, const char *pod);
/* The complaints' own words, separated by "; ". */
const char *probe_complaints(struct scenario *scenario, const char *pod);
/* The sum of all scores, with every node a candidate: "100 0 37.5". */
const char *probe_scores(struct scenario *scenario, const char *pod);
/* What checking a conf with these tiers says, one finding a line: "error: ...", "ignored: ...". */
const char *probe_conf(struct scenario *scenario, const char *tiers);

#define then_filters_say(scenario, pod, expected) \
    ck_assert_str_eq(probe_filters(scenario, pod), expected)
#define then_scores_are(scenario, pod, expected) \
    ck_assert_str_eq(probe_scores(scenario, pod), expected)

#endif
