/* lineup.h - who comes first: heaps of queues, jobs and tasks in the conf's orders. */
#ifndef TEPHRA_CORE_ACTIONS_LINEUP_H
#define TEPHRA_CORE_ACTIONS_LINEUP_H

#include "core/cycle/hooks.h"
#include "core/plan/tasks.h"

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

/* Of the waiting jobs that the running action serves and that pass the test. */
struct lineup lineup_create(struct cycle *cycle, job_test *test, enum ranks ranks);
uint32_t lineup_count(const struct lineup *lineup, const struct queue *queue);
/* The queue's next job, or NULL. */
struct job *lineup_take(struct lineup *lineup, const struct queue *queue);
void lineup_put_back(struct lineup *lineup, struct job *job);
/* The same for a caller that keeps a queue in the heap exactly while it has jobs there. */
void lineup_add(struct lineup *lineup, struct job *job);
/* For when the order of the jobs that are left has changed. */
void lineup_sort_again(const struct cycle *cycle, struct lineup *lineup);

/* Admitted and valid. */
bool job_is_eligible(struct cycle *cycle, struct job *job);
/* False, with the job's reason noted, if its queue is fifo and an earlier job has yet to be
 * admitted, or to start. An admitted job never waits for a pending one, whose quota it may hold. */
bool job_is_next_in_queue(struct cycle *cycle, struct lineup *lineup, struct job *job);
/* Eligible, and wanting more than it has: a job that may have pods evicted for it. */
bool job_is_claimant(struct cycle *cycle, struct job *job);

/* Accepted, and without effect: no failure is taken to hold for another pod or a later moment. */
extern const struct argument ERROR_CACHE_ARGUMENTS[];

#endif
