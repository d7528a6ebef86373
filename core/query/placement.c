/* placement.c - why a pod went to its node: the scores of the nodes that competed for it. */
#include "core/query/internal.h"
#include "core/search/inspect.h"

struct choice {
    struct arena *arena;
    const struct decision *bind;
    struct doc *placement;
};

static struct doc score_row(struct arena *arena, const struct score_sheet *sheet,
                            const struct node_list *rivals, uint32_t index)
{
    struct doc row = DOC_EMPTY_MAP;
    struct doc scores = DOC_EMPTY_MAP;

    ARRAY_EACH (plugin, &sheet->plugins)
        doc_put(arena, &scores, plugin->plugin, doc_of_real(plugin->scores[index]));
    put_text(arena, &row, "node", rivals->items[index]->name);
    doc_put(arena, &row, "total", doc_of_real(sheet->totals[index]));
    doc_put(arena, &row, "scores", scores);
    return row;
}

static const char *why_chosen(const struct cycle *cycle, const struct task *task,
                              const struct node *node, const struct doc *top)
{
    const struct doc *own = doc_find(top, "node", node->name);
    const struct doc *second = top->count > 1 ? &top->items[1] : NULL;

    if (task_nominated_node(cycle, task) == node)
        return "room had been made for it there";
    if (own != top->items && job_has_topology(task->job))
        return "the topology domain of its group was chosen first";
    if (own != top->items)
        return "the action chose it without comparing these scores";
    if (!second)
        return "it was the only node that fitted";
    return doc_equal(doc_get(own, "total"), doc_get(second, "total"))
               ? "it shared the highest score, and came first by name"
               : "it had the highest score";
}

/* A later placement on the same node only repeats a trial that was kept. */
static void see_placing(void *context, struct cycle *cycle, struct task *task, struct node *node)
{
    struct choice *choice = context;
    struct arena *arena = choice->arena;

    if (!text_equal(task_uid(task), choice->bind->uid) ||
        !text_equal(node->name, choice->bind->node) || doc_get(choice->placement, "top"))
        return;

    const struct node_verdicts verdicts = inspect_nodes(cycle, task, arena);
    const struct node_list rivals =
        inspect_rivals(&verdicts, verdicts.items[node->index].rank, arena);
    const struct score_sheet sheet = inspect_scores(task, &rivals, arena);
    struct doc top = DOC_EMPTY_LIST;
    struct doc own = DOC_EMPTY_MAP;

    for (uint32_t i = 0; i < rivals.count; i++) {
        const struct doc *row = doc_push(arena, &top, score_row(arena, &sheet, &rivals, i));

        own = rivals.items[i] == node ? *row : own;
    }
    rows_rank(&top, "total", SHORTLIST);
    if (!doc_find(&top, "node", node->name))
        doc_push(arena, &top, own);
    put_integer(arena, choice->placement, "nodes", verdicts.count);
    put_integer(arena, choice->placement, "candidates", rivals.count);
    put_text(arena, choice->placement, "message", why_chosen(cycle, task, node, &top));
    put_list(arena, choice->placement, "top", top);
}

void query_placement(struct query *query, const struct decision *bind, struct doc *map)
{
    struct choice choice = {query->arena, bind, map};

    query_observe(query, &(struct observer){&choice, .placing = see_placing});
}
