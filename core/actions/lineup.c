#include "core/actions/lineup.h"

#include "core/plan/history.h"

struct job_line {
    struct job_list sorted;
    uint32_t next; /* The first of them that is left. */
    struct heap others;

    /* Of a fifo queue: its waiting jobs in order, and the first that may be yet to pass. */
    struct job_list arrivals;
    uint32_t head;
};

struct queue_ranking {
    const struct cycle *cycle;
    const struct job_line *lines;
};

static bool is_sorted_next(const struct job_line *line)
{
    return line->next < line->sorted.count &&
           (!line->others.count ||
            job_order(line->others.items[0], line->sorted.items[line->next]) >= 0);
}

/* NULL if the line is empty. */
static const struct job *first_of(const struct job_line *line)
{
    if (is_sorted_next(line))
        return line->sorted.items[line->next];
    return line->others.count ? line->others.items[0] : NULL;
}

/* Under a line order, queues go by their first jobs. */
static int by_queue_order(const void *context, const void *left, const void *right)
{
    const struct queue_ranking *ranking = context;
    const struct policy *global = ranking->cycle->global;
    int order = 0;

    if (global->hooks[HOOK_LINE_ORDER].count) {
        const struct job *ours = first_of(&ranking->lines[((const struct queue *)left)->index]);
        const struct job *theirs = first_of(&ranking->lines[((const struct queue *)right)->index]);

        order =
            ours && theirs ? line_order(global, ours, theirs) : (ours != NULL) - (theirs != NULL);
    }
    return order ? order : queue_order(ranking->cycle, left, right);
}

static int by_job_order(const void *context, const void *left, const void *right)
{
    (void)context;
    return job_order(left, right);
}

struct lineup lineup_create(struct cycle *cycle, job_test *test, enum ranks ranks)
{
    struct queue_ranking *ranking = ARENA_NEW(cycle->arena, struct queue_ranking);
    struct lineup lineup = {{cycle->arena, by_queue_order, .context = ranking},
                            ARENA_ARRAY(cycle->arena, struct job_line, cycle->queues.count)};
    bool sorts = ranks == RANKS_HOLD && !cycle->request->plain;

    *ranking = (struct queue_ranking){cycle, lineup.lines};
    ARRAY_EACH (queue, &cycle->queues) {
        struct job_line *line = &lineup.lines[(*queue)->index];

        line->others = (struct heap){cycle->arena, .order = by_job_order};
        if (!(*queue)->waiting.count || !cycle_serves(cycle, cycle->action, *queue))
            continue;
        JOBS_EACH (job, &(*queue)->waiting) {
            if (!test(cycle, *job))
                continue;
            if (sorts)
                ARENA_PUSH(cycle->arena, &line->sorted, *job);
            else
                heap_push(&line->others, *job);
        }
        sort_pointers(line->sorted.items, line->sorted.count, by_job_order, NULL);
        if (lineup_count(&lineup, *queue))
            heap_push(&lineup.queues, *queue);
    }
    return lineup;
}

uint32_t lineup_count(const struct lineup *lineup, const struct queue *queue)
{
    const struct job_line *line = &lineup->lines[queue->index];

    return line->sorted.count - line->next + line->others.count;
}

struct job *lineup_take(struct lineup *lineup, const struct queue *queue)
{
    struct job_line *line = &lineup->lines[queue->index];

    if (!is_sorted_next(line))
        return heap_pop(&line->others);
    jobs_prefetch_tasks(&line->sorted, line->next);
    return line->sorted.items[line->next++];
}

void lineup_put_back(struct lineup *lineup, struct job *job)
{
    heap_push(&lineup->lines[job->queue->index].others, job);
}

void lineup_add(struct lineup *lineup, struct job *job)
{
    lineup_put_back(lineup, job);
    if (lineup_count(lineup, job->queue) == 1)
        heap_push(&lineup->queues, job->queue);
}

/* Each item is pushed to where it has just been read from, or before. */
static void heap_rebuild(struct heap *heap)
{
    uint32_t count = heap->count;

    for (heap->count = 0; heap->count < count;)
        heap_push(heap, heap->items[heap->count]);
}

void lineup_sort_again(const struct cycle *cycle, struct lineup *lineup)
{
    for (uint32_t i = 0; i < cycle->queues.count; i++) {
        struct job_line *line = &lineup->lines[i];

        if (line->next < line->sorted.count)
            sort_pointers(line->sorted.items + line->next, line->sorted.count - line->next,
                          by_job_order, NULL);
        heap_rebuild(&line->others);
    }
    heap_rebuild(&lineup->queues);
}

bool job_is_eligible(struct cycle *cycle, struct job *job)
{
    struct reason why;

    (void)cycle;
    return !job_is_pending(job) && job_is_valid(job, &why);
}

/* A job that was dequeued has given up its place until it is admitted again. */
static bool is_yet_to_pass(const struct job *earlier, bool admission)
{
    if (admission)
        return job_is_pending(earlier) && earlier->stamp.type != STAMP_DEQUEUED;
    return earlier->phase == PHASE_INQUEUE && !job_has_minimums(earlier, COUNTED_PIPELINED);
}

bool job_is_next_in_queue(struct cycle *cycle, struct lineup *lineup, struct job *job)
{
    struct job_line *line = &lineup->lines[job->queue->index];
    struct job_list *arrivals = &line->arrivals;

    if (!job->queue->fifo || members_count(&job->members, COUNTED_PROMISED))
        return true;
    if (!arrivals->count) {
        ARRAY_EACH (other, &job->queue->waiting)
            ARENA_PUSH(cycle->arena, arrivals, *other);
        sort_pointers(arrivals->items, arrivals->count, by_job_order, NULL);
    }
    if (cycle->request->plain)
        line->head = 0;
    while (line->head < arrivals->count &&
           !is_yet_to_pass(arrivals->items[line->head], cycle->action->admits))
        line->head++;
    if (line->head == arrivals->count || job_order(arrivals->items[line->head], job) >= 0)
        return true;
    cycle_refuse(
        cycle, job, NULL,
        &(struct reason){REASON_FIFO, job->queue->name, .detail = arrivals->items[line->head]->id});
    return false;
}

bool job_is_claimant(struct cycle *cycle, struct job *job)
{
    /* The end of a promise is put on record before the job evicts again. */
    if (!job->members.by_status[TASK_PENDING] || !job_is_eligible(cycle, job) ||
        !job_is_starving(job) || (job->why && job->why->code == REASON_PROMISE_EXPIRED))
        return false;
    history_recall(cycle, job);
    return true;
}

const struct argument ERROR_CACHE_ARGUMENTS[] = {{"predicateErrorCacheEnable", ARGUMENT_BOOLEAN},
                                                 {0}};
