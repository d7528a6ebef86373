/* family.h - the queues as capacity sees them: what each deserves and may use, flat or as a tree.
 *
 * A queue that does not descend from the root has a fault. It stands alone and takes no work, and
 * the rest of the tree goes on. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_FAMILY_H
#define TEPHRA_CORE_PLUGINS_QUEUES_FAMILY_H

#include "core/plugins/queues/ledger.h"

struct kin {
    struct account *account;
    struct kin *parent; /* NULL for the root, with a fault, and without the hierarchy. */
    struct ARRAY_OF(struct kin *) children;
    uint32_t depth;
    const char *fault;
    bool deserves; /* Anything but `pods`. */
    int128 *given; /* Up, during one choice of victims; otherwise zeros. */
};

struct family {
    struct ledger ledger;
    struct kin *members; /* By queue index. */
};

/* Opens the ledger, with every ceiling, deserved amount and share. */
void family_init(struct family *family, struct cycle *cycle, bool hierarchy);

static inline struct kin *family_member(const struct family *family, const struct queue *queue)
{
    return &family->members[queue->index];
}

static inline bool kin_takes_jobs(const struct kin *kin)
{
    return !kin->fault && !kin->children.count;
}

/* Its parent, unless that is the root. NULL gives NULL. */
static inline struct kin *kin_inner_parent(const struct kin *kin)
{
    return kin && kin->depth > 1 ? kin->parent : NULL;
}

/* A queue that deserves nothing counts as having exactly its share. */
double kin_share(const struct family *family, const struct kin *kin);
/* The deepest queue that is, or is above, both. NULL if there is none, or either is NULL. */
const struct kin *kin_in_common(const struct kin *left, const struct kin *right);

#endif
