/* pod.c - a pod: why it waits, why it is where it is, or why it is gone. */
#include "core/search/inspect.h"
#include "replay/explain/eviction.h"
#include "replay/explain/retrial.h"
#include "replay/explain/waiting.h"

/* The choice of a node. */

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

static bool analyse_placement(struct inquiry *inquiry, const struct past_decision *bind,
                              struct error *error)
{
    struct arena *arena = inquiry->arena;
    struct doc placement = DOC_EMPTY_MAP;
    struct choice choice = {arena, &bind->decision, &placement};
    struct retrial retrial;
    const bool ok = retrial_open(&retrial, inquiry, bind->at.position, error);

    past_decision_describe(arena, bind, &placement);
    if (ok && retrial.core)
        retrial_run(&retrial, &(struct observer){.context = &choice, .placing = see_placing});
    retrial_close(&retrial);
    doc_put(arena, &inquiry->finding, "placement", placement);
    return ok;
}

/* The pod as a whole. */

static void conclude(struct inquiry *inquiry, const char *state, const char *clause)
{
    put_text(inquiry->arena, &inquiry->finding, "state", state);
    put_text(inquiry->arena, &inquiry->finding, "summary",
             arena_printf(inquiry->arena, "Pod %s/%s %s.", inquiry->question->namespace,
                          inquiry->question->name, clause));
}

static const char *why_unconsidered(struct arena *arena, const struct chronicle *chronicle)
{
    if (!*chronicle->group)
        return arena_printf(arena,
                            "is in no PodGroup, so no cycle considers it (its schedulerName is %s)",
                            *chronicle->scheduler ? chronicle->scheduler : "not set");
    if (!chronicle->queue)
        return arena_printf(arena, "names PodGroup %s, which does not exist", chronicle->group);
    return arena_printf(arena, "has no node, and no cycle has refused it (its schedulerName is %s)",
                        *chronicle->scheduler ? chronicle->scheduler : "not set");
}

static bool is_of_last_pod(const struct chronicle *chronicle,
                           const struct past_decision *past_decision)
{
    return past_decision && past_decision->at.position &&
           text_equal(past_decision->decision.uid, chronicle->uid);
}

static void summarize(struct inquiry *inquiry, const struct chronicle *chronicle,
                      const struct past_decision *bind)
{
    struct arena *arena = inquiry->arena;
    const struct past_decision *eviction = &chronicle->eviction;
    const struct time_text evicted = time_format(eviction->at.time_ms);
    const char *before =
        eviction->at.position
            ? arena_printf(arena, "was evicted at %s; its replacement ", evicted.text)
            : "";

    if (is_of_last_pod(chronicle, eviction))
        conclude(inquiry, "evicted", arena_printf(arena, "was evicted at %s", evicted.text));
    else if (chronicle->deleted_how)
        conclude(inquiry, "deleted",
                 arena_printf(arena, "%swas deleted at %s, %s", before,
                              time_format(chronicle->deleted.time_ms).text,
                              chronicle->deleted_how));
    else if (chronicle->waiting)
        conclude(
            inquiry, "waiting",
            arena_printf(arena, "%shas been waiting in queue %s for %s", before, chronicle->queue,
                         duration_rounded(inquiry->time_ms - waiting_since_ms(chronicle)).text));
    else if (bind)
        conclude(inquiry, "bound",
                 arena_printf(arena, "%swas bound to %s at %s", before, bind->decision.node,
                              time_format(bind->at.time_ms).text));
    else if (chronicle->node)
        conclude(inquiry, "placed",
                 arena_printf(arena, "%swas put on %s by no decision in this journal", before,
                              chronicle->node));
    else
        conclude(inquiry, "idle",
                 arena_printf(arena, "%s%s", before, why_unconsidered(arena, chronicle)));
}

bool explain_pod(struct inquiry *inquiry, struct error *error)
{
    const struct question *question = inquiry->question;
    const struct subject subject = {SUBJECT_POD, question->namespace, question->name};
    struct arena *arena = inquiry->arena;
    struct doc *finding = &inquiry->finding;
    struct chronicle chronicle;

    if (!chronicle_read(inquiry, &subject, inquiry->end, inquiry->time_ms, &chronicle, error))
        return false;
    if (!chronicle.uid)
        return inquiry_not_found(inquiry, error);

    const struct past_decision *bind =
        chronicle.binds.count ? &chronicle.binds.items[chronicle.binds.count - 1] : NULL;
    const bool evicted = chronicle.eviction.at.position;

    bind = is_of_last_pod(&chronicle, bind) ? bind : NULL;
    inquiry->since_ms = chronicle.created_ms;
    summarize(inquiry, &chronicle, bind);
    put_text(arena, finding, "podgroup", chronicle.group);
    put_text(arena, finding, "queue", chronicle.queue);
    put_text(arena, finding, "phase", chronicle.phase);
    put_text(arena, finding, "node", chronicle.node);
    waiting_add_totals(inquiry, &chronicle);
    put_list(arena, finding, "timeline", chronicle.timeline);
    if (evicted && !eviction_analyse(inquiry, &chronicle.eviction, error))
        return false;
    if (bind && !is_of_last_pod(&chronicle, &chronicle.eviction) &&
        !analyse_placement(inquiry, bind, error))
        return false;
    return (evicted && !chronicle.waiting) ||
           waiting_analyse(inquiry, &chronicle, question->name, error);
}
