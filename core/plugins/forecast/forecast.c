/* forecast.c - plays the line forward on the timetable: pods end at their likely times, waiting
 * jobs start in the line's order, and the first overdue one that does not fit holds room. It
 * assumes that no job arrives and none is evicted. Of queues' limits it knows each queue's own
 * capability and the others' guarantees, and no shares.
 *
 * Jobs that differ only in how long they have waited keep their order, so only the first of them is
 * in the line. Ends that lie within 3% of the time played so far are taken together, so a week
 * takes a few hundred steps. It stops when the jobs asked about have started, or after WORK_LIMIT
 * looks at a node or a job; those that are left get no estimate. */
#include "core/plugins/forecast/forecast.h"

#include <string.h>

#include "core/base/heap.h"
#include "core/base/timestamp.h"
#include "core/cycle/hooks.h"
#include "core/plugins/forecast/timetable.h"
#include "core/plugins/queues/rows.h"

#define WORK_LIMIT 10000000
#define STEP_DIVISOR 32

/* Jobs of one need. If one does not fit, none does until room is freed. */
struct need_kind {
    const struct need *need;
    int64_t failed_in[2]; /* The step, on all free room and on what a hold leaves. */
};

struct entrant {
    struct line_rank rank;
    struct need need;
    struct need_kind *kind;
    int64_t expected_ms;
    int64_t likely_ms;
    const struct entrant *ahead; /* In a fifo queue. */
    struct entrant *behind;      /* The next of its like, which takes its place when it starts. */
    int64_t passed_in;           /* The last step in which it had its chance. */
    bool asked;
    bool started;
};

struct entrant_list ARRAY_OF(struct entrant *);

struct forecast {
    struct cycle *cycle;
    struct line_ranks *ranks;
    struct start_estimate *estimates;
    int64_t now_ms;
    int64_t step;
    bool guessed;
    uint32_t asked;

    struct entrant_list line;
    struct node_room room;
    struct release_list releases; /* Soonest first, from `released` on. */
    uint32_t released;
    int128 **quotas; /* By queue index: what it may still take, by dimension; or NULL. */
    struct allotment_list placed;

    const struct entrant *holder;
    int64_t held_until_ms;
    struct node_room spare;  /* What is free then, beside the holder. */
    struct node_room usable; /* Scratch: the part of that which is free now. */
};

/* Quotas. */

static int128 *quota_of(struct cycle *cycle, const struct queue *queue, const int128 *guaranteed)
{
    int128 *quota = row_of_zeros(cycle);

    for (uint32_t dimension = 0; dimension < row_width(cycle); dimension++)
        quota[dimension] = tally_get(&cycle->columns->total, dimension) - guaranteed[dimension] +
                           amounts_get(&queue->guarantee, dimension);
    ARRAY_EACH (limit, &queue->capability)
        if (limit->value > 0 || limit->dimension > DIMENSION_PODS)
            quota[limit->dimension] = MINIMUM(quota[limit->dimension], limit->value);
    ARRAY_EACH (job, &queue->jobs)
        for (uint32_t dimension = 0; dimension < (*job)->charged.width; dimension++)
            quota[dimension] -= (*job)->charged.values[dimension];
    return quota;
}

static void set_quotas(struct forecast *forecast)
{
    struct cycle *cycle = forecast->cycle;
    int128 *guaranteed = row_of_zeros(cycle);
    bool any = false;

    ARRAY_EACH (queue, &cycle->queues)
        if ((*queue)->parent_name && (!(*queue)->parent || !(*queue)->parent->parent_name)) {
            row_add(guaranteed, &(*queue)->guarantee, 1);
            any |= !amounts_are_empty(&(*queue)->guarantee);
        }
    forecast->quotas = ARENA_ARRAY(cycle->arena, int128 *, cycle->queues.count);
    ARRAY_EACH (queue, &cycle->queues) {
        bool is_top = !(*queue)->parent || !(*queue)->parent->parent_name;

        if ((*queue)->waiting.count && (any || !amounts_are_empty(&(*queue)->capability)))
            forecast->quotas[(*queue)->index] =
                quota_of(cycle, *queue, is_top ? guaranteed : row_of_zeros(cycle));
    }
}

