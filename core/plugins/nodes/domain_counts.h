/* domain_counts.h - counts of pods per topology domain, for inter-pod affinity and spread.
 *
 * A headcount is made from the pod index when a pod first needs it, and catches up with the log of
 * view changes when it is needed again. All are dropped when the cycle ends or they take too much
 * room; maps of domains last until a Node changes. A plain cycle keeps and indexes nothing. */
#ifndef TEPHRA_CORE_PLUGINS_NODES_DOMAIN_COUNTS_H
#define TEPHRA_CORE_PLUGINS_NODES_DOMAIN_COUNTS_H

#include "core/cycle/cycle.h"

#define NO_DOMAIN UINT32_MAX

/* Results by key, which are dropped all at once. */
struct memo {
    struct pool pool;
    struct interner interner;
    size_t bytes;
};

/* One plugin instance's. Zeroed, it is empty and ready. */
struct domain_counts {
    struct cycle *cycle;
    struct arena scratch; /* For one task. */
    struct buffer key;
    struct memo maps;
    uint64_t maps_epoch;
    struct memo counts;
};

/* The values of one node label, numbered. */
struct domain_map {
    struct shared shared;
    uint32_t *of_node; /* By node index; NO_DOMAIN if it lacks the label. */
    uint32_t count;
    uint32_t blank; /* The domain of the value "", or NO_DOMAIN. */
    bool has_unlabelled;
    uint32_t *only_node; /* The index of each domain's node; NULL if some domain has several. */
};

struct headcount {
    struct shared shared;
    const struct domain_map *map;
    int64_t *by_domain;
    struct ARRAY_OF(uint32_t) occupied; /* The domains whose count is not 0, in no order. */
    uint64_t clock;                     /* Of the pod index. */
};

struct headcounts ARRAY_OF(const struct headcount *);

/* When a cycle opens. */
void domain_counts_open(struct domain_counts *counted_pods, struct cycle *cycle);
/* Leaves it empty and ready. */
void domain_counts_deinit(struct domain_counts *counted_pods);
/* Starts on a task. What the domain counts gave out before may be gone. */
void domain_counts_begin(struct domain_counts *counted_pods);

/* Building the key that names a result: it must tell apart any two that could differ. */
void domain_counts_key_start(struct domain_counts *counted_pods, char type);
void domain_counts_key_number(struct domain_counts *counted_pods, uint64_t number);
void domain_counts_key_text(struct domain_counts *counted_pods, const char *text);
void domain_counts_key_selector(struct domain_counts *counted_pods,
                                const struct selector *selector);

/* A NULL key makes each node a domain of its own. Uses the domain counts's key. */
const struct domain_map *domain_counts_map(struct domain_counts *counted_pods,
                                           const char *topology_key);
/* What is kept under the domain counts's key until a Node changes: `size` bytes that begin with a
 * struct shared. If *fresh, the caller fills it, taking about `parts_size` from its interner's
 * arena. */
void *domain_counts_keep(struct domain_counts *counted_pods, size_t size, size_t parts_size,
                         bool *fresh);

/* The headcount under the domain counts's key. If *fresh it is zero, and the caller adds every pod
 * that counts. Otherwise the caller adds each change from headcount_next() that counts. */
struct headcount *domain_counts_count(struct domain_counts *counted_pods,
                                      const struct domain_map *map, bool *fresh);
const struct view_change *headcount_next(const struct domain_counts *counted_pods,
                                         struct headcount *headcount);
/* Ignores NO_DOMAIN. */
void headcount_add(struct headcount *headcount, uint32_t domain, int64_t amount);

/* Like pod_index_find(). */
struct task_list domain_counts_candidates(struct domain_counts *counted_pods,
                                          const struct selector *selector, const char *namespace);

static inline uint32_t domain_of(const struct domain_map *map, const struct node *node)
{
    return node->index == NOT_LISTED ? NO_DOMAIN : map->of_node[node->index];
}

/* 0 for a node without the label. */
static inline int64_t headcount_at(const struct headcount *headcount, const struct node *node)
{
    uint32_t domain = domain_of(headcount->map, node);

    return domain == NO_DOMAIN ? 0 : headcount->by_domain[domain];
}

#endif
