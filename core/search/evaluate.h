/* evaluate.h - what the fixed and local hooks make of nodes, for one task: ranks and scores. */
#ifndef TEPHRA_CORE_SEARCH_EVALUATE_H
#define TEPHRA_CORE_SEARCH_EVALUATE_H

#include "core/search/search.h"

/* The groups of nodes, worst first. A search that tests no room finds every node idle. */
enum rank {
    RANK_REFUSED,
    RANK_FUTURE_ELSEWHERE,
    RANK_FUTURE,
    RANK_IDLE_ELSEWHERE, /* Outside the scheduler's shard. */
    RANK_IDLE,
    RANK_COUNT,
};

/* The first complaint of a fixed filter, or NULL. */
const struct complaint *fixed_complaint(const struct cycle *cycle, const struct task *task,
                                        const struct node *node);
/* For each node: RANK_REFUSED if it has such a complaint. Valid until the next note is taken. */
const uint8_t *fixed_ranks(struct cycle *cycle, const struct task *task);

/* Each fills arrays that are indexed like the span. */
void evaluate_ranks(struct cycle *cycle, const struct task *task, enum search_mode mode,
                    struct span span, uint8_t *ranks);
void evaluate_scores(const struct task *task, struct span span, struct scores scores);

#endif
