/* lineup.h - who comes first: heaps of queues, jobs and tasks in the conf's orders. */
#ifndef TEPHRA_CORE_ACTIONS_LINEUP_H
#define TEPHRA_CORE_ACTIONS_LINEUP_H

#include "core/cycle/heap.h"
#include "core/cycle/hooks.h"

/* The queues that have jobs for an action, and each one's jobs. */
struct lineup {
    struct heap queues;
    struct heap *jobs; /* By the queue's index. */
};

typedef bool job_test(struct cycle *cycle, struct job *job);
typedef bool task_test(const struct task *task);

/* Of the waiting jobs that the running action serves and that pass the test. */
struct lineup lineup_create(struct cycle *cycle, job_test *test);
/* By name. */
struct task_list tasks_where(struct cycle *cycle, const struct job *job, task_test *test);
/* The job's pending tasks that pass the test. */
struct heap task_heap(struct cycle *cycle, const struct job *job, task_test *test);

/* Admitted and valid. */
bool job_is_eligible(struct cycle *cycle, struct job *job);
bool task_is_ungated(const struct task *task);

#endif
