/* prospects.h - whether evicting could start a job at all, asked before any search for victims.
 *
 * Most of a full cluster's backlog cannot evict anyone, or not enough, and finding that out pod by
 * pod costs a pass over every node and its pods. Instead each node gets an upper bound on its room:
 * what is free, and all that the plugins could let go for a claimant of that queue and priority. If
 * the job's smallest pod does not fit those bounds often enough, no search can succeed.
 *
 * The bounds cost one pass over the pods, and serve every such claimant until something changes.
 * They are worked out only when a job has just failed in the same state, or for a large gang. They
 * never change a decision. */
#ifndef TEPHRA_CORE_PLAN_PROSPECTS_H
#define TEPHRA_CORE_PLAN_PROSPECTS_H

#include "core/cycle/cycle.h"

/* Zeroed, it is ready. */
struct prospects {
    uint64_t state;
    uint32_t questions; /* In that state. */
    struct arena arena;
    struct ARRAY_OF(struct room_bound *) bounds;
};

/* False if no plan can give the job its minimum, or a single pod if it has that. */
bool prospects_for_job(struct prospects *prospects, struct cycle *cycle, enum eviction type,
                       const struct job *job);
/* False if no node has room for the task without an eviction. */
bool prospects_of_free_room(struct prospects *prospects, struct cycle *cycle,
                            const struct task *task);
void prospects_deinit(struct prospects *prospects);

/* For the gang planner too. */

/* The least of each resource that any of the job's pending pods requests, in the arena; and how
 * many of those pods a plan must place. Pods that request nothing are left out while they are not
 * all. */
struct least_need {
    struct amounts each;
    int64_t pods;
};

struct least_need job_least_need(struct cycle *cycle, const struct job *job);
/* How many times the amount fits the room, up to `most`. */
static inline int64_t times_it_fits(int64_t amount, double room, int64_t most)
{
    return amount <= 0 || room >= (double)amount * (double)most
               ? most
               : (int64_t)(MAXIMUM(room, 0) / (double)amount);
}

#endif
