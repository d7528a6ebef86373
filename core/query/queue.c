/* queue.c - a queue: what it holds against what it may, who holds it, and who waits. */
#include "core/query/holdings.h"

struct queue_visit {
    struct arena *arena;
    const char *name;
    struct doc *finding;
    bool found;
};

/* By the reasons on record, each with the group that is oldest. */
static struct doc waiting_groups(struct arena *arena, const struct cycle *cycle,
                                 const struct queue *queue, int64_t *count)
{
    const struct job *oldest[REASON_CODE_COUNT] = {0};
    int64_t groups[REASON_CODE_COUNT] = {0};
    struct doc rows = DOC_EMPTY_LIST;

    ARRAY_EACH (entry, &cycle->waiting) {
        const struct job *job = *entry;

        if (!queue_is_within(cycle, job->queue, queue) ||
            (!job->wait_reason && !job_is_pending(job) && !job->members.by_status[TASK_PENDING]))
            continue;

        const enum reason_code code =
            job->wait_reason ? job->wait_reason->reason.code : REASON_NONE;

        ++*count;
        groups[code]++;
        if (!oldest[code] || job->group.created_ms < oldest[code]->group.created_ms)
            oldest[code] = job;
    }
    for (enum reason_code code = 0; code < REASON_CODE_COUNT; code++) {
        if (!oldest[code])
            continue;

        struct doc *row = doc_push(arena, &rows, DOC_EMPTY_MAP);

        if (code == REASON_NONE) /* As in a standby's journal. */
            put_text(arena, row, "reason", "not-recorded");
        else
            put_reason(arena, row, &oldest[code]->wait_reason->reason);
        put_integer(arena, row, "groups", groups[code]);
        put_text(arena, row, "oldest", oldest[code]->id);
        put_integer(arena, row, "age_ms", cycle->time_ms - oldest[code]->group.created_ms);
    }
    rows_rank(&rows, "groups", UINT32_MAX);
    return rows;
}

/* The resource of which the queue holds the largest part of the cluster. */
static uint32_t dominant_dimension(const struct cycle *cycle, const struct tally *held)
{
    uint32_t dominant = DIMENSION_CPU;
    double highest = 0;

    ARRAY_EACH (dimension, &cycle->model->dimensions.order) {
        const double total = tally_real(&cycle->columns->total, *dimension);
        const double part = total > 0 ? tally_real(held, *dimension) / total : 0;

        if (*dimension != DIMENSION_PODS && part > highest) {
            highest = part;
            dominant = *dimension;
        }
    }
    return dominant;
}

static void describe(void *context, struct cycle *cycle)
{
    struct queue_visit *visit = context;
    struct arena *arena = visit->arena;
    struct doc *finding = visit->finding;
    const struct queue *queue = model_queue(cycle->model, visit->name);
    struct tally held = {0};
    int64_t running = 0;
    int64_t waiting = 0;

    if (!(visit->found = queue != NULL))
        return;
    ARRAY_EACH (job, &cycle->model->jobs)
        if (queue_is_within(cycle, (*job)->queue, queue)) {
            tally_add_tally(arena, &held, &(*job)->charged, 1);
            running += members_holding(&(*job)->members) > 0;
        }

    const struct doc shares = holdings_of_queues(arena, cycle);
    const struct doc reasons = waiting_groups(arena, cycle, queue, &waiting);
    const char *state = queue_is_open(queue) ? "open" : "closed";

    put_text(arena, finding, "state", state);
    put_text(arena, finding, "summary",
             arena_printf(arena, "Queue %s is %s, with %s running and %" PRId64 " waiting.",
                          queue->name, state, counted(arena, running, "group"), waiting));
    put_text(arena, finding, "parent", queue->parent_name);
    put_text(arena, finding, "policy", queue->policy->name);
    put_integer(arena, finding, "weight", queue->weight);
    put_integer(arena, finding, "priority", queue->priority);
    doc_put(arena, finding, "reclaimable", doc_of_boolean(queue->reclaimable));
    put_list(arena, finding, "shares", holdings_select(arena, &shares, queue->name, NULL, NULL));
    put_list(arena, finding, "waiting", reasons);
    doc_put(arena, finding, "holders",
            holdings_of_groups(
                arena, cycle,
                &(struct holder_query){dominant_dimension(cycle, &held), .queue = queue}));
}

bool query_queue(struct query *query, const char *name, struct doc *map)
{
    struct queue_visit visit = {query->arena, name, .finding = map};

    query_observe(query, &(struct observer){&visit, .opened = describe, .proceeds = seen_enough});
    return visit.found;
}
