/* node_lock.h - the annotation by which a node takes one pod with cards at a time.
 *
 * The kubelet does not tell a device plugin which pod it is starting, so the plugin could mistake
 * two that arrive together. The scheduler takes the lock before a bind, and the plugin removes it.
 * Its value is the time when it was taken. With it tephra writes tephra/lock, which names the pod,
 * so that any replica can tell a lock that has outlived its purpose. */
#ifndef TEPHRA_CORE_MODEL_NODE_LOCK_H
#define TEPHRA_CORE_MODEL_NODE_LOCK_H

#include "core/base/timestamp.h"
#include "core/model/node.h"

#define LOCK_LIFE_MS (5 * MINUTE_MS)

struct node_lock {
    const char *value; /* NULL if the node is not locked. */
    int64_t taken_ms;  /* TIME_NEVER if the value is no time. Such a lock never expires. */
    /* If tephra took it: for a pod that is yet to be bound there or to start, or else in vain. */
    const struct stored *pod;
    bool left_behind;
};

/* `key` is the lock's annotation. */
struct node_lock node_lock_read(const struct model *model, const struct node *node,
                                const char *key);
/* Whether it is absent, left behind or expired. */
bool node_lock_can_be_taken(const struct node_lock *lock, int64_t now_ms);
/* The value of tephra/lock for a lock with that key and value. */
const char *node_lock_owner(struct arena *arena, const char *key, const char *value,
                            const struct stored *pod);

#endif
