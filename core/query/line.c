/* line.c - the waiting line, and the tree of queues.
 *
 * Within a queue the order is exact: admitted groups, which have their quota, then the others, each
 * in the conf's order. Across queues it is that of the cycle's opening. It shifts with every job
 * that starts, so a place counts within the queue. */
#include "core/base/heap.h"
#include "core/cycle/estimates.h"
#include "core/cycle/hooks.h"
#include "core/query/holdings.h"
#include "core/query_line.h"

/* A group whose binds are on their way is still Inqueue, but waits for nothing. */
static bool is_in_line(const struct job *job)
{
    return job->wait_reason || job_is_pending(job) || job->members.by_status[TASK_PENDING];
}

/* Jobs. */

struct queue_line {
    struct job_list jobs;
    uint32_t next;
};

struct line_probe {
    struct arena *arena;
    struct job_list jobs; /* In the cycle's arena, and indexed like the rows. */
    struct doc rows;
};

static int admitted_first(const void *context, const void *left, const void *right)
{
    const int order = COMPARE(job_is_pending(left), job_is_pending(right));

    (void)context;
    return order ? order : job_order(left, right);
}

static int by_first_job(const void *context, const void *left, const void *right)
{
    const struct cycle *cycle = context;
    const struct queue_line *one = left, *other = right;
    const struct job *first = one->jobs.items[one->next], *second = other->jobs.items[other->next];
    const int order = line_order(cycle->global, first, second);

    return order ? order : queue_order(cycle, first->queue, second->queue);
}

static const char *request_text(struct arena *arena, struct cycle *cycle, const struct job *job)
{
    struct ARRAY_OF(struct amount) amounts = {0};

    if (!job->members.by_status[TASK_PENDING])
        return amounts_text(arena, cycle, &job->group.min_resources);
    ARRAY_EACH (dimension, &cycle->model->dimensions.order)
        if (tally_get(&job->pending, *dimension))
            ARENA_PUSH(cycle->arena, &amounts,
                       {*dimension, saturate(tally_get(&job->pending, *dimension))});
    return amounts_text(arena, cycle, &(struct amounts){amounts.items, amounts.count});
}

static struct doc *add_job(struct line_probe *probe, struct cycle *cycle, struct job *job)
{
    const struct doc group = stored_unpack(job->stored, cycle->arena);
    const struct doc *owners = doc_path(&group, "metadata.ownerReferences");
    const struct object *object = &job->stored->object;
    struct arena *arena = probe->arena;
    struct doc *row = doc_push(arena, &probe->rows, DOC_EMPTY_MAP);

    ARENA_PUSH(cycle->arena, &probe->jobs, job);
    put_text(arena, row, "namespace", object->namespace);
    put_text(arena, row, "job", object->name);
    if (doc_is(owners, DOC_LIST) && owners->count)
        put_text(arena, row, "job", doc_text(doc_get(owners->items, "name")));
    put_text(arena, row, "podgroup", object->name);
    put_text(arena, row, "queue", job->queue ? job->queue->name : job->group.queue);
    put_text(arena, row, "state",
             job_is_pending(job)              ? "pending"
             : members_holding(&job->members) ? "running"
                                              : "inqueue");
    put_time(arena, row, "created", job->group.created_ms);
    put_integer(arena, row, "age_ms", MAXIMUM(cycle->time_ms - job->group.created_ms, 0));
    put_integer(arena, row, "pending_pods", job->members.by_status[TASK_PENDING]);
    put_text(arena, row, "request", request_text(arena, cycle, job));
    return row;
}

static void add_orphans(struct line_probe *probe, struct cycle *cycle)
{
    struct job_list orphans = {0};

    ARRAY_EACH (job, &cycle->model->jobs)
        if ((!(*job)->queue || (*job)->stored->object.fault) && job_is_waiting(*job))
            ARENA_PUSH(cycle->arena, &orphans, *job);
    job_list_sort(&orphans);
    ARRAY_EACH (job, &orphans)
        add_job(probe, cycle, *job);
}

