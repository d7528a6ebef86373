#include "replay/explain/waiting.h"

#include "replay/explain/retrial.h"
#include "replay/remedy/remedy.h"

void waiting_add_totals(struct inquiry *inquiry, const struct chronicle *chronicle)
{
    struct arena *arena = inquiry->arena;
    struct doc totals = DOC_EMPTY_LIST;

    put_integer(arena, &inquiry->finding, "waited_ms", 0);
    ARRAY_EACH (wait, &chronicle->waits) {
        put_more(arena, row_for(arena, &totals, "reason", wait_reason_name(wait)), "duration_ms",
                 wait->duration_ms);
        put_more(arena, &inquiry->finding, "waited_ms", wait->duration_ms);
    }
    rows_rank(&totals, "duration_ms", UINT32_MAX);
    put_list(arena, &inquiry->finding, "waits", totals);
}

int64_t waiting_since_ms(const struct chronicle *chronicle)
{
    const struct wait *first = chronicle->waits.items;
    const struct wait *wait = first + chronicle->waits.count - 1;

    while (wait > first && wait[-1].begin.time_ms + wait[-1].duration_ms >= wait->begin.time_ms)
        wait--;
    return wait->begin.time_ms;
}

static struct remedy_request request_for(const struct inquiry *inquiry,
                                         const struct chronicle *chronicle, const struct wait *wait,
                                         const char *pod, uint64_t position)
{
    struct remedy_request request = {inquiry->question->namespace, wait->group, .pod = pod};

    for (uint32_t i = 1; i < chronicle->confs.count; i++)
        if (chronicle->confs.items[i].at.position < position) {
            request.earlier = &chronicle->confs.items[i - 1].config;
            request.replaced_ms = chronicle->confs.items[i].at.time_ms;
        }
    return request;
}

/* Where a wait is looked at: the last cycle by some moment, and the records up to that moment. */
struct viewpoint {
    uint64_t cycle;
    uint64_t end;
    int64_t time_ms;
};

/* A wait that is over is looked at halfway through. At either end of it things were on the move. */
static bool choose_viewpoint(struct inquiry *inquiry, const struct wait *wait, bool ongoing,
                             struct viewpoint *viewpoint, struct error *error)
{
    struct history *history = inquiry->history;

    *viewpoint = (struct viewpoint){inquiry->cycle, inquiry->end, inquiry->time_ms};
    if (ongoing)
        return true;
    viewpoint->time_ms = wait->begin.time_ms + time_whole_seconds(wait->duration_ms / 2);
    if (!history_find_time(history, viewpoint->time_ms + 1, &viewpoint->end, error))
        return false;
    viewpoint->end = MAXIMUM(viewpoint->end, wait->begin.position + 1);
    /* A wait may span a gap, and of that time no cycle tells. */
    if (history_gap_at(history, viewpoint->time_ms))
        *viewpoint =
            (struct viewpoint){.end = wait->begin.position + 1, .time_ms = wait->begin.time_ms};
    return history_cycle_before(history, viewpoint->end, &viewpoint->cycle, error);
}

static bool examine(struct inquiry *inquiry, const struct chronicle *chronicle,
                    const struct wait *wait, const char *pod, const struct viewpoint *viewpoint,
                    struct doc *analysis, struct error *error)
{
    struct arena *arena = inquiry->arena;
    const struct remedy_request request =
        request_for(inquiry, chronicle, wait, pod, viewpoint->end);
    struct doc detail = DOC_EMPTY_MAP;
    struct retrial retrial;
    bool ok = retrial_open(&retrial, inquiry, viewpoint->cycle, error);

    if (ok && retrial.entry) {
        put_integer(arena, &detail, "cycle", retrial.entry->verdict.cycle);
        put_time(arena, &detail, "time", retrial.entry->record.time_ms);
        query_wait(&retrial.query, object_key(arena, request.namespace, request.group),
                   &wait->reason, &detail);
        if (retrial_accept(&retrial, &(struct focus){request.namespace, .group = request.group},
                           &detail, analysis))
            ok = retrial_advance(&retrial, viewpoint->end, viewpoint->time_ms, error) &&
                 remedies_find(inquiry, &retrial.query, &request, analysis, error);
    }
    retrial_close(&retrial);
    return ok;
}

static const struct wait *wait_of_interest(const struct chronicle *chronicle)
{
    const struct wait *longest = NULL;

    if (chronicle->waiting)
        return &chronicle->waits.items[chronicle->waits.count - 1];
    ARRAY_EACH (wait, &chronicle->waits)
        if (wait->duration_ms > (longest ? longest->duration_ms : 0))
            longest = wait;
    return longest;
}

bool waiting_analyse(struct inquiry *inquiry, const struct chronicle *chronicle, const char *pod,
                     struct error *error)
{
    const struct wait *wait = wait_of_interest(chronicle);
    struct arena *arena = inquiry->arena;
    struct doc analysis = DOC_EMPTY_MAP;
    struct viewpoint viewpoint;

    if (!wait)
        return true;
    wait_describe(arena, wait, &analysis);
    put_time(arena, &analysis, "since", wait->begin.time_ms);
    put_integer(arena, &analysis, "duration_ms", wait->duration_ms);
    doc_put(arena, &analysis, "ongoing", doc_of_boolean(chronicle->waiting));
    if (wait->reason.code != REASON_NONE &&
        !(choose_viewpoint(inquiry, wait, chronicle->waiting, &viewpoint, error) &&
          examine(inquiry, chronicle, wait, pod, &viewpoint, &analysis, error)))
        return false;
    doc_put(arena, &inquiry->finding, "wait", analysis);
    return true;
}
