/* history.h - who has been evicted for whom, so that evictions never go round in a circle.
 *
 * Whether a pod may be evicted is up to plugins whose rules can disagree: priority favours one job
 * and drf the other, or each of two queues is short of one resource and over in another. Each
 * eviction then starts its claimant, and still no job ever finishes.
 *
 * So a job does not evict one that it was evicted for, directly or through others, unless it has
 * the higher priority in the same queue. Priorities cannot form a circle, and the rule allows no
 * other to be gone round twice. It lapses when an operator changes either job's priority or queue.
 *
 * A job that keeps losing its own room would also pass the loss on, each time to the same weakest
 * job. It may do so three times within a day of each other.
 *
 * The history is plugin memory, with one entry for each victim job. A replica with an empty journal
 * starts it afresh. */
#ifndef TEPHRA_CORE_PLAN_HISTORY_H
#define TEPHRA_CORE_PLAN_HISTORY_H

#include "core/cycle/cycle.h"

struct eviction_history {
    struct cycle *cycle;
    struct job_list evicted_for; /* Those that still exist. The job itself may be one. */
};

/* Sets job->history, before the job looks for victims. */
void history_recall(struct cycle *cycle, struct job *job);
/* Whether the claimant's history keeps it from evicting this pod. */
bool history_protects(const struct victim_request *asked, const struct task *victim);
/* Adds the cycle's committed evictions, and forgets jobs that have gone. */
void history_record(struct cycle *cycle);
/* When the job last lost a pod to a claimant; 0 if that is not remembered. */
int64_t history_last_eviction_ms(struct cycle *cycle, const struct job *job);

#endif
