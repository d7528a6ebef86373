/* claimed.h - the devices that pods hold through ResourceClaims, as amounts of `deviceclass/CLASS`.
 *
 * A claim is charged to one pod: the first that it is reserved for. So a shared claim counts once,
 * and passes to the next pod when that one ends. Admin access holds nothing. */
#ifndef TEPHRA_REPLAY_USAGE_CLAIMED_H
#define TEPHRA_REPLAY_USAGE_CLAIMED_H

#include "core/base/table.h"
#include "replay/history/subject.h"
#include "replay/usage/occupancy.h"

/* Zeroed, it is empty and ready. */
struct claimed_devices {
    struct table claims; /* By namespace and name. */
    struct table pods;   /* By UID. */
};

/* Called just before what a pod is charged for changes. */
typedef void claimed_change(void *context, const char *namespace, const char *pod);

/* Takes in a version of a claim. A deleted one has no document. */
void claimed_see(struct claimed_devices *claimed, struct arena *scratch,
                 const struct decoded_object *claim, claimed_change *on_change, void *context);
/* Adds the pod's devices to the span. A class whose name begins with "gpu." is one of GPUs. */
void claimed_add_to(const struct claimed_devices *claimed, struct arena *scratch,
                    struct occupied_span *span);
void claimed_deinit(struct claimed_devices *claimed);

#endif