static void see_line(void *context, struct cycle *cycle)
{
    struct line_probe *probe = context;
    struct heap lines = {cycle->arena, by_first_job, .context = cycle};

    ARRAY_EACH (queue, &cycle->queues) {
        struct queue_line *line = ARENA_NEW(cycle->arena, struct queue_line);

        ARRAY_EACH (job, &(*queue)->waiting)
            if (is_in_line(*job))
                ARENA_PUSH(cycle->arena, &line->jobs, *job);
        sort_pointers(line->jobs.items, line->jobs.count, admitted_first, NULL);
        if (line->jobs.count)
            heap_push(&lines, line);
    }
    while (lines.count) {
        struct queue_line *line = heap_pop(&lines);
        struct job *job = line->jobs.items[line->next++];
        struct doc *row = add_job(probe, cycle, job);

        put_integer(probe->arena, row, "priority", job->priority);
        put_integer(probe->arena, row, "place", line->next);
        put_integer(probe->arena, row, "places", line->jobs.count);
        if (line->next < line->jobs.count)
            heap_push(&lines, line);
    }
    add_orphans(probe, cycle);
}

/* The recorded reason is the truth, but has the amounts of when it began. The cycle's own serves if
 * it is the same, or if no cycle has come to the group yet. */
static void add_reason(struct arena *arena, const struct job *job, struct doc *row)
{
    const struct reason *recorded = job->wait_reason ? &job->wait_reason->reason : NULL;
    const struct reason *fresh = job->queue ? job->why : NULL;
    const struct reason *chosen =
        fresh && (!recorded || reason_same(fresh, recorded)) ? fresh : recorded;

    if (!chosen)
        return;

    struct reason reason = *chosen;

    reason.estimate = (struct start_estimate){0};
    put_reason(arena, row, &reason);
    put_text(arena, row, "due_to", reason_other_job(&reason));
}

static void see_reasons(void *context, struct cycle *cycle)
{
    struct line_probe *probe = context;
    struct arena *arena = probe->arena;
    struct job_list passing = {0};

    ARRAY_EACH (job, &probe->jobs)
        if ((*job)->queue && (*job)->why && reason_passes_with_time((*job)->why))
            ARENA_PUSH(cycle->arena, &passing, *job);
    job_list_sort(&passing);

    const struct start_estimate *estimates = estimate_starts(cycle, &passing);

    for (uint32_t i = 0; i < probe->jobs.count; i++) {
        const struct start_estimate *estimate = &estimates[probe->jobs.items[i]->slot];
        struct doc *row = &probe->rows.items[i];

        add_reason(arena, probe->jobs.items[i], row);
        if (!estimate->start_ms)
            continue;
        put_time(arena, row, "estimated_start", estimate->start_ms);
        put_text(arena, row, "estimate_rests_on", estimate->guessed ? "guesses" : "limits");
    }
}

struct doc query_line(struct query *query)
{
    struct line_probe probe = {query->arena, .rows = DOC_EMPTY_LIST};

    query_observe(query, &(struct observer){&probe, .opened = see_line, .closing = see_reasons});
    return probe.rows;
}

/* Queues. */

struct queue_branch {
    struct queue_list children;
    struct doc resources;
    int64_t running;
    int64_t waiting;
    int64_t oldest_ms; /* The earliest creation of a group that waits. */
    bool listed;
};

struct tree_probe {
    struct arena *arena;
    struct queue_branch *branches; /* By the queue's index. */
    struct doc rows;
};

