/* repair.h - keeping gangs whole, before the actions and after them. */
#ifndef TEPHRA_CORE_ACTIONS_REPAIR_H
#define TEPHRA_CORE_ACTIONS_REPAIR_H

#include "core/cycle/cycle.h"

/* Completes each gang of which a crash or a refusal has left only a part bound. Its quota was
 * granted once, so it is admitted without a vote and placed without asking any queue. */
void repair_gangs(struct cycle *cycle);

/* Takes back the binds of any gang that counted on best-effort tasks for which, in the end,
 * backfill found no node, even if room is being made for them. */
void withdraw_split_gangs(struct cycle *cycle);

#endif
