/* fit.h - the only answer to "may this pod run on this node?", for every planner and for explain.
 *
 * A pod fits if the node has room for it, its queue has quota, and no filter complains. A search
 * for nodes (search/) applies the same room and the same filters to all nodes at once. */
#ifndef TEPHRA_CORE_PLAN_FIT_H
#define TEPHRA_CORE_PLAN_FIT_H

#include "core/search/search.h"

/* Flags. Without any, room that terminating pods will free counts, and the queue is asked. */
enum fit {
    FIT_EVENTUALLY = 0,
    FIT_NOW = 1,           /* The room must be idle too. */
    FIT_WITHOUT_QUOTA = 2, /* The queue has been asked already, or is not to be. */
};

/* The task is pending and has passed the pre-filters, and the node is usable. */
bool task_fits(struct cycle *cycle, const struct task *task, struct node *node, unsigned flags);

/* The node to which the task is nominated if it fits there, and else the best. The queue is not
 * asked. If none will ever do, `why` (unless NULL) says what is in the way. */
struct node *task_find_node(struct cycle *cycle, struct task *task, const struct node_list *within,
                            unsigned flags, struct reason *why);

#endif
