#include "core/actions/lineup.h"

struct job_line {
    struct job_list sorted;
    uint32_t next; /* The first of them that is left. */
    struct heap others;
};

static int by_queue_order(const void *cycle, const void *left, const void *right)
{
    return queue_order(cycle, left, right);
}

static int by_job_order(const void *context, const void *left, const void *right)
{
    (void)context;
    return job_order(left, right);
}

struct lineup lineup_create(struct cycle *cycle, job_test *test, enum ranks ranks)
{
    struct lineup lineup = {{cycle->arena, by_queue_order, .context = cycle},
                            ARENA_ARRAY(cycle->arena, struct job_line, cycle->queues.count)};
    bool sorts = ranks == RANKS_HOLD && !cycle->request->plain;

    ARRAY_EACH (queue, &cycle->queues) {
        struct job_line *line = &lineup.lines[(*queue)->index];

        line->others = (struct heap){cycle->arena, .order = by_job_order};
        if (!cycle_serves(cycle, cycle->action, *queue))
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

    if (line->next == line->sorted.count ||
        (line->others.count &&
         job_order(line->others.items[0], line->sorted.items[line->next]) < 0))
        return heap_pop(&line->others);
    jobs_prefetch_tasks(&line->sorted, line->next);
    return line->sorted.items[line->next++];
}

void lineup_put_back(struct lineup *lineup, struct job *job)
{
    heap_push(&lineup->lines[job->queue->index].others, job);
}

bool job_is_eligible(struct cycle *cycle, struct job *job)
{
    struct reason why;

    (void)cycle;
    return !job_is_pending(job) && job_is_valid(job, &why);
}

bool job_is_claimant(struct cycle *cycle, struct job *job)
{
    return job->members.by_status[TASK_PENDING] && job_is_eligible(cycle, job) &&
           job_is_starving(job);
}

const struct argument ERROR_CACHE_ARGUMENTS[] = {{"predicateErrorCacheEnable", ARGUMENT_BOOLEAN},
                                                 {0}};
