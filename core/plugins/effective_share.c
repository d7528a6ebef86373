/* effective_share.c - shares follow what can really be used, and idle share is lent.
 *
 * proportion and capacity keep the accounts, and apply the rules of queues/demand.h and
 * queues/loans.h when the conf names this plugin. So it works from any tier. */
#include "core/plugins/queues/demand.h"

/* Admission does not know of guarantees, so others' promises may have filled the limit. */
static bool effective_share_waives_refusal(struct instance *self, const struct job *job,
                                           const struct reason *why)
{
    (void)self;
    return refusal_is_for_others(why) && job_is_within_guarantee(job);
}

const struct plugin effective_share_plugin = {
    .name = "effective-share",
    .waives_refusal = effective_share_waives_refusal,
};
