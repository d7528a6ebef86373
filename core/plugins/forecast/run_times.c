/* run_times.c - a team's history is two lists of numbers in threes, with times in ms.
 *
 * `runs` has a size, the last run of that size and the one before (or 0). The first three are for
 * any size; the rest go by recency. `limited` has the size, the run and the limit of its last jobs
 * that had one, the latest first. */
#include "core/plugins/forecast/run_times.h"

#include "core/base/text.h"
#include "core/model/plugin_memory.h"
#include "core/plugins/queues/durations.h"
#include "core/plugins/queues/team_memory.h"

#define FIRST_GUESS_MS HOUR_MS
#define LONGEST_MS (3650 * DAY_MS)
#define HISTORY_KEPT_MS (90 * DAY_MS)
#define OLDER_WEIGHT 0.8 /* Of a past job, beside the one after it. */
#define ALIKE_WEIGHT 3   /* For the same size, and again for the same limit. */

enum {
    ANY_SIZE = 0,
    SIZES_KEPT = 32,
    LIMITED_KEPT = 16,
};

struct team_history {
    const char *namespace;
    const struct doc *runs;
    const struct doc *limited;
    bool overran;
};

/* Stands for the job's minimum. It is stored, so it may not depend on the numbers of dimensions. */
static int64_t size_of(const struct job *job)
{
    const uint64_t mix = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t size = (uint64_t)job->group.minimum;

    ARRAY_EACH (amount, &job->group.min_resources)
        if (amount->value)
            size = size * mix + (uint64_t)amount->value;
    return (int64_t)(size * mix >> 33) + 1;
}

/* The group's, else the longest of its pods' if each has one, else 0. */
static int64_t limit_of(const struct job *job, const char *annotation)
{
    int64_t limit_ms = positive_duration_ms(annotation);

    if (limit_ms)
        return limit_ms;
    ARRAY_EACH (task, &job->tasks) {
        if (!(*task)->pod.run_limit_ms)
            return 0;
        limit_ms = MAXIMUM(limit_ms, (*task)->pod.run_limit_ms);
    }
    return limit_ms;
}

/* The three numbers for that size, or NULL. */
static const struct doc *runs_of_size(const struct doc *runs, int64_t size)
{
    for (uint32_t i = 0; doc_is(runs, DOC_LIST) && i + 2 < runs->count; i += 3)
        if (doc_integer(&runs->items[i], -1) == size)
            return &runs->items[i];
    return NULL;
}

static int64_t run_at(const struct doc *three, int index)
{
    int64_t run_ms = three ? doc_integer(&three[index], 0) : 0;

    return MINIMUM(MAXIMUM(run_ms, 0), LONGEST_MS);
}

/* 0 without a history. */
static int64_t guess_ms(const struct doc *runs, const struct job *job)
{
    const struct doc *three = runs_of_size(runs, size_of(job));

    if (!three)
        three = runs_of_size(runs, ANY_SIZE);
    return run_at(three, 2) ? (run_at(three, 1) + run_at(three, 2)) / 2 : run_at(three, 1);
}

void run_times_init(struct run_times *times, const struct instance *owner)
{
    struct cycle *cycle = owner->cycle;

    *times = (struct run_times){
        .owner = owner,
        .annotation = intern_text(&cycle->interner, MAX_RUNTIME_ANNOTATION),
        .by_slot = ARENA_ARRAY(cycle->arena, struct run_time, cycle->model->jobs.count),
        .by_queue = ARENA_ARRAY(cycle->arena, struct team_history, cycle->queues.count),
    };
}

static const struct team_history *history_of(struct run_times *times, const struct job *job)
{
    struct cycle *cycle = times->owner->cycle;
    struct team_history *history = &times->by_queue[job->queue->index];
    const char *namespace = job->group.namespace;

    if (history->namespace != namespace) {
        const struct doc *entry =
            cycle_recall(cycle, team_key(cycle->arena, times->owner, job->queue->name, namespace));

        *history =
            (struct team_history){namespace, doc_get(entry, "runs"), doc_get(entry, "limited"),
                                  doc_boolean(doc_get(entry, "overran"), false)};
    }
    return history;
}

const struct run_time *run_time_of(struct run_times *times, const struct job *job)
{
    struct run_time *time = &times->by_slot[job->slot];

    if (time->expected_ms)
        return time;

    const struct team_history *history = history_of(times, job);
    int64_t limit_ms = limit_of(job, labels_find(job->group.annotations, times->annotation));
    int64_t usual_ms = guess_ms(history->runs, job);

    limit_ms = MINIMUM(limit_ms, LONGEST_MS);
    time->guessed = !limit_ms || (history->overran && usual_ms > limit_ms);
    time->expected_ms = !time->guessed ? limit_ms : (usual_ms ? usual_ms : FIRST_GUESS_MS);
    return time;
}

