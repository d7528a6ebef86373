/* gate_holds.h - quota that is held for pods let through the queue-allocation gate.
 *
 * Such a pod may wait for an autoscaler to add a node, and must find its quota unspent then. It
 * holds its request from when it passes the queue's test until it is placed. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_GATE_HOLDS_H
#define TEPHRA_CORE_PLUGINS_QUEUES_GATE_HOLDS_H

#include "core/plugins/queues/rows.h"

struct gate_holds;

/* It lasts for the cycle. */
struct gate_holds *gate_holds_create(struct cycle *cycle);
/* What the other pods of a pending task's queue hold. */
int128 gate_holds_of_others(const struct gate_holds *holds, const struct task *task,
                            const struct amount *wanted);
/* The task has passed its queue's test. */
void gate_holds_pass(struct gate_holds *holds, const struct task *task);
/* Follows a placement (1), or its undoing (-1). */
void gate_holds_charge(struct gate_holds *holds, const struct task *task, int times);

#endif
