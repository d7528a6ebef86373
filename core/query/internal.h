/* internal.h - what the questions of core/query.h share. */
#ifndef TEPHRA_CORE_QUERY_INTERNAL_H
#define TEPHRA_CORE_QUERY_INTERNAL_H

#include <inttypes.h>

#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/cycle/cycle.h"
#include "core/query.h"

/* Decides the cycle under an observer, which may be NULL. */
void query_observe(struct query *query, const struct observer *observer);

/* An observer's `proceeds` that skips all actions. */
bool seen_enough(void *context, struct cycle *cycle);

/* NAMESPACE/NAME */
const char *task_key(struct arena *arena, const struct task *task);
/* NULL unless the cycle deals with it. */
struct job *query_job(const struct cycle *cycle, const char *id);
/* The first by name; NULL if there is none. */
struct task *job_first_pending(const struct job *job);

static inline bool eviction_is_for_gang(enum eviction type)
{
    return type == EVICTION_GANG_PREEMPT || type == EVICTION_GANG_RECLAIM;
}

/* Those of the claimant's plugins that would let the pod go, if asked about it alone, or else those
 * that would not: "gang, capacity". */
const char *plugins_that(struct arena *arena, const struct victim_request *asked, struct task *task,
                         bool allow);
/* Rows that say, for each kind of eviction, why it made no room for the job. `task` is the pod that
 * found no place, or NULL. */
struct doc why_no_eviction(struct arena *arena, struct cycle *cycle, struct job *job,
                           struct task *task, const struct reason *reason);

#endif