int64_t likely_run_ms(struct run_times *times, const struct job *job, int64_t age_ms)
{
    const struct run_time *time = run_time_of(times, job);
    int64_t limit_ms = time->expected_ms;

    if (time->guessed || age_ms >= limit_ms)
        return limit_ms;

    const struct doc *limited = history_of(times, job)->limited;
    int64_t size = size_of(job);
    double recency = 1;
    double weights = 1; /* The limit itself counts as one job. */
    double shares = 1;

    for (uint32_t i = 0; doc_is(limited, DOC_LIST) && i + 2 < limited->count; i += 3) {
        const struct doc *three = &limited->items[i];
        double share = (double)run_at(three, 1) / (double)MAXIMUM(run_at(three, 2), 1);
        double weight = recency * (doc_integer(three, 0) == size ? ALIKE_WEIGHT : 1) *
                        (run_at(three, 2) == limit_ms ? ALIKE_WEIGHT : 1);

        if (share * (double)limit_ms > (double)age_ms) {
            weights += weight;
            shares += weight * MINIMUM(share, 1);
        }
        recency *= OLDER_WEIGHT;
    }
    return MAXIMUM((int64_t)(shares / weights * (double)limit_ms), age_ms + 1);
}

int64_t task_end_ms(const struct cycle *cycle, const struct task *task, int64_t length_ms)
{
    const struct job *job = task->job;

    if (!task_is_in_cycle(task) || task->pod.controller ||
        (job->members.by_status[TASK_PENDING] &&
         members_count(&job->members, COUNTED_PIPELINED) < job->group.minimum))
        return TIME_NEVER;

    int64_t start_ms = MINIMUM(task->pod.started_ms, cycle->time_ms);
    int64_t age_ms = cycle->time_ms - start_ms;
    return start_ms + (age_ms < length_ms ? length_ms : 2 * age_ms);
}

static void push_run(struct arena *arena, struct doc *runs, const struct doc *earlier, int64_t size,
                     int64_t run_ms)
{
    doc_push(arena, runs, doc_of_integer(size));
    doc_push(arena, runs, doc_of_integer(run_ms));
    doc_push(arena, runs, doc_of_integer(run_at(runs_of_size(earlier, size), 1)));
}

static struct doc limited_runs(struct arena *arena, const struct doc *earlier, int64_t size,
                               int64_t run_ms, int64_t limit_ms)
{
    struct doc limited = DOC_EMPTY_LIST;

    if (limit_ms) {
        doc_push(arena, &limited, doc_of_integer(size));
        doc_push(arena, &limited, doc_of_integer(run_ms));
        doc_push(arena, &limited, doc_of_integer(limit_ms));
    }
    DOC_EACH_ITEM (number, earlier)
        if (limited.count < 3 * LIMITED_KEPT)
            doc_push(arena, &limited, *number);
    return limited;
}

void run_times_note(const struct instance *owner, const struct ended_run *run)
{
    const struct task *task = run->task;
    const struct job *job = task->job;

    if (members_holding(&job->members) + job->members.releasing_on_node != 1 ||
        task->pod.disrupted || task->pod.controller || task->pod.started_ms >= run->time_ms)
        return;

    const char *key = team_key(run->scratch, owner, job->group.queue, task->pod.namespace);
    const struct doc *history = plugin_memory_get(run->memory, key);
    const struct doc *earlier = doc_get(history, "runs");
    int64_t run_ms = run->time_ms - task->pod.started_ms;
    int64_t limit_ms = limit_of(job, labels_get(job->group.annotations, MAX_RUNTIME_ANNOTATION));
    int64_t size = size_of(job);
    struct doc runs = DOC_EMPTY_LIST;
    struct doc limited =
        limited_runs(run->scratch, doc_get(history, "limited"), size, run_ms, limit_ms);
    struct doc entry = DOC_EMPTY_MAP;

    push_run(run->scratch, &runs, earlier, ANY_SIZE, run_ms);
    push_run(run->scratch, &runs, earlier, size, run_ms);
    for (uint32_t i = 3; doc_is(earlier, DOC_LIST) && i + 2 < earlier->count; i += 3)
        for (uint32_t k = 0; k < 3 && doc_integer(&earlier->items[i], 0) != size; k++)
            if (runs.count < 3 * (1 + SIZES_KEPT))
                doc_push(run->scratch, &runs, earlier->items[i + k]);
    doc_add(run->scratch, &entry, "runs", runs);
    if (limited.count)
        doc_add(run->scratch, &entry, "limited", limited);
    /* Stopping a job takes a while too. */
    doc_add(run->scratch, &entry, "overran",
            doc_of_boolean(limit_ms && run_ms - MINUTE_MS > limit_ms + limit_ms / 10));
    team_remember(owner, run, key, entry, HISTORY_KEPT_MS);
}
