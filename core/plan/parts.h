/* parts.h - a job's work, divided among its sub-jobs. */
#ifndef TEPHRA_CORE_PLAN_PARTS_H
#define TEPHRA_CORE_PLAN_PARTS_H

#include "core/plan/place.h"

struct part {
    struct sub_job *sub_job;
    struct work work;
    const struct domain *anchor; /* Of the sub-job, as of this copy. */
    bool required;               /* Its policy needs it, to have its minimum of sub-groups. */
};

struct parts {
    struct part *items; /* Those that have work. */
    uint32_t count;
};

/* Of the pending tasks that pass the test. */
struct parts parts_create(struct cycle *cycle, struct job *job, task_test *test);
/* A copy whose work can be used up without touching the original. */
struct part part_copy(struct cycle *cycle, const struct part *part);
/* A heap of those that still have work: the required first, then in sub-job order. */
struct heap parts_heap(struct cycle *cycle, const struct parts *parts);

#endif
