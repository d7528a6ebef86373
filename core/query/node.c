/* node.c - a node: its room, its pods, and why the waiting pods are not on it. */
#include "core/cycle/hooks.h"
#include "core/plan/fit.h"
#include "core/query/holdings.h"
#include "core/search/ranking.h"

struct node_visit {
    struct arena *arena;
    const char *name;
    struct doc *finding;
    bool found;
};

static struct doc room_of(struct arena *arena, const struct cycle *cycle, const struct node *node)
{
    struct doc rows = DOC_EMPTY_LIST;

    ARRAY_EACH (amount, &node->machine.allocatable) {
        const uint32_t dimension = amount->dimension;
        const double used = tally_real(&node->used, dimension);

        if (amount->value <= 0 && used <= 0)
            continue;

        struct doc *row = row_for(arena, &rows, "resource", resource_name(cycle, dimension));

        put_amount(arena, row, "allocatable", cycle, dimension, (double)amount->value);
        put_amount(arena, row, "used", cycle, dimension, used);
        put_amount(arena, row, "free", cycle, dimension, MAXIMUM((double)amount->value - used, 0));
        if (tally_get(&node->releasing, dimension))
            put_amount(arena, row, "releasing", cycle, dimension,
                       tally_real(&node->releasing, dimension));
    }
    return rows;
}

static struct doc pods_of(struct arena *arena, const struct cycle *cycle, const struct node *node)
{
    struct doc rows = DOC_EMPTY_LIST;
    struct task_list tasks = {0};

    ARRAY_EACH (task, &node->tasks)
        ARENA_PUSH(arena, &tasks, *task);
    ARRAY_SORT(&tasks, task_name_order);
    ARRAY_EACH (entry, &tasks) {
        const struct task *task = *entry;
        struct doc *row = doc_push(arena, &rows, DOC_EMPTY_MAP);

        put_text(arena, row, "pod", task_key(arena, task));
        put_text(arena, row, "queue", task_is_in_cycle(task) ? task->job->queue->name : NULL);
        put_text(arena, row, "request", amounts_text(arena, cycle, task_request(task)));
        put_text(arena, row, "status", task->at.status == TASK_RELEASING ? "terminating" : NULL);
    }
    return rows;
}

static const char *objection(struct arena *arena, struct cycle *cycle, const struct task *task,
                             struct node *node)
{
    const struct complaint *complaint = fixed_complaint(cycle, task, node);
    struct reason why;

    if (complaint)
        return complaint->text;
    ARRAY_EACH (amount, task_request(task))
        if (amount->value > 0 &&
            columns_get(cycle->columns, amount->dimension)->future[node->index] <
                (double)amount->value)
            return arena_printf(arena, "Insufficient %s", resource_name(cycle, amount->dimension));
    if (task_passes_pre_filter(cycle, task, &why) &&
        !task_fits(cycle, task, node, FIT_WITHOUT_QUOTA) &&
        (complaint = node_complaint(cycle, task, node)))
        return complaint->text;
    return "it has room for one, so something else holds them up";
}

static struct doc objections_of(struct arena *arena, struct cycle *cycle, struct node *node)
{
    struct doc rows = DOC_EMPTY_LIST;

    ARRAY_EACH (job, &cycle->waiting)
        ARRAY_EACH (task, &(*job)->tasks)
            if ((*task)->at.status == TASK_PENDING)
                put_more(arena,
                         row_for(arena, &rows, "message", objection(arena, cycle, *task, node)),
                         "pods", 1);
    rows_rank(&rows, "pods", UINT32_MAX);
    return rows;
}

static void describe(void *context, struct cycle *cycle)
{
    struct node_visit *visit = context;
    struct arena *arena = visit->arena;
    struct doc *finding = visit->finding;
    struct node *node = model_node(cycle->model, visit->name);
    struct doc taints = DOC_EMPTY_LIST;

    if (!(visit->found = node != NULL))
        return;
    ARRAY_EACH (taint, &node->machine.taints)
        doc_push(arena, &taints,
                 doc_of_text(arena_printf(arena, "%s%s%s", taint->key, *taint->value ? "=" : "",
                                          taint->value)));

    const char *state = node->machine.cordoned ? "cordoned" : "schedulable";

    put_text(arena, finding, "state", state);
    put_text(arena, finding, "summary",
             arena_printf(arena, "Node %s is %s, and has %s.", node->name, state,
                          counted(arena, node->tasks.count, "pod")));
    put_list(arena, finding, "taints", taints);
    put_list(arena, finding, "room", room_of(arena, cycle, node));
    put_list(arena, finding, "pods", pods_of(arena, cycle, node));
    put_list(arena, finding, "objections", objections_of(arena, cycle, node));
}

bool query_node(struct query *query, const char *name, struct doc *map)
{
    struct node_visit visit = {query->arena, name, .finding = map};

    query_observe(query, &(struct observer){&visit, .opened = describe, .proceeds = seen_enough});
    return visit.found;
}
