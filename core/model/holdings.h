/* holdings.h - the cards and CPUs that a pod has been given, as its annotations name them.
 *
 * A pod's owner can write anything there. So these say only *which* cards and CPUs: how many, and
 * how much of each, follows from the pod's spec, which cannot be changed (container_requests.h). */
#ifndef TEPHRA_CORE_MODEL_HOLDINGS_H
#define TEPHRA_CORE_MODEL_HOLDINGS_H

#include "core/model/cpu_set.h"
#include "core/model/labels.h"

/* One container's share of one card. Texts are atoms. */
struct card_share {
    const char *family;
    const char *card;
    const char *mig_group; /* NULL unless the share is a MIG instance. */
    uint32_t mig_position;
};

struct card_shares ARRAY_OF(struct card_share);

struct holdings {
    struct card_shares shares;  /* Within a family, in the order of the containers. */
    const struct cpu_set *cpus; /* NULL if it has none to itself. */
};

/* From annotations that pass key_gives_devices(), and NULL for NULL. Malformed entries are skipped.
 */
const struct holdings *holdings_read(struct interner *interner, struct arena *scratch,
                                     const struct labels *given);

#endif
