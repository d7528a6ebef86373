/* object_cache.h - what the watches last showed of the objects that may be written or sent to an
 * extender.
 *
 * A full form is msgpack, without managedFields, and never reaches the disk. It is kept for every
 * object that the chart's ClusterRole lets us write but not fetch, and for our own pods while they
 * wait. Other pods and nodes, which are most of a cluster, have one only while an extender needs
 * it.
 *
 * Only the libuv thread changes a object cache; object_cache_form() alone may be called from
 * another. */
#ifndef TEPHRA_WATCHERS_KUBE_OBJECT_CACHE_H
#define TEPHRA_WATCHERS_KUBE_OBJECT_CACHE_H

#include "core/base/doc.h"
#include "core/record/kind.h"
#include "core/record/settings.h"

struct object_cache;

struct deposit {
    const char *uid;
    int64_t version;
    uint64_t node;      /* object_cache_node_mark() of a pod's node. */
    int64_t list;       /* The number of the last list or watch that showed it. */
    bool ending;        /* It is being deleted, or it is a pod that has finished. */
    struct buffer form; /* Empty if it is not kept. */
};

/* Borrows the settings. */
struct object_cache *object_cache_create(const struct settings *settings);
void object_cache_destroy(struct object_cache *object_cache);

/* Whether pods and nodes that arrive from now on all keep their full form. */
void object_cache_set_whole(struct object_cache *object_cache, bool whole);
bool object_cache_is_whole(const struct object_cache *object_cache);

/* Both ignore a kind that is never written. */
void object_cache_put(struct object_cache *object_cache, enum kind kind, const struct doc *object);
void object_cache_remove(struct object_cache *object_cache, enum kind kind, const char *uid);
/* Objects that are not put between these two are removed. */
void object_cache_list_begin(struct object_cache *object_cache, enum kind kind);
void object_cache_list_end(struct object_cache *object_cache, enum kind kind);
bool object_cache_is_listing(const struct object_cache *object_cache, enum kind kind);
/* Lists are numbered as they are asked for, since that is how old each may be. A list with a higher
 * number than object_cache_lists_asked() gives now shows all that has happened until now. */
void object_cache_list_asked(struct object_cache *object_cache, enum kind kind);
int64_t object_cache_lists_asked(const struct object_cache *object_cache, enum kind kind);
/* Of the last that has begun. */
int64_t object_cache_list_number(const struct object_cache *object_cache, enum kind kind);

/* Valid until the object cache next changes; NULL if the object is gone. */
const struct deposit *object_cache_find(const struct object_cache *object_cache, enum kind kind,
                                        const char *uid);
/* False if the object is gone, or its full form is not kept. */
bool object_cache_form(struct object_cache *object_cache, enum kind kind, const char *uid,
                       struct arena *arena, struct doc *form);
/* Looks at every full form of the kind, so it is for small kinds. */
bool object_cache_has_name(const struct object_cache *object_cache, enum kind kind,
                           const char *name);

/* Stands for a node's name in comparisons; 0 for "". */
uint64_t object_cache_node_mark(const char *name);

#endif
