#include "replay/scenario/figures.h"

#include "core/base/rows.h"
#include "core/base/text.h"
#include "replay/history/outcomes.h"
#include "replay/history/subject.h"
#include "replay/usage/accounts.h"

struct queue_figures {
    const char *name;
    struct ARRAY_OF(int64_t) waits_ms;
    int64_t started;
    int64_t evictions;
    struct usage_account hours;
};

struct waiting_job {
    const char *key;
    struct queue_figures *queue;
    int64_t since_ms;
    bool exists;
    bool waits;
    bool evicted;
    bool has_run; /* A pod of it was seen on a node, if only before its PodGroup was. */
};

struct figuring {
    struct arena arena;
    int64_t since_ms;
    int64_t until_ms;
    const char *default_queue;
    struct table queues;
    struct table jobs;
    struct usage_account capacity;
    struct occupancy *occupancy;
    struct outcomes outcomes;
};

/* For items that begin with their name. */
static void *find_or_add(struct figuring *figuring, struct table *table, const char *name,
                         size_t size)
{
    const char **item = table_find_named(table, name);

    if (!item) {
        item = arena_allocate(&figuring->arena, 1, size);
        *item = arena_copy_text(&figuring->arena, name);
        table_insert_named(table, item);
    }
    return item;
}

static struct queue_figures *queue_named(struct figuring *figuring, const char *name)
{
    return find_or_add(figuring, &figuring->queues, name, sizeof(struct queue_figures));
}

static struct waiting_job *job_named(struct figuring *figuring, const struct history_entry *entry,
                                     const char *namespace, const char *name)
{
    return find_or_add(figuring, &figuring->jobs, object_key(entry->arena, namespace, name),
                       sizeof(struct waiting_job));
}

static void end_wait(struct figuring *figuring, struct waiting_job *job, int64_t time_ms,
                     bool started)
{
    if (job->waits && time_ms >= figuring->since_ms) {
        ARENA_PUSH(&figuring->arena, &job->queue->waits_ms, MAXIMUM(time_ms - job->since_ms, 0));
        job->queue->started += started;
    }
    job->waits = false;
    job->has_run |= started;
}

static void see_group(struct figuring *figuring, const struct history_entry *entry,
                      const struct decoded_object *group)
{
    struct waiting_job *job = job_named(figuring, entry, group->namespace, group->name);
    const char *queue = doc_text(doc_path(&group->doc, "spec.queue"));

    if (entry->record.object.change == OBJECT_DELETED) {
        end_wait(figuring, job, entry->record.time_ms, false);
        job->exists = false;
        job->has_run = job->evicted;
        return;
    }
    job->queue = queue_named(figuring, *queue ? queue : figuring->default_queue);
    if (!job->exists) {
        job->waits = !job->has_run;
        job->evicted = false;
        job->since_ms = MAXIMUM(entry->record.time_ms, figuring->since_ms);
    }
    job->exists = true;
}

/* A pod that comes with its node has not waited in this range. */
static void see_pod(struct figuring *figuring, const struct history_entry *entry,
                    const struct decoded_object *pod)
{
    if (!*pod_group_name(&pod->doc) || !doc_path(&pod->doc, "spec.nodeName"))
        return;

    struct waiting_job *job = job_named(figuring, entry, pod->namespace, pod_group_name(&pod->doc));

    job->waits &= entry->record.object.change != OBJECT_ADDED;
    if (job->exists || entry->record.object.change == OBJECT_ADDED)
        end_wait(figuring, job, entry->record.time_ms, true);
}

static bool see_cycle(struct figuring *figuring, const struct history_entry *entry,
                      struct error *error)
{
    const struct decision_list *decisions = &entry->verdict.decisions;

    if (decisions->count && !entry->derived && !outcomes_resolve(&figuring->outcomes, entry, error))
        return false;
    ARRAY_EACH (decision, decisions) {
        if ((decision->type != DECISION_BIND && decision->type != DECISION_EVICT) ||
            figuring->outcomes.fates[decision - decisions->items].outcome != OUTCOME_APPLIED)
            continue;

        struct waiting_job *job =
            job_named(figuring, entry, decision->namespace, decision->podgroup);

        if (decision->type == DECISION_BIND) {
            end_wait(figuring, job, entry->record.time_ms, true);
        } else {
            job->evicted = true;
            queue_named(figuring, decision->queue)->evictions +=
                entry->record.time_ms >= figuring->since_ms;
        }
    }
    return true;
}

