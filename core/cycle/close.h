/* close.h - the decisions that sum a cycle up: phases, promises and reasons. */
#ifndef TEPHRA_CORE_CYCLE_CLOSE_H
#define TEPHRA_CORE_CYCLE_CLOSE_H

#include "core/cycle/cycle.h"

/* Completes cycle->verdict. The actions' steps are still in effect. */
void cycle_conclude(struct cycle *cycle);

#endif
