/* enqueue.c - admits pending groups, after sending back those that have timed out.
 *
 * A group that was sent back goes to the back of the line: it is not tried before every group that
 * has waited longer, and while one of those is being refused it stays out for one more timeout, so
 * that reservations freed at different times can add up. */
#include "core/actions/sleepers.h"

struct place_in_line {
    struct job *job;
    bool tried;
    bool deferred; /* Its turn came too early. */
};

/* Exists only while some pending group has been sent back. */
struct line {
    struct place_in_line *places; /* Longest waiting first. */
    uint32_t count;
    uint32_t *position; /* By the job's slot. */
    uint32_t first_untried;
    uint32_t first_refused;
};

static bool was_dequeued(const struct job *job)
{
    return job->stamp.type == STAMP_DEQUEUED;
}

static int64_t waiting_since_ms(const struct job *job)
{
    return was_dequeued(job) ? job->stamp.time_ms : job->group.created_ms;
}

static int longest_waiting_first(const void *cycle, const void *left, const void *right)
{
    if (waiting_since_ms(left) != waiting_since_ms(right))
        return COMPARE(waiting_since_ms(left), waiting_since_ms(right));
    if (was_dequeued(left) != was_dequeued(right))
        return was_dequeued(left) ? 1 : -1;
    return job_order_by(((const struct cycle *)cycle)->global, left, right);
}

static bool is_pending(struct cycle *cycle, struct job *job)
{
    (void)cycle;
    return job_is_pending(job) && !job->sent_back;
}

static struct line line_create(struct cycle *cycle)
{
    struct job_list jobs = {0};
    bool needed = false;

    ARRAY_EACH (job, &cycle->waiting)
        if (is_pending(cycle, *job) && cycle_serves(cycle, cycle->action, (*job)->queue)) {
            ARENA_PUSH(cycle->arena, &jobs, *job);
            needed |= was_dequeued(*job);
        }
    if (!needed)
        return (struct line){0};
    sort_pointers(jobs.items, jobs.count, longest_waiting_first, cycle);

    struct line line = {ARENA_ARRAY(cycle->arena, struct place_in_line, jobs.count), jobs.count,
                        ARENA_ARRAY(cycle->arena, uint32_t, cycle->model->jobs.count), 0,
                        jobs.count};
    for (uint32_t i = 0; i < jobs.count; i++) {
        line.places[i].job = jobs.items[i];
        line.position[jobs.items[i]->slot] = i;
    }
    return line;
}

static bool admit(struct cycle *cycle, struct lineup *lineup, struct job *job)
{
    struct reason why;

    if (!job_is_next_in_queue(cycle, lineup, job))
        return false;
    if (job_has_min_resources(job) && !job_may_enqueue(cycle, job, &why)) {
        cycle_refuse(cycle, job, NULL, &why);
        return false;
    }
    tell_enqueued(cycle, job);
    cycle_set_phase(cycle, job, DECISION_ENQUEUE, PHASE_INQUEUE);
    return true;
}

static bool gives_way(struct cycle *cycle, const struct line *line, struct job *job)
{
    int64_t until_ms = job->stamp.time_ms + job_yield_ms(job);

    if (line->first_refused > line->position[job->slot] || cycle->time_ms > until_ms ||
        until_ms == job->stamp.time_ms)
        return false;
    cycle_wake_at(cycle, until_ms + 1);
    cycle_refuse(cycle, job, NULL, &(struct reason){.code = REASON_BACK_OF_LINE});
    return true;
}

/* Returns a deferred job whose turn has now come, if there is one. */
static struct job *take_turn_in_line(struct cycle *cycle, struct lineup *lineup, struct line *line,
                                     struct job *job)
{
    uint32_t position = line->position[job->slot];

    if (was_dequeued(job) && position > line->first_untried) {
        line->places[position].deferred = true;
        return NULL;
    }
    if (!(was_dequeued(job) && gives_way(cycle, line, job)) && !admit(cycle, lineup, job))
        line->first_refused = MINIMUM(line->first_refused, position);
    line->places[position].tried = true;
    while (line->first_untried < line->count && line->places[line->first_untried].tried)
        line->first_untried++;
    if (line->first_untried == line->count || !line->places[line->first_untried].deferred)
        return NULL;
    line->places[line->first_untried].deferred = false;
    return line->places[line->first_untried].job;
}

static void admit_all(struct cycle *cycle, struct lineup *lineup)
{
    struct line line = line_create(cycle);
    struct sleepers sleepers = sleepers_open(cycle, lineup);

    /* A queue is in the heap exactly while it has jobs there. */
    for (struct queue *queue; (queue = heap_pop(&lineup->queues));) {
        struct job *job = lineup_take(lineup, queue);
        struct job *due = NULL;

        if (line.count)
            due = take_turn_in_line(cycle, lineup, &line, job);
        else
            admit(cycle, lineup, job);
        if (lineup_count(lineup, queue))
            heap_push(&lineup->queues, queue);
        if (due)
            lineup_add(lineup, due);
        if (!job_is_pending(job))
            sleepers_note_admission(&sleepers, job);
    }
    sleepers_close(&sleepers);
}

static void review_admitted(struct cycle *cycle, struct job *job)
{
    const struct members *members = &job->members;
    struct reason why;

    /* Another scheduler admitted it, so its time starts now. */
    if (job->stamp.type != STAMP_ENQUEUED && members->total == members->by_status[TASK_PENDING])
        cycle_set_phase(cycle, job, DECISION_STAMP, PHASE_INQUEUE);
    if (job->held || !job_may_dequeue(job, &why))
        return;
    tell_dequeued(cycle, job);
    job->sent_back = true;
    cycle_set_phase(cycle, job, DECISION_DEQUEUE, PHASE_PENDING)->reason = why;
}

static void enqueue_run(struct cycle *cycle)
{
    ARRAY_EACH (job, &cycle->waiting)
        if ((*job)->phase == PHASE_INQUEUE && cycle_serves(cycle, cycle->action, (*job)->queue))
            review_admitted(cycle, *job);

    struct lineup lineup = lineup_create(cycle, is_pending, RANKS_HOLD);
    admit_all(cycle, &lineup);
}

const struct action enqueue_action = {.name = "enqueue", .run = enqueue_run, .admits = true};
