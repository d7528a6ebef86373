/* verify.h - whether a plan would really start its job. */
#ifndef TEPHRA_CORE_PLAN_VERIFY_H
#define TEPHRA_CORE_PLAN_VERIFY_H

#include "core/cycle/cycle.h"

/* Pending best-effort tasks count as ready on trust. Before anything is bound or evicted for a
 * gang on that trust, this tries them out. */
bool backfill_can_complete(struct cycle *cycle, struct job *job);

#endif
