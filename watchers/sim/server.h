/* server.h - the embedded API server: how objects are applied, deleted, written and watched. */
#ifndef TEPHRA_WATCHERS_SIM_SERVER_H
#define TEPHRA_WATCHERS_SIM_SERVER_H

#include "watchers/cluster.h"
#include "watchers/sim/world.h"

/* Creates the object, or updates the one of its name, changing the document on the way. Yields
 * NULL if it is refused. Nothing is refused if `lenient`, or if it has a creationTimestamp. */
struct sim_object *server_apply(struct world *world, struct arena *arena, unsigned kind,
                                struct doc *document, bool lenient, struct error *error);
/* For a controller's own objects, which are never refused. */
struct sim_object *server_create(struct world *world, struct arena *arena, unsigned kind,
                                 struct doc *document);
/* A pod on a node gets its grace period; anything else goes at once. */
void server_delete(struct world *world, struct arena *arena, struct sim_object *object);
/* `prefix` and five characters that follow from `seed`, which no object of the kind is named. */
const char *server_free_name(const struct world *world, struct arena *arena, unsigned kind,
                             const char *namespace, const char *prefix, uint64_t seed);

enum reply_type {
    REPLY_CHANGED, /* The watch will show it. */
    REPLY_UNCHANGED,
    REPLY_REFUSED,
};

struct reply {
    enum reply_type type;
    const char *refusal; /* Static. */
};

struct reply server_write(struct world *world, struct arena *arena, const struct write *write);

/* One whole list of a kind, as a cluster delivers it. */
void server_list(const struct world *world, enum kind kind, cluster_sink *sink, void *context);
/* The latest state of each object that has changed since the last call. `sink` may be NULL. */
void server_watch(struct world *world, cluster_sink *sink, void *context);

#endif
