/* eviction.h - making room for one task on one node, as preempt and reclaim both do. */
#ifndef TEPHRA_CORE_ACTIONS_EVICTION_H
#define TEPHRA_CORE_ACTIONS_EVICTION_H

#include "core/actions/lineup.h"
#include "core/search/search.h"

struct evictor;

typedef bool candidate_test(const struct task *claimant, const struct task *task);
typedef bool room_search(struct evictor *evictor);

/* One for each kind of search in an action. */
struct evictor {
    struct cycle *cycle;
    enum eviction type;
    candidate_test *is_candidate; /* Of the preemptable tasks whose job is in the cycle. */
    bool needs_candidates;        /* A node without any is skipped, even if it has room. */
    struct task *claimant;
    bool skips_dry_nodes;
    struct task_list victims;   /* Scratch. */
    struct dry_node *dry_nodes; /* By index: where there were too few victims, and for whom. */
    struct table hopeless;      /* Searches that have failed, and in what state. */
};

/* Tries to pipeline the task, on trial, by running `search` for it. A search that has failed for
 * its like is not run again until something changes. */
bool evictor_attempt(struct evictor *evictor, struct task *task, room_search *search);
void evictor_deinit(struct evictor *evictor);

/* Fills evictor->victims with those that the plugins allow on the node, in victim order. Returns
 * whether evicting them all would make enough room. */
bool evictor_find_victims(struct evictor *evictor, const struct node *node);
/* Whether the claimant is within its queue's quota, fits the node and passes its filters. */
bool evictor_can_run(const struct evictor *evictor, struct node *node);
/* A node_visitor: evicts victims in order until the claimant can run, and pipelines it. */
bool evictor_try_node(void *evictor, struct node *node);

/* Whether a filter refuses one of its tasks on the very node where victims are still terminating.
 */
bool job_awaits_its_victims(struct cycle *cycle, struct job *job);
/* An eligible job that wants more than it has. */
bool job_is_claimant(struct cycle *cycle, struct job *job);
/* One trial: attempts the job's tasks while it starves, and keeps the result only if the job is
 * then pipelined. */
void claim_for_job(struct evictor *evictor, struct job *job, room_search *search);
/* Commits the trial if the job is pipelined, and else undoes it. */
void settle_claim(struct cycle *cycle, struct job *job, uint32_t mark);

#endif
