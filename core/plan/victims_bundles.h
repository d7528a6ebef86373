/* victims_bundles.h - making room for a whole job in one domain, by evicting no more than it needs.
 */
#ifndef TEPHRA_CORE_PLAN_VICTIMS_BUNDLES_H
#define TEPHRA_CORE_PLAN_VICTIMS_BUNDLES_H

#include "core/plan/bundles.h"
#include "core/plan/parts.h"

/* On success the evictions and the job's placements are in effect, on trial. `least` is a request
 * that any plan must find room for. */
bool plan_in_domain(const struct gang_request *asked, const struct parts *parts,
                    const struct tally *least, const struct domain *domain);

#endif
