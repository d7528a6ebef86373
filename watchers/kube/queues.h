/* queues.h - creates the queue root and then the default queue, where a cluster lacks them. */
#ifndef TEPHRA_WATCHERS_KUBE_QUEUES_H
#define TEPHRA_WATCHERS_KUBE_QUEUES_H

#include "watchers/kube/api.h"
#include "watchers/kube/object_cache.h"

struct queue_maker;

/* Call it once the object cache has the queues. It keeps trying until both exist, and asks
 * `may_write` before any byte leaves. All is borrowed. */
struct queue_maker *queue_maker_open(struct api *api, const struct object_cache *object_cache,
                                     const struct settings *settings,
                                     bool (*may_write)(void *context), void *context);
void queue_maker_close(struct queue_maker *maker);

#endif
