/* tasks.h - a job's tasks, picked out and put in an order that does not depend on history. */
#ifndef TEPHRA_CORE_PLAN_TASKS_H
#define TEPHRA_CORE_PLAN_TASKS_H

#include "core/base/heap.h"
#include "core/cycle/cycle.h"

typedef bool task_test(const struct task *task);

bool task_is_ungated(const struct task *task);
/* Whether allocate deals with it: it needs room, and no gate but the queue's holds it back. */
bool task_needs_room(const struct task *task);
/* Whether backfill does. */
bool task_needs_no_room(const struct task *task);
/* Pipelined, although it needs no room but a pod slot. */
bool task_is_promised_a_slot(const struct task *task);
bool task_is_held(const struct task *task);
/* Given idle room in this cycle, and not bound yet. */
bool task_is_allocated(const struct task *task);
/* Whether they fare alike on every node. */
bool tasks_are_alike(const struct task *left, const struct task *right);

/* By name. */
struct task_list tasks_where(struct cycle *cycle, const struct job *job, task_test *test);
/* Makes those of its tasks on trial that pass the test pending again. */
void withdraw_tasks(struct cycle *cycle, const struct job *job, task_test *test);
/* The job's pending tasks that pass the test, in task order. */
struct heap task_heap(struct cycle *cycle, const struct job *job, task_test *test);

#endif
