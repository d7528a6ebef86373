/* lending.h - capacity's rules for taking back what a queue uses beyond its deserved amount.
 *
 * `levels` is ancestorReclaimLevel: how many ancestors of a queue, the root aside, have a say. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_LENDING_H
#define TEPHRA_CORE_PLUGINS_QUEUES_LENDING_H

#include "core/plugins/queues/family.h"

/* Whether `request` is within the queue's ceiling, and it or an ancestor deserves some part. If
 * `strictly`, that one must deserve all of it, so that nothing could be reclaimed from it in turn.
 */
bool lending_may_reclaim(const struct kin *kin, const struct tally *request, int64_t levels,
                         bool strictly);
/* Decides each candidate of a reclaim or a gang reclaim. */
void lending_choose_victims(const struct family *family, const struct victim_request *asked,
                            int64_t levels, bool *allowed);

#endif