static bool is_allowed(const struct forecast *forecast, const struct entrant *entrant)
{
    const int128 *quota = forecast->quotas[entrant->rank.job->queue->index];

    for (uint32_t i = 0; quota && i < entrant->need.total.count; i++)
        if (is_rationed(&entrant->need.total.items[i]) &&
            entrant->need.total.items[i].value > quota[entrant->need.total.items[i].dimension])
            return false;
    return !entrant->ahead || entrant->ahead->started;
}

static void credit(struct forecast *forecast, const struct release *release, int times)
{
    int128 *quota = forecast->quotas[release->job->queue->index];

    if (quota)
        row_add(quota, release->pods.request, times * release->pods.count);
}

/* The line. */

static bool is_of_need(const void *item, const void *key)
{
    const struct need *left = ((const struct need_kind *)item)->need;
    const struct need *right = key;

    for (uint32_t i = 0; left->sets.count == right->sets.count && i < left->sets.count; i++)
        if (left->sets.items[i].shape != right->sets.items[i].shape ||
            left->sets.items[i].count != right->sets.items[i].count)
            return false;
    return left->sets.count == right->sets.count;
}

static struct need_kind *kind_of(struct arena *arena, struct table *kinds, const struct need *need)
{
    uint64_t hash = hash_bytes(&need->sets.items[0].shape, sizeof(uint64_t),
                               (uint64_t)need->sets.items[0].count);
    struct need_kind *kind = table_find(kinds, hash, is_of_need, need);

    if (!kind) {
        kind = ARENA_NEW(arena, struct need_kind);
        kind->need = need;
        table_insert(kinds, hash, kind);
    }
    return kind;
}

static int by_queue_and_order(const void *context, const void *left, const void *right)
{
    const struct job *ours = ((const struct entrant *)left)->rank.job;
    const struct job *theirs = ((const struct entrant *)right)->rank.job;

    (void)context;
    return ours->queue != theirs->queue ? COMPARE(ours->queue->index, theirs->queue->index)
                                        : job_order(ours, theirs);
}

static void link_fifo_queues(struct forecast *forecast)
{
    struct entrant_list fifo = {0};

    ARRAY_EACH (entrant, &forecast->line)
        if ((*entrant)->rank.job->queue->fifo)
            ARENA_PUSH(forecast->cycle->arena, &fifo, *entrant);
    sort_pointers(fifo.items, fifo.count, by_queue_and_order, NULL);
    for (uint32_t i = 1; i < fifo.count; i++)
        if (fifo.items[i]->rank.job->queue == fifo.items[i - 1]->rank.job->queue)
            fifo.items[i]->ahead = fifo.items[i - 1];
}

static bool is_alike(const void *item, const void *key)
{
    const struct entrant *left = item;
    const struct entrant *right = key;

    return left->kind == right->kind && left->rank.job->queue == right->rank.job->queue &&
           left->rank.priority == right->rank.priority && left->rank.broken == right->rank.broken &&
           !past_usage_order(&left->rank.usage, &right->rank.usage) &&
           left->rank.due_ms - left->rank.since_ms == right->rank.due_ms - right->rank.since_ms &&
           left->expected_ms == right->expected_ms && left->likely_ms == right->likely_ms;
}

static int longest_waiting_first(const void *context, const void *left, const void *right)
{
    (void)context;
    return COMPARE(((const struct entrant *)left)->rank.since_ms,
                   ((const struct entrant *)right)->rank.since_ms);
}

static void keep_first_of_each_like(struct entrant_list *line)
{
    struct table lasts = {0};
    uint32_t kept = 0;

    sort_pointers(line->items, line->count, longest_waiting_first, NULL);
    for (uint32_t i = 0; i < line->count; i++) {
        struct entrant *entrant = line->items[i];
        const int64_t key[] = {entrant->expected_ms, entrant->rank.job->queue->index};
        uint64_t hash = hash_bytes(key, sizeof(key), entrant->need.sets.items[0].shape);
        struct entrant *last = table_find(&lasts, hash, is_alike, entrant);

        if (last) {
            last->behind = entrant;
            table_remove(&lasts, hash, last);
        } else {
            line->items[kept++] = entrant;
        }
        table_insert(&lasts, hash, entrant);
    }
    line->count = kept;
    table_deinit(&lasts);
}

