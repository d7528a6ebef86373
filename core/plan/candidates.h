/* candidates.h - the only answer to "why may this pod not be a victim?", for every planner and
 * for explain.
 *
 * These are the engine's own rules. The conf's plugins then choose among the pods that are left:
 * see choose_victims(). */
#ifndef TEPHRA_CORE_PLAN_CANDIDATES_H
#define TEPHRA_CORE_PLAN_CANDIDATES_H

#include "core/cycle/cycle.h"

enum objection {
    OBJECTION_NONE,
    OBJECTION_NOT_OURS,
    OBJECTION_NOT_PREEMPTABLE,
    OBJECTION_GROUP_PROTECTED,
    OBJECTION_OTHER_QUEUE,
    OBJECTION_SAME_QUEUE,
    OBJECTION_NOT_RECLAIMABLE,
    OBJECTION_OTHER_JOB,
    OBJECTION_SAME_JOB,
    OBJECTION_PRIORITY,
    OBJECTION_NOT_RUNNING,
    OBJECTION_REQUESTS_MORE,
    OBJECTION_HOLDS_ROOM,
    OBJECTION_SLOW_TO_GO,
    OBJECTION_HISTORY,
    OBJECTION_ROLE_MINIMUM,
    OBJECTION_COUNT,
};

/* Each as a clause about the pod: "it is not preemptable". None names another job. */
extern const char *const OBJECTION_TEXTS[OBJECTION_COUNT];

static inline bool eviction_reclaims(enum eviction type)
{
    return type == EVICTION_RECLAIM || type == EVICTION_GANG_RECLAIM;
}

/* Whether it is one that holds for every claimant of the same queue and priority, for the whole of
 * a plan. */
bool objection_is_for_all(enum objection objection);

/* The request's candidates are not read. */
enum objection victim_objection(const struct victim_request *asked, const struct task *task);
/* Several pods that may each go may not all go. Drops from a list in victim order those that their
 * role needs once the earlier ones are evicted. */
void keep_role_minimums(struct task_list *candidates);

#endif
