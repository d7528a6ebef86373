#include "core/actions/jam.h"

#include "core/actions/lineup.h"
#include "core/base/timestamp.h"
#include "core/cycle/trial.h"
#include "core/plan/history.h"
#include "core/plan/turn.h"

static const char SINCE_KEY[] = "jam-since";
/* The ids of the latest jobs that have gone ahead and still run. */
static const char AHEAD_KEY[] = "jam-ahead";
#define AHEAD_LIMIT 8
/* Long enough for a burst of submissions to settle the shares, and within a minute. */
#define PATIENCE_MS (45 * SECOND_MS)

static uint32_t dominant_dimension(const struct cycle *cycle, const struct job *job)
{
    uint32_t dominant = NO_DIMENSION;
    double largest = 0;

    ARRAY_EACH (dimension, &cycle->model->dimensions.order) {
        double total = tally_real(&cycle->columns->total, *dimension);
        double wanted =
            to_real(tally_get(&job->pending, *dimension) + tally_get(&job->charged, *dimension));

        if (*dimension != DIMENSION_PODS && total > 0 && wanted > 0 && wanted / total >= largest) {
            largest = wanted / total;
            dominant = *dimension;
        }
    }
    return dominant;
}

/* A shadow's binds never take effect. */
static bool is_started(const struct cycle *cycle, const struct task *task)
{
    return status_holds(task->at.status) && task->at.status != TASK_ALLOCATED &&
           !(task->at.status == TASK_BINDING && cycle->settings->dry_run);
}

static bool anyone_holds(const struct cycle *cycle, uint32_t dimension)
{
    ARRAY_EACH (queue, &cycle->queues)
        if (!cycle->request->plain && tally_get(&(*queue)->resting_held, dimension) > 0)
            return true;
    ARRAY_EACH (job, cycle_active_jobs(cycle)) {
        if (!(*job)->queue || tally_get(&(*job)->charged, dimension) <= 0)
            continue;
        ARRAY_EACH (task, &(*job)->tasks)
            if (is_started(cycle, *task) && amounts_get(task_request(*task), dimension) > 0)
                return true;
    }
    return false;
}

/* By dimension: 0 until it has been asked, then one of these. */
enum {
    DIMENSION_IN_USE = 1,
    DIMENSION_UNUSED,
};

static bool cluster_is_empty_for(const struct cycle *cycle, const struct job *job, uint8_t *known)
{
    uint32_t dimension = dominant_dimension(cycle, job);

    if (dimension == NO_DIMENSION)
        return false;
    if (!known[dimension])
        known[dimension] = anyone_holds(cycle, dimension) ? DIMENSION_IN_USE : DIMENSION_UNUSED;
    return known[dimension] == DIMENSION_UNUSED;
}

static uint8_t *nothing_known(struct cycle *cycle)
{
    return ARENA_ARRAY(cycle->arena, uint8_t, cycle->model->dimensions.names.count);
}

/* The oldest first, unless a plugin that remembers past runs knows whose turn it is. Other queue
 * orders see only the empty cluster, and could choose the same queue for ever. */
static int next_in_turn(const void *context, const void *left, const void *right)
{
    const struct cycle *cycle = context;
    const struct job *ours = left;
    const struct job *theirs = right;

    EACH_PARTICIPANT (cycle->global, HOOK_QUEUE_ORDER) {
        int order = self->plugin->run_ended
                        ? self->plugin->queue_order(self, ours->queue, theirs->queue)
                        : 0;

        if (order)
            return order;
    }
    return COMPARE(ours->group.created_ms, theirs->group.created_ms);
}

static int64_t due_ms(const struct cycle *cycle)
{
    return doc_integer(cycle_recall(cycle, SINCE_KEY), cycle->time_ms) + PATIENCE_MS;
}

static bool goes_ahead(struct cycle *cycle, struct job *job)
{
    if (!start_beyond_share(cycle, job))
        return false;
    ARENA_PUSH(cycle->arena, &cycle->went_ahead, job);
    return true;
}

void jam_break(struct cycle *cycle)
{
    struct job_list jobs = {0};

    if (cycle->time_ms < due_ms(cycle))
        return;

    uint8_t *known = nothing_known(cycle);
    ARRAY_EACH (job, &cycle->waiting)
        if (!(*job)->held && cycle_serves(cycle, cycle->action, (*job)->queue) &&
            job_is_eligible(cycle, *job) && cluster_is_empty_for(cycle, *job, known))
            ARENA_PUSH(cycle->arena, &jobs, *job);
    sort_pointers(jobs.items, jobs.count, next_in_turn, cycle);
    ARRAY_EACH (job, &jobs)
        if (goes_ahead(cycle, *job))
            return;
}

