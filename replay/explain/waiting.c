#include "replay/explain/waiting.h"

#include "replay/explain/remedy.h"
#include "replay/explain/room.h"

void waiting_add_totals(struct inquiry *inquiry, const struct chronicle *chronicle)
{
    struct arena *arena = inquiry->arena;
    struct doc totals = DOC_EMPTY_LIST;

    put_integer(arena, &inquiry->finding, "waited_ms", 0);
    ARRAY_EACH (wait, &chronicle->waits) {
        put_more(arena, row_for(arena, &totals, "reason", REASON_NAMES[wait->reason.code]),
                 "duration_ms", wait->duration_ms);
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

/* The trace of one group through a cycle. */

struct trace {
    struct arena *arena;
    const char *job_id;
    const struct reason *recorded;
    bool met; /* The refusal that was recorded. */
    struct doc *analysis;
    struct doc domains;
};

static bool is_about_nodes(enum reason_code code)
{
    return code == REASON_NODE_TOO_SMALL || code == REASON_FRAGMENTATION ||
           code == REASON_CLUSTER_FULL || code == REASON_FILTER;
}

static void add_holders(struct trace *trace, struct cycle *cycle, const struct job *job,
                        const struct reason *reason)
{
    static const char prefix[] = "requests."; /* In a ResourceQuota. */
    const char *resource = reason->resource ? reason->resource : "";
    const bool queued = reason->code == REASON_QUEUE_QUOTA || reason->code == REASON_QUEUE_SHARE;

    resource += text_starts_with(resource, prefix) ? strlen(prefix) : 0;

    struct holder_query query = {dimension_find(&cycle->model->dimensions, resource),
                                 .except = job};

    if (query.dimension == NO_DIMENSION || reason->code == REASON_NODE_TOO_SMALL)
        return;
    /* A fair share is small because of what other queues hold too. */
    if (reason->code == REASON_QUEUE_QUOTA &&
        !(reason->detail && strstr(reason->detail, "guarantees")))
        query.queue = model_queue(cycle->model, reason->object);
    if (reason->code == REASON_NAMESPACE_QUOTA)
        query.namespace = job->stored->object.namespace;
    doc_put(trace->arena, trace->analysis, "holders",
            holdings_of_groups(trace->arena, cycle, &query));
    if (queued && !query.queue) {
        const struct doc shares = holdings_of_queues(trace->arena, cycle);

        put_list(trace->arena, trace->analysis, "shares",
                 holdings_select(trace->arena, &shares, NULL, NULL, resource));
    }
}

static void see_refusal(void *context, struct cycle *cycle, struct job *job, struct task *task,
                        const struct reason *reason)
{
    struct trace *trace = context;

    if (trace->met || !reason_same(reason, trace->recorded) || !text_equal(job->id, trace->job_id))
        return;
    trace->met = true;
    add_holders(trace, cycle, job, reason);
    if (task && is_about_nodes(reason->code))
        doc_put(trace->arena, trace->analysis, "nodes", room_survey(trace->arena, cycle, task));
    if (reason->code == REASON_TOPOLOGY)
        room_add_untried_domains(trace->arena, cycle, job, reason->needed, &trace->domains);
}

static void see_domain(void *context, struct cycle *cycle, struct job *job,
                       const struct domain *domain, const struct reason *reason)
{
    struct trace *trace = context;

    if (!text_equal(job->id, trace->job_id) || domain == domains_get(cycle->model)->root)
        return;

    struct doc *row = row_for(trace->arena, &trace->domains, "domain", domain->name);

    put_integer(trace->arena, row, "tier", domain->tier);
    put_reason(trace->arena, row, reason);
}

/* A reason's amounts are recorded only when the reason begins. These are the cycle's own. */
static void see_end(void *context, struct cycle *cycle)
{
    struct trace *trace = context;
    const struct job *job = table_find_named(&cycle->model->jobs_by_id, trace->job_id);

    if (job && job->queue && job->why && reason_same(job->why, trace->recorded))
        put_reason(trace->arena, trace->analysis, job->why);
}

static struct plea plea_for(const struct inquiry *inquiry, const struct chronicle *chronicle,
                            const char *pod, uint64_t position)
{
    struct plea plea = {inquiry->question->namespace, chronicle->group, .pod = pod};

    for (uint32_t i = 1; i < chronicle->confs.count; i++)
        if (chronicle->confs.items[i].at.position < position) {
            plea.earlier = &chronicle->confs.items[i - 1].config;
            plea.replaced_ms = chronicle->confs.items[i].at.time_ms;
        }
    return plea;
}

static bool examine(struct inquiry *inquiry, const struct chronicle *chronicle, const char *pod,
                    uint64_t cycle, struct trace *trace, struct error *error)
{
    struct retrial retrial;
    bool ok = retrial_open(&retrial, inquiry, cycle, error);

    if (ok && retrial.core) {
        const struct plea plea = plea_for(inquiry, chronicle, pod, retrial.entry->position);

        put_integer(trace->arena, trace->analysis, "cycle", retrial.entry->verdict.cycle);
        put_time(trace->arena, trace->analysis, "time", retrial.entry->record.time_ms);
        retrial_run(&retrial, &(struct observer){.context = trace,
                                                 .refused = see_refusal,
                                                 .domain_failed = see_domain,
                                                 .closing = see_end});
        put_list(trace->arena, trace->analysis, "domains", trace->domains);
        ok = remedies_find(inquiry, &retrial, &plea, trace->analysis, error);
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
    uint64_t cycle = inquiry->cycle;

    if (!wait)
        return true;

    struct trace trace = {arena, object_key(arena, inquiry->question->namespace, chronicle->group),
                          &wait->reason, .analysis = &analysis};

    put_reason(arena, &analysis, &wait->reason);
    put_time(arena, &analysis, "since", wait->begin.time_ms);
    put_integer(arena, &analysis, "duration_ms", wait->duration_ms);
    doc_put(arena, &analysis, "ongoing", doc_of_boolean(chronicle->waiting));
    if (!chronicle->waiting &&
        !history_cycle_from(inquiry->history, wait->begin.position, &cycle, error))
        return false;
    if (!examine(inquiry, chronicle, pod, cycle, &trace, error))
        return false;
    doc_put(arena, &inquiry->finding, "wait", analysis);
    return true;
}
