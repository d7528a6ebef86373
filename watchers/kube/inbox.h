/* inbox.h - the queue of events from the libuv thread to the core's.
 *
 * Posting never blocks and never fails. The bound is kept by those who post in bulk: they stop
 * reading from the server while the inbox is full, and go on when told that it has room. */
#ifndef TEPHRA_WATCHERS_KUBE_INBOX_H
#define TEPHRA_WATCHERS_KUBE_INBOX_H

#include <uv.h>

#include "watchers/cluster.h"

struct inbox;

/* On the libuv thread. `has_room` is called there when a full inbox has been emptied. */

struct inbox *inbox_open(uv_loop_t *loop, size_t limit_bytes, void (*has_room)(void *context),
                         void *context);
/* The other thread must be done with it. */
void inbox_close(struct inbox *inbox);
/* Copies the event. The reader is woken when the loop runs out of work, so events come in batches.
 */
void inbox_post(struct inbox *inbox, const struct cluster_event *event);
bool inbox_is_full(struct inbox *inbox);

/* On the core's thread. */

/* Returns when there is an event, or after `wait_ms`. */
void inbox_wait(struct inbox *inbox, int64_t wait_ms);
/* Delivers all that is there, in order. */
void inbox_drain(struct inbox *inbox, cluster_sink *sink, void *context);

#endif