static bool see_record(void *context, const struct history_entry *entry, struct error *error)
{
    struct figuring *figuring = context;
    const struct record *record = &entry->record;
    struct decoded_object decoded;

    if (record->type == RECORD_START)
        figuring->default_queue =
            arena_copy_text(&figuring->arena, record->start.settings.default_queue);
    if (record->type == RECORD_OBJECT && record->object.change != OBJECT_TOUCHED &&
        (record->object.kind == KIND_POD || record->object.kind == KIND_POD_GROUP)) {
        if (!object_decode(entry->arena, &record->object, &decoded, error))
            return false;
        (record->object.kind == KIND_POD ? see_pod : see_group)(figuring, entry, &decoded);
    }
    return see_cycle(figuring, entry, error) && occupancy_see(figuring->occupancy, entry, error);
}

static void add_span(void *context, const struct occupied_span *span)
{
    struct figuring *figuring = context;
    const int64_t duration_ms =
        MINIMUM(span->end_ms, figuring->until_ms) - MAXIMUM(span->begin_ms, figuring->since_ms);

    if (duration_ms > 0 && (span->type == SPAN_CAPACITY || *span->queue))
        account_add_span(&figuring->arena,
                         span->type == SPAN_CAPACITY ? &figuring->capacity
                                                     : &queue_named(figuring, span->queue)->hours,
                         span, duration_ms);
}

static int shorter_first(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* By nearest rank, of the sorted waits. */
static double percentile_ms(const struct queue_figures *queue, uint64_t percent)
{
    const uint64_t rank = (queue->waits_ms.count * percent + 99) / 100;

    return (double)queue->waits_ms.items[rank - 1];
}

static void put_seconds(struct arena *arena, struct doc *row, const char *field, double duration_ms)
{
    doc_put(arena, row, field, doc_of_real(duration_ms / SECOND_MS));
}

static struct doc row_of(struct arena *arena, const struct figuring *figuring,
                         struct queue_figures *queue)
{
    static const char *const measures[MEASURE_COUNT] = {"cpu", "memory", "gpu"};
    const uint32_t count = queue->waits_ms.count;
    struct doc row = DOC_EMPTY_MAP;
    struct doc shares = DOC_EMPTY_MAP;
    double sum_ms = 0;

    ARRAY_SORT(&queue->waits_ms, shorter_first);
    ARRAY_EACH (wait_ms, &queue->waits_ms)
        sum_ms += (double)*wait_ms;
    put_text(arena, &row, "queue", queue->name);
    put_integer(arena, &row, "started", queue->started);
    put_integer(arena, &row, "not_started", count - queue->started);
    if (count) {
        put_seconds(arena, &row, "wait_mean_seconds", sum_ms / count);
        put_seconds(arena, &row, "wait_median_seconds", percentile_ms(queue, 50));
        put_seconds(arena, &row, "wait_p95_seconds", percentile_ms(queue, 95));
        put_seconds(arena, &row, "wait_max_seconds", percentile_ms(queue, 100));
    }
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (figuring->capacity.held[measure])
            doc_put(arena, &shares, measures[measure],
                    doc_of_real((double)queue->hours.held[measure] /
                                (double)figuring->capacity.held[measure]));
    doc_put(arena, &row, "utilisation", shares);
    put_integer(arena, &row, "evictions", queue->evictions);
    account_describe(arena, &queue->hours, &row);
    return row;
}

static int by_queue(const void *left, const void *right)
{
    return strcmp(doc_text(doc_get(left, "queue")), doc_text(doc_get(right, "queue")));
}

bool figures_by_queue(struct history *history, int64_t since_ms, int64_t until_ms,
                      struct arena *arena, struct doc *rows, struct error *error)
{
    struct figuring figuring = {.since_ms = since_ms,
                                .until_ms = until_ms,
                                .default_queue = settings_default().default_queue};
    uint64_t first;
    uint64_t end;

    figuring.occupancy = occupancy_create(history, add_span, &figuring);

    const bool ok =
        history_find_time(history, since_ms, &first, error) &&
        history_find_time(history, until_ms + 1, &end, error) &&
        history_unfold(history, first - 1, MAXIMUM(end, 2) - 1, see_record, &figuring, error);

    occupancy_finish(figuring.occupancy, until_ms);
    TABLE_EACH (struct waiting_job, job, &figuring.jobs)
        end_wait(&figuring, job, until_ms, false);
    *rows = DOC_EMPTY_LIST;
    TABLE_EACH (struct queue_figures, queue, &figuring.queues)
        if (queue->waits_ms.count || queue->evictions || queue->hours.held[MEASURE_CPU] ||
            queue->hours.extended.count)
            doc_push(arena, rows, row_of(arena, &figuring, queue));
    ARRAY_SORT(rows, by_queue);
    occupancy_destroy(figuring.occupancy);
    outcomes_deinit(&figuring.outcomes);
    table_deinit(&figuring.queues);
    table_deinit(&figuring.jobs);
    arena_deinit(&figuring.arena);
    return ok;
}
