/* view.h - how every node looks to one shape: its rank and its local score.
 *
 * A view is kept between searches and cycles, and brought up to date by judging again only the
 * nodes that have changed. A tree of maxima over it gives the best node in a few steps. */
#ifndef TEPHRA_CORE_CYCLE_VIEW_H
#define TEPHRA_CORE_CYCLE_VIEW_H

#include "core/cycle/cache.h"
#include "core/cycle/search.h"

/* The groups of nodes, worst first. A search that tests no room finds every node idle. */
enum rank {
    RANK_REFUSED,
    RANK_FUTURE_ELSEWHERE,
    RANK_FUTURE,
    RANK_IDLE_ELSEWHERE, /* Outside the scheduler's shard. */
    RANK_IDLE,
    RANK_COUNT,
};

enum {
    VIEW_LEVEL_LIMIT = 9 /* Enough for 2^32 nodes. */
};

struct view {
    uint64_t clock; /* Of the columns, when it was last brought up to date. */
    uint8_t *ranks;
    struct scores scores;
    uint32_t passing; /* Nodes that are not refused. */
    /* Level 0 has the score of each RANK_IDLE node and -inf for the others. Each further level has
     * the maxima of blocks of the one before, and the last is a single block. */
    double *levels[VIEW_LEVEL_LIMIT];
    uint32_t level_count;

    const struct reason *diagnosis; /* Why no node passes; NULL until someone has asked. */
    struct arena *diagnosis_arena;
};

/* Nodes in name order, with their indexes beside them so that loops need not visit the nodes. */
struct candidates {
    struct node_list nodes;
    uint32_t *indexes;
};

/* The caches of all searches. */
struct searcher {
    uint64_t epoch; /* Of the columns. */
    struct cache views;
    struct cache notes;

    /* Scratch for one search, each as long as the columns. */
    struct candidates passing; /* These two are always empty: a search fills a copy. */
    struct candidates group;
    const struct complaint **complaints;
    struct scores scores;
};

struct searcher *searcher_create(void);
/* Forgets everything, as it must when the conf changes. */
void searcher_clear(struct searcher *searcher);
void searcher_open(struct searcher *searcher, const struct columns *columns);
void searcher_destroy(struct searcher *searcher);

/* Valid until the next call. */
struct view *view_get(struct cycle *cycle, const struct task *task, enum search_mode mode);
/* The task has been bound. If it was the last of its shape, its view may go. */
void view_retire(struct cycle *cycle, const struct task *task);
/* The RANK_IDLE node with the best local score, the first of equals; NOT_LISTED if none is. */
uint32_t view_top(const struct view *view);
/* Takes a RANK_IDLE node out of the running, or puts it back. Put it back before the next get. */
void view_hide(struct view *view, uint32_t index, bool hidden);

/* The first complaint of a fixed filter, or NULL. */
const struct complaint *fixed_complaint(const struct cycle *cycle, const struct task *task,
                                        const struct node *node);
/* For each node: RANK_REFUSED if it has such a complaint. Valid until the next note is taken. */
const uint8_t *fixed_ranks(struct cycle *cycle, const struct task *task);

#endif
