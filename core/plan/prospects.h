/* prospects.h - whether evicting could start a job at all, asked before any search for victims.
 *
 * Most of a full cluster's backlog cannot evict anyone, or not enough, and finding that out pod by
 * pod costs a pass over every node and its pods. Instead each node gets an upper bound on its room:
 * what is free, and all that the plugins could let go for a claimant of that queue and priority. If
 * the job's smallest pod does not fit those bounds often enough, no search can succeed.
 *
 * The bounds cost one pass over the pods that could be victims, and serve every such claimant, and
 * those of lower priority, until something changes. To reclaim there is first a looser bound, which
 * all queues share. They are worked out only when failure is likely, and never change a decision.
 */
#ifndef TEPHRA_CORE_PLAN_PROSPECTS_H
#define TEPHRA_CORE_PLAN_PROSPECTS_H

#include "core/cycle/cycle.h"

/* Zeroed, it is ready. */
struct prospects {
    uint64_t state;
    uint32_t questions;   /* In that state. */
    uint32_t idle_bounds; /* Those that did not stop the job for which they were made. */
    bool has_changed;     /* It is not the first. */
    struct arena arena;
    double *most_free;    /* By dimension, on any one node; -1 until it is needed. */
    uint32_t *gain_slots; /* Scratch, by node. */
    struct ARRAY_OF(struct room_bound *) bounds;
};

/* False if no plan can give the job its minimum, or a single pod if it has that. */
bool prospects_for_job(struct prospects *prospects, struct cycle *cycle, enum eviction type,
                       const struct job *job);
/* False if no node has room for the task without an eviction. */
bool prospects_of_free_room(struct prospects *prospects, struct cycle *cycle,
                            const struct task *task);
void prospects_deinit(struct prospects *prospects);
/* False if no choice of victims within their job could include the task. */
bool may_give_way_to_own_job(const struct task *claimant, struct task *task);

/* For the gang planner too. */

/* The least of each resource that any of the job's pending pods requests, in the arena; and how
 * many of those pods a plan must place. Pods that request nothing are left out while they are not
 * all. */
struct least_need {
    struct amounts each;
    int64_t pods;
};

struct least_need job_least_need(struct cycle *cycle, const struct job *job);
/* For how many of those pods the node could have room, if `freed` were freed too. That is by
 * dimension, or NULL. */
int64_t pods_that_fit(struct cycle *cycle, const struct least_need *need, uint32_t node,
                      const double *freed);

#endif
