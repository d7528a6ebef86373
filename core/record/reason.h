/* reason.h - why a group waits or a pod was evicted, as values. Text is made on reading. */
#ifndef TEPHRA_CORE_RECORD_REASON_H
#define TEPHRA_CORE_RECORD_REASON_H

#include "core/base/doc.h"

/* Records and exports hold the names, which are stable; docs/reference/reasons.md explains each. */
enum reason_code {
    REASON_NONE,
    REASON_QUEUE_QUOTA,     /* object: the queue whose capability is reached. */
    REASON_QUEUE_SHARE,     /* object: the queue that has its deserved share. */
    REASON_QUEUE_CLOSED,    /* object: the queue; detail: its state. */
    REASON_QUEUE_MISSING,   /* object: the queue. */
    REASON_QUEUE_MALFORMED, /* object: the queue; detail: the fault. */
    REASON_OVERCOMMITTED,
    REASON_NAMESPACE_QUOTA, /* object: the ResourceQuota. */
    REASON_BACK_OF_LINE,    /* object: the group that has waited longer. */
    REASON_TOO_FEW_MEMBERS, /* object: the role or sub-group policy, if any. */
    REASON_GATED,           /* needed: the number of gated pods. */
    REASON_NO_NODES,
    REASON_NODE_TOO_SMALL,  /* available: the largest eligible node's allocatable. */
    REASON_FRAGMENTATION,   /* available: the most free on one node; limit: free in all. */
    REASON_CLUSTER_FULL,    /* Likewise. */
    REASON_FILTER,          /* object: the filter; detail: its complaint. */
    REASON_TOPOLOGY,        /* needed: the highest tier allowed. */
    REASON_TOPOLOGY_TREE,   /* object: the HyperNode at fault; detail: the fault. */
    REASON_VOLUME,          /* object: the claim; detail: what is wrong with it. */
    REASON_RESOURCE_CLAIM,  /* Likewise, for a ResourceClaim. */
    REASON_AWAITING_ROOM,   /* Promised room that terminating pods still hold. */
    REASON_PROMISE_EXPIRED, /* object: the node whose terminating pod is overdue. */
    REASON_EVICTION_LIMIT,  /* needed: evictions; available: those left this minute. */
    REASON_PARTLY_BOUND,    /* needed: the minimum; available: pods bound. */
    REASON_UNSUPPORTED,     /* object: the feature. */
    REASON_INVALID,         /* object: Kind/name; detail: the fault. */
    REASON_PLUGIN,          /* object: the plugin that refused; detail: its words. */
    REASON_NOT_TRIED,       /* No configured action deals with what waits. */
    REASON_FIFO,            /* object: the queue; detail: the job that is ahead. */
    REASON_HOLDING_ROOM,    /* Room is held for it. */
    REASON_ROOM_HELD,       /* object, detail: the queue and the job for which room is held. */
    REASON_SHARE_LENT,      /* object, detail: the queue and a job that have borrowed. */
    REASON_GUARANTEE,       /* object: the queue whose guarantee is kept free. */
    REASON_BORROWED,        /* On a bind. object: the queue that goes beyond its share. */
    REASON_GANG_BROKEN,     /* On an eviction. limit: the grace period in ms. */
    REASON_INQUEUE_TIMEOUT, /* On a dequeue. needed: ms waited; limit: the timeout. */
    REASON_PREEMPTED,       /* On an eviction within a queue. */
    REASON_RECLAIMED,       /* On an eviction for another queue, which is the object. */
    REASON_SHUFFLED,        /* On an eviction for nobody. */
    REASON_CODE_COUNT,
};

/* When a waiting job is expected to start. */
struct start_estimate {
    int64_t start_ms; /* 0 if there is no estimate. */
    int64_t made_ms;  /* When one was last looked for. */
    bool guessed;     /* Some job that must end first has declared no limit. */
};

/* Texts are NULL or "" where they do not apply. Amounts of a resource are in thousandths. */
struct reason {
    enum reason_code code;
    const char *object;
    const char *resource;
    const char *detail;
    int64_t needed;
    int64_t available;
    int64_t limit;
    int64_t placed;   /* Members that have, or found, room. */
    int64_t minimum;  /* Members that the gang needs. */
    struct doc nodes; /* For a pod that fits nowhere: each complaint, and how many nodes made it. */
    struct start_estimate estimate;
};

extern const char *const REASON_NAMES[REASON_CODE_COUNT];

/* Whether code, object and resource agree. Only a change in those is worth a record. */
bool reason_same(const struct reason *left, const struct reason *right);
/* Whether the end of running jobs is all that it takes. */
bool reason_passes_with_time(const struct reason *reason);
struct reason reason_copy(struct arena *arena, const struct reason *reason);
/* Appends a sentence with the object, the resource and the amounts. */
void reason_describe(struct buffer *out, const struct reason *reason);
const char *reason_sentence(struct arena *arena, const struct reason *reason);
/* Appends "expected to start at TIME", and what that rests on. There must be an estimate. */
void estimate_describe(struct buffer *out, const struct start_estimate *estimate);
/* The job, as NAMESPACE/NAME, that the reason is due to; else NULL. No sentence names it, because
 * tenants read those and it may be of another namespace. */
const char *reason_other_job(const struct reason *reason);
/* Sets the fields `reason` and `message` of a map. */
void put_reason(struct arena *arena, struct doc *map, const struct reason *reason);
/* Thousandths of a resource, as people write them: 1500m, 16Gi, 8, 28.4. */
struct quantity_text reason_amount(const char *resource, int64_t milli);

#endif
