/* reservations.h - what admitted jobs have been promised and do not hold yet.
 *
 * A tenant may raise minResources after admission, so a promise is not taken at its word. Each job,
 * and the jobs of a queue together, count for no more than that queue may hold. Where only the
 * size of the cluster limits the queue, a minimum beyond it can never be met and counts for
 * nothing. The totals do not depend on the order of the calls. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_RESERVATIONS_H
#define TEPHRA_CORE_PLUGINS_QUEUES_RESERVATIONS_H

#include "core/cycle/cycle.h"

struct reservations {
    struct cycle *cycle;
    const double *cluster;           /* By dimension: the most that may be promised to anyone. */
    struct amounts **by_slot;        /* What each job has reserved. */
    struct queue_promises *by_queue; /* By queue index, then one for the cluster. */
    uint64_t changes;                /* Counts what is made and released. */
    uint32_t storage;                /* The dimension of ephemeral-storage. */
};

/* Either is less the requests of gated pods. */
enum promise {
    PROMISE_WHOLE, /* All of minResources. */
    PROMISE_OWED,  /* What the job does not hold of it, but never ephemeral storage. */
};

void reservations_init(struct reservations *reservations, struct cycle *cycle,
                       const double *cluster);
/* Reserves for the job, and returns by how much that raises its queue's total. There are no amounts
 * if the job has no minResources or has a reservation already. They last for the cycle. */
struct amounts reservations_make(struct reservations *reservations, const struct job *job,
                                 enum promise promise);
/* Drops the job's reservation, if it has one, and returns by how much that lowers the total. */
struct amounts reservations_release(struct reservations *reservations, const struct job *job);

/* Says who has been promised the most of a resource, in `queue` or below it, or with NULL anywhere.
 * It names no job outside the namespace of `asker`. The sentence follows `preface`, which may be
 * NULL, and is all that is returned if nobody has been promised any. */
const char *reservations_describe_largest(const struct reservations *reservations,
                                          const struct queue *queue, uint32_t dimension,
                                          const struct job *asker, const char *preface);

#endif
