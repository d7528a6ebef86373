/* kube.h - a real cluster: an API server, behind the interface of cluster.h.
 *
 * It runs the caller's libuv loop on a thread of its own, which owns every socket, timer and the
 * Lease, and parses all that the server sends. So nothing that the core's thread does can delay a
 * renewal or a health check. The caller may put handles of its own on that loop before
 * kube_start(). Once the cluster is closed it must close those, and then run the loop to its end.
 */
#ifndef TEPHRA_WATCHERS_KUBE_KUBE_H
#define TEPHRA_WATCHERS_KUBE_KUBE_H

#include "watchers/cluster.h"
#include "watchers/kube/replica.h"

struct kube;

/* Borrows all that the options point to. Nothing happens until kube_start(). */
struct kube *kube_open(uv_loop_t *loop, const struct replica_options *options);
void kube_start(struct kube *kube);
/* Lets requests in flight end, releases the Lease, and then stops the libuv loop. */
void kube_finish(struct kube *kube);
/* Its `close` method finishes and joins the thread, if that was started, and frees the kube. */
struct cluster *kube_cluster(struct kube *kube);

/* From any thread: the object as the watch last showed it, whole but for managedFields. There is
 * one for every PodGroup, Queue, Pod and Node while the conf has an extender. */
bool kube_full_form(struct kube *kube, enum kind kind, const char *uid, struct arena *arena,
                    struct doc *form);

/* On the loop's thread. */

/* Adds an event from elsewhere, such as CLUSTER_CONF or CLUSTER_STOP. It is copied. */
void kube_post(struct kube *kube, const struct cluster_event *event);
/* Polls the `metrics` source of this global conf, which has its passwords, from now on. */
void kube_set_metrics_source(struct kube *kube, const struct doc *conf);
/* Whether the core's thread can work. If not, appends why. */
bool kube_is_healthy(struct kube *kube, struct buffer *reason);
/* Whether it is healthy, and its view of the cluster is complete and current. */
bool kube_is_ready(struct kube *kube, struct buffer *reason);

#endif
