/* hooks.h - how the answers of a conf's plugins combine.
 *
 * A job's own policy answers for it. The global conf orders the queues, and must agree wherever
 * quota is at stake. Orders are total: negative puts `left` first. */
#ifndef TEPHRA_CORE_CYCLE_HOOKS_H
#define TEPHRA_CORE_CYCLE_HOOKS_H

#include "core/cycle/cycle.h"

int queue_order(const struct cycle *cycle, const struct queue *left, const struct queue *right);
/* The queue that should lose pods first. */
int victim_queue_order(const struct cycle *cycle, const struct queue *left,
                       const struct queue *right, const struct queue *claimant);
/* For waiting jobs of any queues. Unlike the others it may be 0, as it is if no plugin has one. */
int line_order(const struct policy *policy, const struct job *left, const struct job *right);
/* The rest compare within one queue. */
int job_order(const struct job *left, const struct job *right);
int job_order_by(const struct policy *policy, const struct job *left, const struct job *right);
int sub_job_order(const struct job *job, const struct sub_job *left, const struct sub_job *right);
int task_order(const struct task *left, const struct task *right);
/* The task that should be evicted first. */
int victim_order(const struct cycle *cycle, const struct task *left, const struct task *right,
                 const struct queue *claimant);

bool job_is_valid(const struct job *job, struct reason *why);
bool job_may_enqueue(const struct cycle *cycle, const struct job *job, struct reason *why);
bool job_may_dequeue(const struct job *job, struct reason *why);
int64_t job_yield_ms(const struct job *job);
void tell_enqueued(const struct cycle *cycle, const struct job *job);
void tell_dequeued(const struct cycle *cycle, const struct job *job);
/* Returns whether the line order has changed. */
bool tell_turn_taken(struct job *job);
void tell_line_served(const struct cycle *cycle);
bool job_is_ready(const struct job *job);
bool job_is_pipelined(const struct job *job);
bool job_is_starving(const struct job *job);
/* For a job without sub-group policies these are the job's own tests. */
bool sub_job_is_ready(const struct job *job, const struct sub_job *sub_job);
bool sub_job_is_pipelined(const struct job *job, const struct sub_job *sub_job);
/* Whether the job's policy binds all of its minimum or none. */
bool job_is_gang(const struct job *job);

bool queue_is_overused(const struct cycle *cycle, const struct queue *queue, struct reason *why);
bool task_is_allocatable(const struct cycle *cycle, const struct task *task, struct reason *why);
bool job_may_reclaim(const struct cycle *cycle, const struct job *job, const struct tally *request);
/* Also refuses a pod that is set aside or uses something unsupported. */
bool task_passes_pre_filter(struct cycle *cycle, const struct task *task, struct reason *why);

/* Leaves in asked->candidates those that may be evicted, in the same order. */
void choose_victims(const struct cycle *cycle, struct victim_request *asked);

#endif