static void form_line(struct forecast *forecast, const struct job_list *asked_about)
{
    struct cycle *cycle = forecast->cycle;
    struct run_times *times = &forecast->ranks->times;
    bool *asked = ARENA_ARRAY(cycle->arena, bool, cycle->model->jobs.count);
    struct needs needs = {.cycle = cycle};
    struct table kinds = {0};

    ARRAY_EACH (job, asked_about)
        asked[(*job)->slot] = true;
    ARRAY_EACH (job, &cycle->waiting) {
        jobs_prefetch_tasks(&cycle->waiting, (size_t)(job - cycle->waiting.items));
        if (!(*job)->why || !reason_passes_with_time((*job)->why) ||
            (*job)->members.by_status[TASK_PIPELINED])
            continue;

        struct entrant *entrant = ARENA_NEW(cycle->arena, struct entrant);
        *entrant = (struct entrant){*rank_of(forecast->ranks, *job), need_of(&needs, *job),
                                    .expected_ms = run_time_of(times, *job)->expected_ms,
                                    .likely_ms = likely_run_ms(times, *job, 0),
                                    .asked = asked[(*job)->slot]};
        if (!entrant->need.sets.count)
            continue;
        entrant->kind = kind_of(cycle->arena, &kinds, &entrant->need);
        node_room_track(&forecast->room, &entrant->need);
        forecast->asked += entrant->asked;
        ARENA_PUSH(cycle->arena, &forecast->line, entrant);
    }
    table_deinit(&kinds);
    needs_deinit(&needs);
    link_fifo_queues(forecast);
    keep_first_of_each_like(&forecast->line);
}

/* Starting and ending. */

static void add_releases(struct forecast *forecast, const struct entrant *entrant)
{
    struct release_list *releases = &forecast->releases;
    int64_t end_ms = forecast->now_ms + entrant->likely_ms;
    uint32_t added = forecast->placed.count;
    uint32_t low = forecast->released;

    for (uint32_t high = releases->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (releases->items[middle].time_ms <= end_ms)
            low = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = 0; i < added; i++)
        ARENA_PUSH(forecast->cycle->arena, releases, {0});
    memmove(&releases->items[low + added], &releases->items[low],
            (releases->count - added - low) * sizeof(struct release));
    *forecast->room.work += (releases->count - low) / 8;
    for (uint32_t i = 0; i < added; i++) {
        releases->items[low + i] =
            (struct release){end_ms, forecast->placed.items[i], entrant->rank.job, NULL};
        credit(forecast, &releases->items[low + i], -1);
    }
}

/* A job that would outlast the hold, and does not come before its holder. */
static bool is_held_back(const struct forecast *forecast, const struct entrant *entrant)
{
    return forecast->holder && entrant != forecast->holder &&
           entrant->rank.priority <= forecast->holder->rank.priority &&
           forecast->now_ms + entrant->likely_ms > forecast->held_until_ms;
}

static bool try_start(struct forecast *forecast, struct entrant *entrant)
{
    bool held_back = is_held_back(forecast, entrant);
    struct node_room *room = held_back ? &forecast->usable : &forecast->room;

    if (held_back) {
        node_room_copy(room, &forecast->room);
        node_room_limit(room, &forecast->spare);
    }
    if (!node_room_place(room, room, &entrant->need, &forecast->placed)) {
        entrant->kind->failed_in[held_back] = forecast->step;
        return false;
    }
    for (uint32_t i = 0; held_back && i < forecast->placed.count; i++) {
        node_room_add(&forecast->room, &forecast->placed.items[i], -1);
        node_room_add(&forecast->spare, &forecast->placed.items[i], -1);
    }
    add_releases(forecast, entrant);
    entrant->started = true;
    if (entrant->asked) {
        struct start_estimate *estimate = &forecast->estimates[entrant->rank.job->slot];

        estimate->start_ms = time_whole_seconds(forecast->now_ms + SECOND_MS - 1);
        estimate->guessed = forecast->guessed;
        forecast->asked--;
    }
    return true;
}

