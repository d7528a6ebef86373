/* redeem.h - starting the jobs that hold room, ahead of all others. */
#ifndef TEPHRA_CORE_PLAN_REDEEM_H
#define TEPHRA_CORE_PLAN_REDEEM_H

#include "core/cycle/cycle.h"

/* Binds each held job that can start now: on its own nodes if they are free, or else on any that
 * are idle. The others keep what they hold. */
void redeem_holds(struct cycle *cycle);

#endif
