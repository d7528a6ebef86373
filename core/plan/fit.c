#include "core/plan/fit.h"

#include "core/cycle/hooks.h"

bool task_fits(struct cycle *cycle, const struct task *task, struct node *node, unsigned flags)
{
    struct reason why;

    ASSERT(task->at.status == TASK_PENDING && node->index != NOT_LISTED);
    return node_has_future_room(cycle, task, node) &&
           (!(flags & FIT_NOW) || node_has_idle_room(cycle, task, node)) &&
           ((flags & FIT_WITHOUT_QUOTA) || task_is_allocatable(cycle, task, &why)) &&
           !node_complaint(cycle, task, node);
}

struct node *task_find_node(struct cycle *cycle, struct task *task, const struct node_list *within,
                            unsigned flags, struct reason *why)
{
    struct node *node = task_nominated_node(cycle, task);

    if (node && node_is_within(within, node) &&
        task_fits(cycle, task, node, flags | FIT_WITHOUT_QUOTA))
        return node;
    node = search_best(cycle, &(struct search){task, SEARCH_ROOM, .within = within}, why);
    return node && (!(flags & FIT_NOW) || node_has_idle_room(cycle, task, node)) ? node : NULL;
}
