/* reservations.h - what admitted jobs have been promised and do not hold yet.
 *
 * Each job's reservation is kept for the cycle, so that a dequeue releases exactly that. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_RESERVATIONS_H
#define TEPHRA_CORE_PLUGINS_QUEUES_RESERVATIONS_H

#include "core/cycle/cycle.h"

struct reservations {
    struct arena *arena;
    struct amounts **by_slot;
    uint32_t storage; /* The dimension of ephemeral-storage. */
};

/* Either is less the requests of gated pods. */
enum promise {
    PROMISE_WHOLE, /* All of minResources. */
    PROMISE_OWED,  /* What the job does not hold of it, but never ephemeral storage. */
};

void reservations_init(struct reservations *reservations, struct cycle *cycle);
/* Reserves for the job, and returns the amounts, which last for the cycle. There are none if the
 * job has no minResources or has a reservation already. */
struct amounts reservations_make(struct reservations *reservations, const struct job *job,
                                 enum promise promise);
/* Returns what the job had reserved, if anything. */
struct amounts reservations_release(struct reservations *reservations, const struct job *job);

#endif
