/* place_domains.h - placing a job that has sub-groups, or must stay within a network domain. */
#ifndef TEPHRA_CORE_PLAN_PLACE_DOMAINS_H
#define TEPHRA_CORE_PLAN_PLACE_DOMAINS_H

#include "core/plan/parts.h"

/* Tries the job's domains, narrowest first, and leaves the best solution in effect, on trial.
 * Returns its domain, and in `parts` the work that is left; or NULL, having told the job why. */
const struct domain *place_in_domains(struct cycle *cycle, struct job *job, struct parts *parts,
                                      bool *search_may_help);
/* The same for a job that has failed so, with a second try in each domain. */
bool search_in_domains(struct cycle *cycle, struct job *job, const struct parts *parts);

#endif
