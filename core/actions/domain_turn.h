/* domain_turn.h - a turn of a job that has sub-groups, or must stay within a network domain. */
#ifndef TEPHRA_CORE_ACTIONS_DOMAIN_TURN_H
#define TEPHRA_CORE_ACTIONS_DOMAIN_TURN_H

#include "core/actions/parts.h"

/* Tries the job's domains, narrowest first, and settles the best solution as a trial. Returns
 * whether it was committed; `parts` then has the work that is left. */
bool take_domain_turn(struct cycle *cycle, struct job *job, struct parts *parts);

#endif
