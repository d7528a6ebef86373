/* query.h - all that a reader of journals may ask of a live cycle.
 *
 * A cycle records its decisions, but not its detail: each node's verdict, each plugin's score, who
 * held what. A question decides one cycle on the core's state, looks at it while it is open, and
 * throws it away. So each costs a cycle, and leaves the state as it was. No pointer into the model
 * leaves here: answers are plain values, or the documents of docs/reference/explain-fields.md.
 *
 * query_shadow.h has the questions of `compare`. */
#ifndef TEPHRA_CORE_QUERY_H
#define TEPHRA_CORE_QUERY_H

#include "core/core.h"

struct query {
    struct core *core;
    int64_t time_ms;
    const struct doc *answers; /* Optional: what extenders said in the recorded cycle. */
    struct arena *arena;       /* For the answers. */

    /* Of the last question. The caller releases the buffer. */
    struct buffer verdict;
    int64_t unanswered; /* See cycle_request. */
};

/* Decides the cycle, and asks nothing. */
void query_decide(struct query *query);

/* Each adds its fields to a map. A group is named as NAMESPACE/NAME. */

/* What stood in a group's way when the cycle refused it for that reason: `holders`, `shares`,
 * `nodes`, `claims`, `domains` and `no_eviction`; and `reason` and `message` with the cycle's own
 * amounts. */
void query_wait(struct query *query, const char *group, const struct reason *reason,
                struct doc *map);
/* Why a pod went to its node: `nodes`, `candidates`, `top` and `message`. */
void query_placement(struct query *query, const struct decision *bind, struct doc *map);
/* Why that victim and not its neighbours: `shares`, `pods` and the claimant's `for_` fields.
 * `recorded` has the decisions of the whole cycle. */
void query_eviction(struct query *query, const struct decision *eviction,
                    const struct decision_list *recorded, struct doc *map);
/* Both describe the state as the cycle opens, and return false if there is no such object. */
bool query_queue(struct query *query, const char *name, struct doc *map);
bool query_node(struct query *query, const char *name, struct doc *map);

/* What refuses a group, and what an operator could change about it. Zeroed if the cycle does not
 * deal with the group. */
struct group_obstacle {
    struct reason reason; /* REASON_NONE if nothing refuses it. */
    const char *queue;
    int32_t members;
    int32_t priority;
    struct text_list resources;     /* That it asks for. */
    struct text_list limiting;      /* The queue that the reason names, then its ancestors. */
    bool has_rivals;                /* Another queue has groups. */
    struct text_list unreclaimable; /* Other queues that hold pods and forbid reclaim. */
    const char *node;   /* The one of which copies would help most; NULL if none would. */
    const char *domain; /* The HyperNode that those should join, or NULL. */
};

struct group_obstacle query_obstacle(struct query *query, const char *group);

/* These need no cycle. */

/* Why a PodGroup waits, as last recorded; NULL if it does not. */
const struct reason *query_recorded_reason(const struct core *core, const struct object *group);

/* The objects that name the group as theirs, and all pods that are being deleted. Both by name. */
struct object_list query_group_pods(const struct core *core, const char *group,
                                    struct arena *arena);
struct object_list query_terminating_pods(const struct core *core, struct arena *arena);

struct resource_amount {
    const char *resource;
    struct quantity quantity;
};

struct resource_amounts ARRAY_OF(struct resource_amount);

/* What a pod's document asks for, as the scheduler counts it. The names borrow from the pod. */
struct resource_amounts query_pod_request(const struct settings *settings, const struct doc *pod,
                                          struct arena *arena);

#endif
