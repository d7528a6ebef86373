/* queue.h - a Queue. Plugins read what else they need from stored->doc. */
#ifndef TEPHRA_CORE_MODEL_QUEUE_H
#define TEPHRA_CORE_MODEL_QUEUE_H

#include "core/model/job.h"

#define ROOT_QUEUE "root"

struct queue {
    const char *name;
    struct stored *stored;
    const char *parent_name; /* NULL for the root. */
    const char *state;
    const char *policy_name; /* Empty for the global conf. */
    int64_t created_ms;
    int32_t weight;
    int32_t priority;
    bool reclaimable;
    bool fifo; /* No job starts before an earlier one of its priority. */
    struct amounts capability;
    struct amounts deserved;
    struct amounts guarantee;

    /* The roster's, and whole only within a cycle. */
    struct job_list jobs;      /* In no order. */
    struct tally resting_held; /* By the jobs that rest. */
    struct tally
        resting_within_minimum; /* The part of it that is within each one's minResources. */

    /* Set when a cycle opens, and meaningless outside one. */
    uint32_t index;       /* In cycle.queues, which is by name. */
    struct queue *parent; /* NULL if it does not exist. Parents may form a loop. */
    struct policy *policy;

    struct job_list waiting; /* Its part of cycle.waiting. */

    uint64_t reported; /* A hash of the last status.allocated, or 0. */
    uint64_t last_warning;
};

struct queue_list ARRAY_OF(struct queue *);

bool queue_is_open(const struct queue *queue);

/* For the model alone. */
void queue_update(struct model *model, struct stored *stored, const struct doc *doc);

#endif
