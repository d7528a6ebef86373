/* inspect.h - the detail that a cycle does not record: each node's verdict, each plugin's score.
 *
 * For an observer's callbacks, on a live cycle. Nothing here uses a search's scratch or changes a
 * decision. Results live in the arena; their nodes and texts last until the cycle ends. */
#ifndef TEPHRA_CORE_SEARCH_INSPECT_H
#define TEPHRA_CORE_SEARCH_INSPECT_H

#include "core/search/ranking.h"

struct node_verdict {
    struct node *node;
    enum rank rank; /* RANK_REFUSED if it has a complaint or is short of room. */
    /* NULL if there is none. A node that is short of room is put to the fixed filters alone. */
    const struct complaint *complaint;
    const struct amount *short_of; /* The first part of the request that does not fit, or NULL. */
};

struct node_verdicts ARRAY_OF(struct node_verdict);

/* For every usable node, in name order. The task must be in the cycle. */
struct node_verdicts inspect_nodes(struct cycle *cycle, const struct task *task,
                                   struct arena *arena);
/* What plugins can add about a node that refuses the task, such as which card lacks what. */
struct text_list inspect_details(const struct task *task, const struct node *node,
                                 struct arena *arena);
/* The nodes of one rank. Only those compete by score. */
struct node_list inspect_rivals(const struct node_verdicts *verdicts, enum rank rank,
                                struct arena *arena);

struct plugin_scores {
    const char *plugin;
    double *scores; /* Indexed like the nodes. */
};

struct score_sheet {
    struct ARRAY_OF(struct plugin_scores) plugins; /* Those that score, in the conf's order. */
    double *totals;
};

/* Some scores are normalised over `nodes`, so give it a node with its rivals. */
struct score_sheet inspect_scores(const struct task *task, const struct node_list *nodes,
                                  struct arena *arena);

/* Hands the plugins' gauges, as they stand now, to another observer than the cycle's. Of two
 * values for one gauge, the later holds. */
void inspect_gauges(struct cycle *cycle, const struct observer *observer);

#endif