static bool try_hold(struct forecast *forecast, const struct entrant *entrant)
{
    const struct release *next = forecast->releases.items + forecast->released;
    uint32_t added;

    node_room_copy(&forecast->spare, &forecast->room);
    if (forecast->released == forecast->releases.count ||
        !timetable_reserve(&forecast->spare, &forecast->room, next,
                           forecast->releases.count - forecast->released, &entrant->need,
                           &forecast->placed, &added))
        return false;
    forecast->holder = entrant;
    forecast->held_until_ms = added ? next[added - 1].time_ms : forecast->now_ms;
    return true;
}

static bool might_fit(const struct forecast *forecast, const struct entrant *entrant)
{
    struct need_kind *kind = entrant->kind;

    if (kind->failed_in[false] != forecast->step && !node_room_covers(&forecast->room, kind->need))
        kind->failed_in[false] = forecast->step;
    return kind->failed_in[false] != forecast->step &&
           (kind->failed_in[true] != forecast->step || !is_held_back(forecast, entrant));
}

/* The first in line that may start or hold room in this step, or NULL. Drops those that have
 * started. */
static struct entrant *next_in_line(struct forecast *forecast)
{
    struct entrant_list *line = &forecast->line;
    struct entrant *first = NULL;
    uint32_t kept = 0;

    *forecast->room.work += line->count;
    for (uint32_t i = 0; i < line->count; i++) {
        struct entrant *entrant = line->items[i]->started ? line->items[i]->behind : line->items[i];

        if (!entrant)
            continue;
        line->items[kept++] = entrant;
        entrant->rank.gives_way = forecast->holder && entrant != forecast->holder;
        if (entrant->passed_in != forecast->step &&
            ((!forecast->holder && rank_is_overdue(&entrant->rank, forecast->now_ms)) ||
             might_fit(forecast, entrant)) &&
            (!first || rank_order(&entrant->rank, &first->rank, forecast->now_ms) < 0) &&
            is_allowed(forecast, entrant))
            first = entrant;
    }
    line->count = kept;
    return first;
}

static void serve_line(struct forecast *forecast)
{
    /* A hold stands until its time, as nothing here ends late. */
    if (forecast->now_ms >= forecast->held_until_ms)
        forecast->holder = NULL;
    for (struct entrant *entrant; forecast->asked && *forecast->room.work < WORK_LIMIT &&
                                  (entrant = next_in_line(forecast));) {
        entrant->passed_in = forecast->step;
        if (try_start(forecast, entrant))
            forecast->holder = entrant == forecast->holder ? NULL : forecast->holder;
        else if (!forecast->holder && rank_is_overdue(&entrant->rank, forecast->now_ms) &&
                 !try_hold(forecast, entrant))
            entrant->rank.due_ms = TIME_NEVER;
    }
}

static void advance(struct forecast *forecast)
{
    const struct release_list *releases = &forecast->releases;
    int64_t until_ms =
        forecast->now_ms + (forecast->now_ms - forecast->cycle->time_ms) / STEP_DIVISOR;

    if (forecast->holder)
        until_ms = MINIMUM(until_ms, forecast->held_until_ms);
    until_ms = MAXIMUM(until_ms, releases->items[forecast->released].time_ms);
    for (; forecast->released < releases->count &&
           releases->items[forecast->released].time_ms <= until_ms;
         forecast->released++) {
        const struct release *release = &releases->items[forecast->released];

        node_room_add(&forecast->room, &release->pods, 1);
        credit(forecast, release, 1);
        forecast->guessed |= run_time_of(&forecast->ranks->times, release->job)->guessed;
        forecast->now_ms = release->time_ms;
    }
}

void forecast_starts(struct line_ranks *ranks, const struct job_list *jobs,
                     struct start_estimate *estimates)
{
    struct cycle *cycle = ranks->owner->cycle;
    struct forecast forecast = {cycle, ranks, estimates, .now_ms = cycle->time_ms};

    node_room_init(&forecast.room, cycle);
    form_line(&forecast, jobs);
    if (!forecast.asked)
        return;
    set_quotas(&forecast);
    forecast.releases = releases_expected(&ranks->times, cycle, true);
    /* The real cycle has just started all that can start now, so the first step is the next end. */
    while (forecast.asked && forecast.released < forecast.releases.count &&
           *forecast.room.work < WORK_LIMIT && time_is_sane(forecast.now_ms)) {
        forecast.step++;
        advance(&forecast);
        serve_line(&forecast);
    }
}
