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

static const char *claim_state(struct cycle *cycle, const struct stored *claim)
{
    if (!claim)
        return "it does not exist";

    const struct doc doc = stored_unpack(claim, cycle->arena);
    const char *volume = doc_text(doc_path(&doc, "spec.volumeName"));
    const char *class = doc_text(doc_path(&doc, "spec.storageClassName"));

    if (*volume)
        return arena_printf(cycle->arena, "it is bound to volume %s%s", volume,
                            store_find(&cycle->model->store, KIND_VOLUME, "", volume)
                                ? ""
                                : ", which does not exist");
    if (!*class)
        return "it has no volume yet, and no StorageClass";
    return arena_printf(cycle->arena, "it has no volume yet, and is of StorageClass %s%s", class,
                        store_find(&cycle->model->store, KIND_STORAGE_CLASS, "", class)
                            ? ""
                            : ", which does not exist");
}

/* A filter's complaint is the same for all pods, so it cannot name a claim. */
static void add_claims(struct trace *trace, struct cycle *cycle, const struct task *task)
{
    const struct doc pod = stored_unpack(task->stored, cycle->arena);
    struct doc rows = DOC_EMPTY_LIST;

    DOC_EACH_ITEM (volume, doc_path(&pod, "spec.volumes")) {
        const char *name = doc_get(volume, "ephemeral")
                               ? arena_printf(cycle->arena, "%s-%s", task_name(task),
                                              doc_text(doc_get(volume, "name")))
                               : doc_text(doc_path(volume, "persistentVolumeClaim.claimName"));

        if (*name)
            put_text(trace->arena, row_for(trace->arena, &rows, "claim", name), "message",
                     claim_state(cycle, store_find(&cycle->model->store, KIND_VOLUME_CLAIM,
                                                   task->pod.namespace, name)));
    }
    put_list(trace->arena, trace->analysis, "claims", rows);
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
    if (task && (reason->code == REASON_VOLUME || reason->code == REASON_FILTER))
        add_claims(trace, cycle, task);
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
