/* open_bind.h - a bind with an assignment, from its cycle until its intent is settled.
 *
 * What it names is taken, although no object may say so yet. That holds for the binds of an
 * earlier term too, since they may still land. */
#ifndef TEPHRA_CORE_MODEL_OPEN_BIND_H
#define TEPHRA_CORE_MODEL_OPEN_BIND_H

#include "core/model/holdings.h"
#include "core/model/store.h"

struct model;

/* It is in model.open_binds while it lasts, and in its pod's stored.bind. */
struct open_bind {
    struct stored *pod;
    struct model *model;
    struct decision_id id;
    const char *node;
    struct assignment assignment;
    const char *refused_claim;  /* A PersistentVolumeClaim that has lost its selected node. */
    const char *released_claim; /* A ResourceClaim that has lost its reservation or finalizer. */
    const struct holdings *holdings; /* What its annotations give; or NULL. */
    struct interner interner;
    struct arena arena;
};

struct open_bind_list ARRAY_OF(const struct open_bind *);

/* Those whose assignment passes the test, by their pods' namespaces and names. */
struct open_bind_list open_binds_where(const struct model *model, struct arena *arena,
                                       bool (*test)(const struct assignment *assignment));

/* For intents alone. NULL unless the decision is a bind with an assignment. */
struct open_bind *open_bind_create(struct model *model, struct stored *pod,
                                   const struct decision *decision, struct decision_id id);
/* Accepts NULL. */
void open_bind_destroy(struct open_bind *bind, bool applied);

#endif
