/* pod.c - a pod: why it waits, why it is where it is, or why it is gone. */
#include "replay/explain/eviction.h"
#include "replay/explain/retrial.h"
#include "replay/explain/waiting.h"

static bool analyse_placement(struct inquiry *inquiry, const struct past_decision *bind,
                              struct error *error)
{
    struct arena *arena = inquiry->arena;
    struct doc placement = DOC_EMPTY_MAP;
    struct doc detail = DOC_EMPTY_MAP;
    struct retrial retrial;
    const bool ok = retrial_open(&retrial, inquiry, bind->at.position, error);

    past_decision_describe(arena, bind, &placement);
    if (ok && retrial.entry) {
        query_placement(&retrial.query, &bind->decision, &detail);
        retrial_accept(&retrial, &(struct focus){.decision = &bind->decision}, &detail, &placement);
    }
    retrial_close(&retrial);
    doc_put(arena, &inquiry->finding, "placement", placement);
    return ok;
}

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

/* Zeroed if there was none. */
static const struct past_decision *last_eviction(const struct chronicle *chronicle)
{
    static const struct past_decision none;

    return chronicle->evictions.count ? &chronicle->evictions.items[chronicle->evictions.count - 1]
                                      : &none;
}

static void summarize(struct inquiry *inquiry, const struct chronicle *chronicle,
                      const struct past_decision *bind)
{
    struct arena *arena = inquiry->arena;
    const struct past_decision *eviction = last_eviction(chronicle);
    const struct time_text evicted = time_format(eviction->at.time_ms);
    const char *before =
        eviction->at.position
            ? arena_printf(arena, "was evicted at %s; its replacement ", evicted.text)
            : "";

    if (is_of_last_pod(chronicle, eviction))
        conclude(inquiry, "evicted", arena_printf(arena, "was evicted at %s", evicted.text));
    else if (chronicle->deleted_how)
        conclude(inquiry, chronicle->preempted ? "evicted" : "deleted",
                 arena_printf(arena, "%swas %s at %s, %s", before,
                              chronicle->preempted ? "evicted" : "deleted",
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
    const struct subject subject = {SUBJECT_POD, question->namespace, .name = question->name};
    struct arena *arena = inquiry->arena;
    struct doc *finding = &inquiry->finding;
    struct chronicle chronicle;

    if (!chronicle_read(inquiry, &subject, inquiry->end, inquiry->time_ms, &chronicle, error))
        return false;
    if (!chronicle.uid)
        return inquiry_not_found(inquiry, error);

    const struct past_decision *bind =
        chronicle.binds.count ? &chronicle.binds.items[chronicle.binds.count - 1] : NULL;
    const bool evicted = chronicle.evictions.count;

    bind = is_of_last_pod(&chronicle, bind) ? bind : NULL;
    inquiry_span(inquiry, chronicle.first_created_ms, chronicle.deleted.time_ms);
    summarize(inquiry, &chronicle, bind);
    put_text(arena, finding, "podgroup", chronicle.group);
    put_text(arena, finding, "queue", chronicle.queue);
    put_text(arena, finding, "phase", chronicle.phase);
    put_text(arena, finding, "node", chronicle.node);
    waiting_add_totals(inquiry, &chronicle);
    put_list(arena, finding, "timeline", chronicle.timeline);
    if (!evictions_analyse(inquiry, &chronicle, error))
        return false;
    if (bind && !is_of_last_pod(&chronicle, last_eviction(&chronicle)) &&
        !analyse_placement(inquiry, bind, error))
        return false;
    return (evicted && !chronicle.waiting) ||
           waiting_analyse(inquiry, &chronicle, question->name, error);
}
