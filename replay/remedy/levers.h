/* levers.h - the changes that an operator could make, each by a whole number of steps. */
#ifndef TEPHRA_REPLAY_REMEDY_LEVERS_H
#define TEPHRA_REPLAY_REMEDY_LEVERS_H

#include "core/query.h"
#include "replay/remedy/edits.h"

enum lever_type {
    LEVER_CAPABILITY,  /* A step is one of the resource, or a GiB. */
    LEVER_QUOTA,       /* Likewise, of a ResourceQuota. */
    LEVER_DESERVED,    /* Likewise, of a queue's deserved share. */
    LEVER_WEIGHT,      /* A step is one. */
    LEVER_OPEN,        /* One step opens the queue. */
    LEVER_RECLAIMABLE, /* One step makes the queue reclaimable. */
    LEVER_PRIORITY,    /* A step is the next higher PriorityClass, for a group and its pods. */
    LEVER_NODES,       /* A step is an empty copy of the node. */
};

struct priority_class {
    const char *name;
    int64_t value;
};

struct lever {
    enum lever_type type;
    const char *namespace; /* These two name the object. */
    const char *name;
    const char *resource;
    const char *domain; /* The HyperNode that new nodes join, or NULL. */

    struct doc original;
    struct ARRAY_OF(struct priority_class) classes; /* Above the group's, the lowest first. */
    int64_t most_steps;
    int64_t steps;
};

/* Reads the object as it is before any change, and works out `most_steps`. False if there is
 * nothing to change: no such object, no limit on that resource, no higher class. */
bool lever_prepare(struct lever *lever, struct arena *arena, struct core *core,
                   const struct group_obstacle *obstacle);
/* Makes the change of `steps`, on top of any others. */
void lever_apply(const struct lever *lever, struct edits *edits);
struct doc lever_describe(const struct lever *lever, struct arena *arena);

#endif
