/* evictor.h - making room for a job one task at a time, as preempt and reclaim both do. */
#ifndef TEPHRA_CORE_PLAN_EVICTOR_H
#define TEPHRA_CORE_PLAN_EVICTOR_H

#include "core/plan/prospects.h"
#include "core/plan/tasks.h"
#include "core/plan/victim_room.h"
#include "core/search/search.h"

struct evictor;

/* A strategy: finds a node and victims for evictor->claimant, and leaves them in effect, on trial.
 */
typedef bool room_search(struct evictor *evictor);

/* One for each kind of search in an action. */
struct evictor {
    struct cycle *cycle;
    enum eviction type;
    bool within_job;
    bool needs_candidates; /* A node without any is skipped, even if it has room. */
    uint8_t variant; /* Of the search, if the action has several: their failures are kept apart. */
    struct task *claimant;
    bool shares_results;
    bool may_lift; /* On the last node, an objection may be lifted by evictions elsewhere. */
    struct task_list victims;            /* Scratch. */
    struct victim_shortfall *shortfalls; /* By node: for whom it had too few victims. */
    struct shared_refusals {
        uint64_t number; /* For search.refusals. */
        const struct queue *queue;
        int32_t priority;
        bool is_void; /* A node has been declined for a reason that may not last. */
    } refusals;
    struct prospects prospects;
    struct victim_rooms rooms;
    struct table hopeless; /* Searches that have failed, and in what state. */
};

/* Tries to pipeline the task, on trial, by running `search` for it. A search that has failed for a
 * task with the same needs is not run again until something changes. */
bool evictor_attempt(struct evictor *evictor, struct task *task, room_search *search);
/* Attempts the job's tasks while it starves. The result is on trial: see settle_evictions(). */
void evictor_plan(struct evictor *evictor, struct job *job, room_search *search);
void evictor_deinit(struct evictor *evictor);

/* For strategies. */

/* Fills evictor->victims with those that the plugins allow on the node, in victim order. */
void evictor_choose_victims(struct evictor *evictor, const struct node *node);
/* Returns whether evicting them all would make enough room, and fills it only if so. */
bool evictor_find_victims(struct evictor *evictor, const struct node *node);
/* The same, but it remembers the nodes that have too few. */
bool evictor_has_enough_victims(struct evictor *evictor, const struct node *node);
/* How much the node would have free without all of evictor->victims. */
double evictor_room_on(const struct evictor *evictor, const struct node *node, uint32_t dimension);
/* Whether the node would have room for the claimant without all of evictor->victims. */
bool evictor_would_make_room(const struct evictor *evictor, const struct node *node);
/* For a heap or a sort whose context is the evictor. */
int evictor_victim_order(const void *context, const void *left, const void *right);

#endif
