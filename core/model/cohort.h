/* cohort.h - pending groups that are refused admission together, and sleep until that changes.
 *
 * Admission limits how many groups have pods, but any number may wait for it. Those that have no
 * pods yet, ask one queue for the same and were refused for the same reason form a cohort. A cycle
 * asks about its first member alone, and visits no other unless the answer is new: see
 * actions/sleepers.h. A member wakes like any job that rests, as soon as it changes. */
#ifndef TEPHRA_CORE_MODEL_COHORT_H
#define TEPHRA_CORE_MODEL_COHORT_H

#include "core/model/job.h"

struct cohort {
    struct buffer likeness; /* All that a vote or a job order may read, and the reason. */
    uint64_t hash;
    struct job_list members; /* In order of arrival, which is therefore their job order. */
};

/* The job's recorded reason, with the amounts of the last cycle. It must have one. */
static inline struct reason *job_present_reason(const struct job *job)
{
    return &(job->cohort ? job->cohort->members.items[0] : job)->wait_reason->present;
}

/* For the roster alone. A cohort ends with its last member. */
bool job_can_sleep(const struct job *job);
void cohort_join(struct model *model, struct job *job);
void cohort_leave(struct model *model, struct job *job);

#endif
