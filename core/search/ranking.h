/* ranking.h - how every node looks to one shape: its rank and its local score.
 *
 * A ranking is kept between searches and cycles, and brought up to date by judging again only the
 * nodes that have changed. A tree of maxima over it gives the best node in a few steps. */
#ifndef TEPHRA_CORE_SEARCH_RANKING_H
#define TEPHRA_CORE_SEARCH_RANKING_H

#include "core/search/evaluate.h"
#include "core/search/searcher.h"

enum {
    RANKING_LEVEL_LIMIT = 9 /* Enough for 2^32 nodes. */
};

struct ranking {
    uint64_t serial; /* New each time that it is built. */
    uint64_t clock;  /* Of the columns, when it was last brought up to date. */
    enum search_mode mode;
    uint8_t *ranks;
    struct scores scores; /* Only of nodes that pass. */
    uint32_t passing;     /* Nodes that are not refused. */
    /* Level 0 has the score of each RANK_IDLE node and -inf for the others. Each further level has
     * the maxima of blocks of the one before, and the last is a single block. */
    double *levels[RANKING_LEVEL_LIMIT];
    uint32_t level_count;
    /* Nodes that refuse this class of tasks are left out of the tree: see ranking_visit(). */
    struct hidden_nodes {
        uint64_t class; /* 0 if none is. */
        uint64_t cycle;
        uint32_t mark;
        uint64_t state;
    } hidden;

    const struct reason *diagnosis; /* Why no node passes; NULL until someone has asked. */
    struct arena *diagnosis_arena;
};

static inline double ranking_score(const struct ranking *ranking, uint32_t node)
{
    return ranking->scores.node[node] + ranking->scores.batch[node];
}

/* Valid until the next call. Unless `only` is NULL, every other node is known to be refused. */
struct ranking *ranking_get(struct cycle *cycle, const struct task *task, enum search_mode mode,
                            const struct candidates *only);
/* The task has been bound. If it was the last of its shape, its ranking may go. */
void ranking_retire(struct cycle *cycle, const struct task *task);

/* Offers the RANK_IDLE nodes, the best local score first and equals by name, until `visit` returns
 * true, and returns whether it did. A visit must not get a ranking. Unless `class` is 0, the nodes
 * that were declined are not offered to that class again, until a step is undone; or, unless
 * the search is for an eviction, a pod is removed. */
bool ranking_visit(struct cycle *cycle, struct ranking *ranking, uint64_t class,
                   node_visitor *visit, void *context);

#endif
