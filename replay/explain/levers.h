/* levers.h - the changes that an operator could make, each by a whole number of steps. */
#ifndef TEPHRA_REPLAY_EXPLAIN_LEVERS_H
#define TEPHRA_REPLAY_EXPLAIN_LEVERS_H

#include "replay/explain/inquiry.h"

enum lever_type {
    LEVER_CAPABILITY, /* A step is one of the resource, or a GiB. */
    LEVER_QUOTA,      /* Likewise, of a ResourceQuota. */
    LEVER_OPEN,       /* One step opens the queue. */
    LEVER_NODES,      /* A step is an empty copy of the node. */
};

struct lever {
    enum lever_type type;
    const char *namespace; /* These two name the object. */
    const char *name;
    const char *resource;
    const char *domain; /* The HyperNode that new nodes join, or NULL. */

    struct doc original;
    struct doc original_domain;
    int64_t steps; /* In force. */
};

/* Takes the object from the core, and copies the texts. False if there is nothing to change: no
 * such object, or no limit on that resource. */
bool lever_grasp(struct lever *lever, struct arena *arena, const struct core *core);
/* With 0 steps the core is as it was. */
MUST_CHECK bool lever_set(struct lever *lever, struct core *core, int64_t steps, int64_t time_ms,
                          struct error *error);
struct doc lever_describe(const struct lever *lever, struct arena *arena);

#endif
