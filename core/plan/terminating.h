/* terminating.h - how long a terminating pod's room may be counted on.
 *
 * A pod can stay for ever: its node is lost, it has a finalizer, or its owner gave it a grace
 * period of a year. Once it is overdue it only takes room, and whoever waited for it looks
 * elsewhere. That follows from the pod and the time alone, so every replica agrees. */
#ifndef TEPHRA_CORE_PLAN_TERMINATING_H
#define TEPHRA_CORE_PLAN_TERMINATING_H

#include "core/cycle/cycle.h"

/* Before the actions: lists them, and marks the overdue. */
void terminating_open(struct cycle *cycle);
/* After the actions: asks for a cycle when one that somebody waits for becomes overdue. */
void terminating_set_alarm(struct cycle *cycle);

/* On trial, lets the filters see the cluster as it will be when those that are not overdue have
 * gone. Undo it to have them back. */
void terminating_suppose_gone(struct cycle *cycle);

bool node_has_overdue_pod(const struct node *node);
/* Whether its grace period is longer than a claimant will wait. */
bool task_is_slow_to_go(const struct task *task);

#endif
