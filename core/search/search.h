/* search.h - finding nodes for a task. Every node is evaluated, and ties go by name. */
#ifndef TEPHRA_CORE_SEARCH_SEARCH_H
#define TEPHRA_CORE_SEARCH_SEARCH_H

#include "core/cycle/cycle.h"

enum search_mode {
    SEARCH_ROOM,     /* The request fits future idle, and no filter complains. */
    SEARCH_FILTERS,  /* There is room for one more pod, and no filter complains. */
    SEARCH_EVICTION, /* No filter has a complaint that evictions cannot cure. */
    SEARCH_MODE_COUNT,
};

struct search {
    struct task *task;
    enum search_mode mode;
    const struct node_list *within; /* In name order. NULL: every node. */
    /* For search_by_score() in SEARCH_EVICTION. Unless it is 0, a node that was declined under this
     * number need not be visited again, until the node changes or a step is undone. */
    uint64_t refusals;
};

/* The best node of the best group: idle room before future room, and within each the scheduler's
 * own shard first. If there is none, `why` (unless NULL) says what is in the way. */
struct node *search_best(struct cycle *cycle, const struct search *search, struct reason *why);

/* Visits the nodes that pass, the shard's first, until `visit` returns true, and returns whether
 * it did. A visit that returns false must have undone its steps. */
typedef bool node_visitor(void *context, struct node *node);
bool search_by_score(struct cycle *cycle, const struct search *search, node_visitor *visit,
                     void *context);
bool search_by_name(struct cycle *cycle, const struct search *search, node_visitor *visit,
                    void *context);

/* NULL stands for all nodes. */
bool node_is_within(const struct node_list *within, const struct node *node);

/* Single questions, answered without any cache. */
bool node_has_idle_room(struct cycle *cycle, const struct task *task, const struct node *node);
bool node_has_future_room(struct cycle *cycle, const struct task *task, const struct node *node);
/* The gravest complaint of the first plugin that has any, or NULL. Room is not tested. */
const struct complaint *node_complaint(struct cycle *cycle, const struct task *task,
                                       struct node *node);
/* Whether anything but the task's shape and *class (see task_class in plugin.h) can decide which
 * nodes pass, or their order. */
bool search_is_particular(const struct task *task, uint64_t *class);

#endif
