/* searcher.h - the caches and the scratch of all searches for nodes. */
#ifndef TEPHRA_CORE_SEARCH_SEARCHER_H
#define TEPHRA_CORE_SEARCH_SEARCHER_H

#include "core/cycle/cycle.h"
#include "core/search/cache.h"

/* A search that found no node for a class of tasks. It holds while the trial state is the same. */
struct failed_search {
    struct failed_search_key {
        const struct policy *policy;
        uint64_t shape;
        uint64_t mode;
        uint64_t class; /* 0 in an empty slot. */
    } key;
    uint64_t state;
    const struct reason *why; /* NULL if nobody asked. */
};

struct searcher {
    uint64_t epoch; /* Of the columns. */
    struct cache rankings;
    struct cache notes;
    uint64_t rankings_built;
    uint64_t cycles;
    struct failed_search *failures; /* In the cycle's arena, by hash; made on first use. */
    struct shortlists *shortlists;  /* Made on first use. */
    struct node_index *node_index;  /* Likewise. */
    struct table shortages;         /* For one cycle: see no_room.c. */

    /* Scratch, each as long as the columns. */
    uint32_t *indexes;         /* For one call to a ranking. The rest are for one search. */
    struct candidates passing; /* These two are always empty: a search fills a copy. */
    struct candidates group;
    const struct complaint **complaints;
    struct scores scores;
};

struct candidates candidates_of(const struct node_list *nodes, struct arena *arena);

struct searcher *searcher_create(void);
/* Forgets everything, as it must when the conf changes. */
void searcher_clear(struct searcher *searcher);
void searcher_open(struct searcher *searcher, const struct columns *columns);
void searcher_destroy(struct searcher *searcher);

/* Memory of `size` zeroed bytes that its owner may keep under a serial, until any Node
 * changes or the room is needed; *fresh says that it must be filled. Valid until the next call. */
void *searcher_note(struct searcher *searcher, const void *owner, uint64_t serial, size_t size,
                    bool *fresh);

#endif
