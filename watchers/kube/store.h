/* store.h - what the watches last showed of the objects that may be written or sent to an extender.
 *
 * A full form is msgpack, without managedFields, and never reaches the disk. It is kept for every
 * object that the chart's ClusterRole lets us write but not fetch, and for our own pods while they
 * wait. Other pods and nodes, which are most of a cluster, have one only while an extender needs
 * it.
 *
 * Only the libuv thread changes a store; store_form() alone may be called from another. */
#ifndef TEPHRA_WATCHERS_KUBE_STORE_H
#define TEPHRA_WATCHERS_KUBE_STORE_H

#include "core/base/doc.h"
#include "core/record/kind.h"
#include "core/record/settings.h"

struct store;

struct stored {
    const char *uid;
    int64_t version;
    uint64_t node; /* store_node_mark() of a pod's node. */
    int64_t list;  /* The number of the last list or watch that showed it. */
    bool deleting;
    struct buffer form; /* Empty if it is not kept. */
};

/* Borrows the settings. */
struct store *store_create(const struct settings *settings);
void store_destroy(struct store *store);

/* Whether pods and nodes that arrive from now on all keep their full form. */
void store_set_whole(struct store *store, bool whole);
bool store_is_whole(const struct store *store);

/* Both ignore a kind that is never written. */
void store_put(struct store *store, enum kind kind, const struct doc *object);
void store_remove(struct store *store, enum kind kind, const char *uid);
/* Objects that are not put between these two are removed. */
void store_list_begin(struct store *store, enum kind kind);
void store_list_end(struct store *store, enum kind kind);
bool store_is_listing(const struct store *store, enum kind kind);
/* How many lists of the kind have begun. */
int64_t store_list_number(const struct store *store, enum kind kind);

/* Valid until the store next changes; NULL if the object is gone. */
const struct stored *store_find(const struct store *store, enum kind kind, const char *uid);
/* False if the object is gone, or its full form is not kept. */
bool store_form(struct store *store, enum kind kind, const char *uid, struct arena *arena,
                struct doc *form);
/* Looks at every full form of the kind, so it is for small kinds. */
bool store_has_name(const struct store *store, enum kind kind, const char *name);

/* Stands for a node's name in comparisons; 0 for "". */
uint64_t store_node_mark(const char *name);

#endif