/* Returns whether any gang had kept a part of the room for itself. */
static bool take_back_parts(struct cycle *cycle)
{
    uint32_t mark = trial_mark(cycle);

    ARRAY_EACH (job, &cycle->waiting)
        if (!(*job)->held)
            withdraw_tasks(cycle, *job, task_is_allocated);
    return trial_mark(cycle) > mark;
}

/* A job that has been evicted would only lose the room again. */
static bool may_follow(struct cycle *cycle, struct job *job, bool room_was_kept)
{
    enum reason_code code = job->why ? job->why->code : REASON_NONE;
    bool lacked_room = code == REASON_CLUSTER_FULL || code == REASON_FRAGMENTATION;

    if (!(code == REASON_QUEUE_SHARE || (room_was_kept && lacked_room)) || job->held ||
        job->members.by_status[TASK_PIPELINED] || job_has_minimums(job, COUNTED_PLACED) ||
        !cycle_serves(cycle, cycle->action, job->queue) || !job_is_eligible(cycle, job))
        return false;
    history_recall(cycle, job);
    return !job->history;
}

/* Whether the job needs all its pods, and they ask for more than is idle in the whole cluster. */
static bool is_plainly_too_large(const struct cycle *cycle, const struct job *job)
{
    const struct columns *columns = cycle->columns;

    for (uint32_t dimension = 0;
         job->group.minimum >= job->members.total && dimension < job->pending.width; dimension++)
        if (job->pending.values[dimension] >
            MAXIMUM(tally_get(&columns->total, dimension) - tally_get(&columns->used, dimension),
                    0))
            return true;
    return false;
}

void jam_drain(struct cycle *cycle)
{
    struct job_list jobs = {0};

    if (!cycle->went_ahead.count && !cycle_recall(cycle, AHEAD_KEY))
        return;

    bool room_was_kept = take_back_parts(cycle);
    ARRAY_EACH (job, &cycle->waiting)
        if (!is_plainly_too_large(cycle, *job) && may_follow(cycle, *job, room_was_kept))
            ARENA_PUSH(cycle->arena, &jobs, *job);
    sort_pointers(jobs.items, jobs.count, next_in_turn, cycle);
    ARRAY_EACH (job, &jobs)
        if (!is_plainly_too_large(cycle, *job))
            goes_ahead(cycle, *job);
}

static void note_who_is_ahead(struct cycle *cycle)
{
    struct doc ids = {0};

    ARRAY_EACH (job, &cycle->went_ahead)
        if (doc_count(&ids) < AHEAD_LIMIT && !cycle->settings->dry_run)
            doc_push(cycle->arena, &ids, doc_of_text((*job)->id));
    DOC_EACH_ITEM (id, cycle_recall(cycle, AHEAD_KEY)) {
        const struct job *job = table_find_named(&cycle->model->jobs_by_id, doc_text(id));

        if (doc_count(&ids) < AHEAD_LIMIT && job && members_holding(&job->members))
            doc_push(cycle->arena, &ids, *id);
    }
    if (doc_count(&ids) || cycle_recall(cycle, AHEAD_KEY))
        cycle_remember(cycle, AHEAD_KEY, doc_count(&ids) ? &ids : NULL);
}

static bool may_be_jammed(const struct job *job)
{
    return job->members.by_status[TASK_ALLOCATED] ||
           (job->why && job->why->code == REASON_QUEUE_SHARE);
}

void jam_note(struct cycle *cycle)
{
    uint8_t *known = nothing_known(cycle);
    struct doc since = doc_of_integer(due_ms(cycle) - PATIENCE_MS);

    note_who_is_ahead(cycle);
    ARRAY_EACH (job, &cycle->waiting)
        if (may_be_jammed(*job) && cluster_is_empty_for(cycle, *job, known)) {
            cycle_remember(cycle, SINCE_KEY, &since);
            cycle_wake_at(cycle, due_ms(cycle));
            return;
        }
    if (cycle_recall(cycle, SINCE_KEY))
        cycle_remember(cycle, SINCE_KEY, NULL);
}
