/* reach.h - how far over the network a job and its sub-jobs may spread, and where they are.
 *
 * Where a job is anchored follows from its pods, so it needs no memory and survives a failover. */
#ifndef TEPHRA_CORE_CYCLE_REACH_H
#define TEPHRA_CORE_CYCLE_REACH_H

#include "core/cycle/cycle.h"

/* Works out the limits and anchors of the job and its sub-jobs, from its tasks as they are now. */
void reach_resolve(struct cycle *cycle, struct job *job);
/* Whether the job or a sub-job has a limit. */
bool job_is_confined(const struct job *job);

/* The domains to try, the preferred first. Neighbours of one tier are equally preferred. */
struct domain_list domains_to_try(struct cycle *cycle, const struct job *job,
                                  const struct domain_query *query);
/* The sum of the requests of the sub-job's pending tasks, or of all of them. */
struct tally sub_job_request(struct cycle *cycle, const struct job *job,
                             const struct sub_job *sub_job, bool only_pending);

/* For actions that choose nodes one at a time: the nodes on which the task would keep its job and
 * sub-job within their limits. NULL if that is all of them. */
const struct node_list *nodes_in_reach(struct cycle *cycle, struct task *task);
/* The same, looking only among the given nodes. NULL if the job has no limits to keep. */
const struct node_list *nodes_in_reach_among(struct cycle *cycle, struct task *task,
                                             const struct node_list *among);
/* Whether this node is one of them. */
bool node_is_in_reach(struct cycle *cycle, struct task *task, struct node *node);

#endif
