/* roster.h - which queue each job is in, and which jobs a cycle has to look at.
 *
 * Most jobs of a busy cluster simply run. Such a job is put to rest: it counts in its queue's
 * totals, and no cycle visits it until it changes. A pending group can rest too: see cohort.h.
 * Whether a job rests changes no answer. */
#ifndef TEPHRA_CORE_MODEL_ROSTER_H
#define TEPHRA_CORE_MODEL_ROSTER_H

#include "core/model/queue.h"

/* Gives each active job its queue and priority, puts to rest those that can, and sorts the others
 * by id. A cycle does so when it opens. Unless it lets them sleep, all pending groups wake. */
void roster_review(struct model *model, bool lets_sleep);

void roster_wake(struct model *model, struct job *job);

/* To be called before any change to a job's members, phase, promises or wait reason. */
static inline void roster_stir(struct model *model, struct job *job)
{
    if (job->rests)
        roster_wake(model, job);
}

/* For the model alone. A job is on the roster while it has a PodGroup. */
void roster_add(struct model *model, struct job *job);
void roster_remove(struct model *model, struct job *job);
/* Before its PodGroup changes. */
void roster_leave_queue(struct model *model, struct job *job);
/* Takes every job out of its queue, before a Queue or a PriorityClass changes. */
void roster_reset(struct model *model);

#endif
