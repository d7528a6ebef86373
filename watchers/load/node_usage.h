/* node_usage.h - polls the conf's metrics source, and turns what it says into NodeUsage objects.
 *
 * Each round ends in one list of them, so they are journaled like any other kind and a replay needs
 * no metrics server. A query that fails gives no sample: the last one stays, and ages.
 * All of it runs on the libuv thread. */
#ifndef TEPHRA_WATCHERS_LOAD_NODE_USAGE_H
#define TEPHRA_WATCHERS_LOAD_NODE_USAGE_H

#include "watchers/cluster.h"
#include "watchers/kube/api.h"

struct node_usage;

/* `api` is borrowed, and is not used before a CLUSTER_SYNCED has been observed. */
struct node_usage *node_usage_open(struct api *api, cluster_sink *sink, void *context);
void node_usage_close(struct node_usage *usage);

/* Takes the global conf with its passwords. Another source than before is polled at once. */
void node_usage_configure(struct node_usage *usage, const struct doc *conf);
/* Show it the cluster's events, after they have been posted: it follows the nodes by them. */
void node_usage_observe(struct node_usage *usage, const struct cluster_event *event);

#endif
