/* lineup.h - who comes first: heaps of queues, jobs and tasks in the conf's orders. */
#ifndef TEPHRA_CORE_ACTIONS_LINEUP_H
#define TEPHRA_CORE_ACTIONS_LINEUP_H

#include "core/base/heap.h"
#include "core/cycle/hooks.h"

/* The queues that have jobs for an action, and each one's jobs. */
struct lineup {
    struct heap queues;
    struct job_line *lines; /* By the queue's index. */
};

/* Whether a job's rank can change while it waits for its turn, as it does when it loses a pod. If
 * none can, every way of ordering them gives the same, and sorting once is the quickest. */
enum ranks {
    RANKS_HOLD,
    RANKS_SHIFT,
};

typedef bool job_test(struct cycle *cycle, struct job *job);
typedef bool task_test(const struct task *task);

/* Of the waiting jobs that the running action serves and that pass the test. */
struct lineup lineup_create(struct cycle *cycle, job_test *test, enum ranks ranks);
uint32_t lineup_count(const struct lineup *lineup, const struct queue *queue);
/* The queue's next job, or NULL. */
struct job *lineup_take(struct lineup *lineup, const struct queue *queue);
void lineup_put_back(struct lineup *lineup, struct job *job);

/* By name. */
struct task_list tasks_where(struct cycle *cycle, const struct job *job, task_test *test);
/* The job's pending tasks that pass the test. */
struct heap task_heap(struct cycle *cycle, const struct job *job, task_test *test);

/* Admitted and valid. */
bool job_is_eligible(struct cycle *cycle, struct job *job);
bool task_is_ungated(const struct task *task);

#endif