/* Its groups count for it and for the queues above it. Parents may form a loop. */
static void count_groups(const struct tree_probe *probe, const struct cycle *cycle,
                         const struct queue *queue)
{
    struct queue_branch own = {.oldest_ms = TIME_NEVER};
    const struct queue *first = queue;

    ARRAY_EACH (job, &queue->jobs)
        own.running += members_holding(&(*job)->members) > 0;
    ARRAY_EACH (job, &queue->waiting)
        if (is_in_line(*job)) {
            own.waiting++;
            own.oldest_ms = MINIMUM(own.oldest_ms, (*job)->group.created_ms);
        }
    for (uint32_t depth = 0; queue && depth < cycle->queues.count && (!depth || queue != first);
         depth++, queue = queue->parent) {
        struct queue_branch *branch = &probe->branches[queue->index];

        branch->oldest_ms =
            branch->waiting ? MINIMUM(branch->oldest_ms, own.oldest_ms) : own.oldest_ms;
        branch->running += own.running;
        branch->waiting += own.waiting;
    }
}

static void add_queue(struct tree_probe *probe, const struct cycle *cycle,
                      const struct queue *queue, int64_t depth)
{
    const struct queue_branch *branch = &probe->branches[queue->index];
    struct arena *arena = probe->arena;
    struct doc *row = doc_push(arena, &probe->rows, DOC_EMPTY_MAP);

    put_text(arena, row, "name", queue->name);
    put_text(arena, row, "parent", queue->parent_name);
    put_integer(arena, row, "depth", depth);
    put_text(arena, row, "state", queue_is_open(queue) ? "open" : "closed");
    put_text(arena, row, "policy", queue->policy->name);
    put_integer(arena, row, "weight", queue->weight);
    put_integer(arena, row, "priority", queue->priority);
    doc_put(arena, row, "reclaimable", doc_of_boolean(queue->reclaimable));
    put_integer(arena, row, "running", branch->running);
    put_integer(arena, row, "waiting", branch->waiting);
    if (branch->waiting)
        put_integer(arena, row, "oldest_ms", MAXIMUM(cycle->time_ms - branch->oldest_ms, 0));
    put_list(arena, row, "resources", branch->resources);
}

/* With a stack of its own, since nothing limits the depth. */
static void add_subtree(struct tree_probe *probe, struct cycle *cycle, const struct queue *top)
{
    struct queue_visit_step {
        const struct queue *queue;
        int64_t depth;
    };
    struct ARRAY_OF(struct queue_visit_step) stack = {0};

    ARENA_PUSH(cycle->arena, &stack, {top, 0});
    while (stack.count) {
        const struct queue_visit_step step = stack.items[--stack.count];
        struct queue_branch *branch = &probe->branches[step.queue->index];

        if (branch->listed)
            continue;
        branch->listed = true;
        add_queue(probe, cycle, step.queue, step.depth);
        for (uint32_t i = branch->children.count; i-- > 0;)
            ARENA_PUSH(cycle->arena, &stack, {branch->children.items[i], step.depth + 1});
    }
}

static void see_tree(void *context, struct cycle *cycle)
{
    struct tree_probe *probe = context;
    const struct doc shares = holdings_of_queues(probe->arena, cycle);

    probe->branches = ARENA_ARRAY(cycle->arena, struct queue_branch, cycle->queues.count);
    DOC_EACH_ITEM (share, &shares) {
        const struct queue *queue = model_queue(cycle->model, doc_text(doc_get(share, "queue")));

        doc_remove(doc_push(probe->arena, &probe->branches[queue->index].resources, *share),
                   "queue");
    }
    ARRAY_EACH (queue, &cycle->queues) {
        count_groups(probe, cycle, *queue);
        if ((*queue)->parent)
            ARENA_PUSH(cycle->arena, &probe->branches[(*queue)->parent->index].children, *queue);
    }
    ARRAY_EACH (queue, &cycle->queues)
        if (!(*queue)->parent)
            add_subtree(probe, cycle, *queue);
    ARRAY_EACH (queue, &cycle->queues) /* Those in a loop. */
        add_subtree(probe, cycle, *queue);
}

struct doc query_queue_tree(struct query *query)
{
    struct tree_probe probe = {query->arena, .rows = DOC_EMPTY_LIST};

    query_observe(query, &(struct observer){&probe, .opened = see_tree, .proceeds = seen_enough});
    return probe.rows;
}
