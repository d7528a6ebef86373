/* depot.h - what the watches last showed of the objects that may be written or sent to an extender.
 *
 * A full form is msgpack, without managedFields, and never reaches the disk. It is kept for every
 * object that the chart's ClusterRole lets us write but not fetch, and for our own pods while they
 * wait. Other pods and nodes, which are most of a cluster, have one only while an extender needs
 * it.
 *
 * Only the libuv thread changes a depot; depot_form() alone may be called from another. */
#ifndef TEPHRA_WATCHERS_KUBE_DEPOT_H
#define TEPHRA_WATCHERS_KUBE_DEPOT_H

#include "core/base/doc.h"
#include "core/record/kind.h"
#include "core/record/settings.h"

struct depot;

struct deposit {
    const char *uid;
    int64_t version;
    uint64_t node;      /* depot_node_mark() of a pod's node. */
    int64_t list;       /* The number of the last list or watch that showed it. */
    bool ending;        /* It is being deleted, or it is a pod that has finished. */
    struct buffer form; /* Empty if it is not kept. */
};

/* Borrows the settings. */
struct depot *depot_create(const struct settings *settings);
void depot_destroy(struct depot *depot);

/* Whether pods and nodes that arrive from now on all keep their full form. */
void depot_set_whole(struct depot *depot, bool whole);
bool depot_is_whole(const struct depot *depot);

/* Both ignore a kind that is never written. */
void depot_put(struct depot *depot, enum kind kind, const struct doc *object);
void depot_remove(struct depot *depot, enum kind kind, const char *uid);
/* Objects that are not put between these two are removed. */
void depot_list_begin(struct depot *depot, enum kind kind);
void depot_list_end(struct depot *depot, enum kind kind);
bool depot_is_listing(const struct depot *depot, enum kind kind);
/* How many lists of the kind have begun. */
int64_t depot_list_number(const struct depot *depot, enum kind kind);

/* Valid until the depot next changes; NULL if the object is gone. */
const struct deposit *depot_find(const struct depot *depot, enum kind kind, const char *uid);
/* False if the object is gone, or its full form is not kept. */
bool depot_form(struct depot *depot, enum kind kind, const char *uid, struct arena *arena,
                struct doc *form);
/* Looks at every full form of the kind, so it is for small kinds. */
bool depot_has_name(const struct depot *depot, enum kind kind, const char *name);

/* Stands for a node's name in comparisons; 0 for "". */
uint64_t depot_node_mark(const char *name);

#endif
