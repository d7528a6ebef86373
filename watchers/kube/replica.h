/* replica.h - one scheduler's life on the libuv thread: connect, follow, lead, hand over.
 *
 * It posts events in the order that cluster.h promises. A writer exists only for the length of a
 * term, and never in a dry run, so nothing can be written outside one. */
#ifndef TEPHRA_WATCHERS_KUBE_REPLICA_H
#define TEPHRA_WATCHERS_KUBE_REPLICA_H

#include "watchers/kube/api.h"
#include "watchers/kube/inbox.h"
#include "watchers/kube/lease.h"
#include "watchers/kube/object_cache.h"

struct replica;

struct replica_options {
    const struct kubeconfig *connection;
    const char *version;
    const struct settings *settings;
    const struct config_record *conf; /* At the start; optional. */
    bool full_objects;                /* Events carry the whole object too. */
    int64_t connect_patience_ms;      /* How long an unreachable server is tried at the start. */
    double requests_per_second;       /* Of writes; 0: no limit. */
    int64_t burst;
    bool elect;
    struct lease_terms lease; /* Its times also say how long a silence is borne, so give them. */
    api_meter *meter;         /* Optional. */
    void *meter_context;
};

/* Borrows all that it is given. */
struct replica *replica_open(uv_loop_t *loop, const struct replica_options *options,
                             struct inbox *inbox, struct object_cache *object_cache);
/* Lets requests in flight end, and releases the Lease, for a short time at most. */
void replica_finish(struct replica *replica, void (*finished)(void *context), void *context);
/* Not from a callback. */
void replica_close(struct replica *replica);

/* Why the core cannot decide, or NULL. The Lease is sought only after a first NULL. */
void replica_set_trouble(struct replica *replica, const char *trouble);
/* Takes ownership. `term` counts the wins that the core knew of: a write of another is dropped. */
void replica_write(struct replica *replica, struct write *write, int64_t term);
/* See cluster_methods.server_ms. Any thread may ask. */
int64_t replica_server_ms(const struct replica *replica);
void replica_resync(struct replica *replica);
/* The inbox has room again. */
void replica_resume(struct replica *replica);
/* A conf that brings in an extender is held back until the objects that it needs have been listed.
 */
void replica_post_conf(struct replica *replica, const struct config_record *conf);
/* Takes the global conf with its passwords. */
void replica_set_metrics_source(struct replica *replica, const struct doc *conf);

/* If not, appends why. */
bool replica_is_current(const struct replica *replica, struct buffer *reason);

#endif
