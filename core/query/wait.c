/* wait.c - follows one group through a cycle, and looks around where it is refused. */
#include "core/cycle/estimates.h"
#include "core/query/room.h"

struct trace {
    struct arena *arena;
    const char *job_id;
    const struct reason *recorded;
    bool met; /* The refusal that was recorded. */
    struct doc *analysis;
    struct doc domains;
    struct task *refused;
};

static bool is_about_nodes(enum reason_code code)
{
    return code == REASON_NODE_TOO_SMALL || code == REASON_FRAGMENTATION ||
           code == REASON_CLUSTER_FULL || code == REASON_FILTER;
}

static bool eviction_could_help(enum reason_code code)
{
    return code == REASON_QUEUE_QUOTA || code == REASON_QUEUE_SHARE ||
           code == REASON_OVERCOMMITTED || code == REASON_FRAGMENTATION ||
           code == REASON_CLUSTER_FULL || code == REASON_FILTER || code == REASON_TOPOLOGY ||
           code == REASON_SHARE_LENT;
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
    trace->refused = task;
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
    struct job *job = query_job(cycle, trace->job_id);

    if (!job || !job->why || !reason_same(job->why, trace->recorded))
        return;

    struct reason why = *job->why;

    why.estimate = estimate_starts(cycle, &(struct job_list){&job, 1, 1})[job->slot];
    put_reason(trace->arena, trace->analysis, &why);
    put_text(trace->arena, trace->analysis, "due_to", reason_other_job(&why));
    if (why.estimate.start_ms)
        put_time(trace->arena, trace->analysis, "estimated_start", why.estimate.start_ms);
    if (eviction_could_help(job->why->code))
        put_list(trace->arena, trace->analysis, "no_eviction",
                 why_no_eviction(trace->arena, cycle, job, trace->refused, job->why));
}

void query_wait(struct query *query, const char *group, const struct reason *reason,
                struct doc *map)
{
    struct trace trace = {query->arena, group, reason, .analysis = map};

    query_observe(query, &(struct observer){&trace, .refused = see_refusal,
                                            .domain_failed = see_domain, .closing = see_end});
    put_list(query->arena, map, "domains", trace.domains);
}
