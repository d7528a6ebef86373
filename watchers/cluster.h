/* cluster.h - the outside world as the loop sees it: a real API server, or the embedded one.
 *
 * Every function here is called on the thread that owns the core.
 *
 * A cluster promises this order of events:
 *   1. CLUSTER_READY, first and once.
 *   2. Each kind is listed: CLUSTER_LIST_BEGIN, a CLUSTER_OBJECT for each item, CLUSTER_LIST_END.
 *      A list is one consistent snapshot; what it lacks is gone. Kinds may interleave, and a kind
 *      may be listed again at any time. A list that begins again before it has ended is void.
 *   3. CLUSTER_SYNCED, once every kind has been listed since the start or the last win.
 *   4. CLUSTER_LEADER when the lead is won or lost. Without an election it is won before the
 *      first list. A win is followed by fresh lists; a loss drops every write not yet sent. */
#ifndef TEPHRA_WATCHERS_CLUSTER_H
#define TEPHRA_WATCHERS_CLUSTER_H

#include "core/record/record.h"
#include "core/write.h"

struct extender_client;

enum cluster_event_type {
    CLUSTER_READY,
    CLUSTER_LIST_BEGIN,
    CLUSTER_OBJECT,
    CLUSTER_LIST_END,
    CLUSTER_SYNCED,
    CLUSTER_LEADER,
    CLUSTER_OUTCOME,
    CLUSTER_CONF, /* The conf's files have changed. */
    CLUSTER_STOP, /* Finish up: a signal, or a fault that cannot be waited out. */
};

/* Borrowed for the call that delivers it. */
struct cluster_event {
    enum cluster_event_type type;
    union {
        struct {
            const char *cluster; /* The UID of the namespace kube-system. */
            const char *identity;
            int64_t minor_version; /* 34 for Kubernetes 1.34: feature gates default by it. */
        } ready;
        enum kind listed;
        /* `change` is OBJECT_DELETED or else OBJECT_MODIFIED, and the names are always given. The
         * loop works out what the event amounts to. */
        struct object_record object;
        struct leader_record leader;
        /* OUTCOME_FAILED: the server has definitely refused. OUTCOME_APPLIED: it has accepted, and
         * the watch will not show that (nothing changed, or a list skipped past it). A write of
         * unknown fate gets no outcome: the cluster retries it. */
        struct closure outcome;
        struct config_record conf;
        struct error stop; /* ERROR_NONE for a signal. */
    };
};

typedef void cluster_sink(void *context, const struct cluster_event *event);

struct cluster {
    const struct cluster_methods *methods;
    const struct extender_client *extender_client; /* Reaches extenders; may be NULL. */
};

struct cluster_methods {
    /* A monotonic clock, which starts at the time since 1970. */
    int64_t (*now_ms)(struct cluster *cluster);
    /* Delivers a batch of events. If none is waiting it waits for one, until `until_ms` of
     * that clock. */
    void (*poll)(struct cluster *cluster, int64_t until_ms, cluster_sink *sink, void *context);
    /* Takes ownership of the write, and never blocks. */
    void (*send)(struct cluster *cluster, struct write *write);
    /* The loop's sign of life, given after every turn. `trouble` says why it cannot decide, or is
     * NULL. While there is trouble, or no sign for too long, the cluster gives up the lead and
     * does not seek it. */
    void (*report_health)(struct cluster *cluster, const char *trouble);
    /* The loop has lost events, or must be sure of what it sees: list every kind again, as after a
     * win. */
    void (*resync)(struct cluster *cluster);
    /* Gives up the lead and frees the cluster. */
    void (*close)(struct cluster *cluster);
    /* Optional: the machine's time since 1970, which may be set to anything at any moment. */
    int64_t (*wall_ms)(struct cluster *cluster);
    /* Optional: the API server's, to within seconds; 0 until it has answered. */
    int64_t (*server_ms)(struct cluster *cluster);
};

#endif
