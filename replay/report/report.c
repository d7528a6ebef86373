#include "replay/report/report.h"

#include <string.h>

#include "core/base/timestamp.h"
#include "replay/report/phases.h"
#include "replay/usage/accounts.h"

/* Sums of amount times milliseconds. */
struct report_series {
    const char *queue; /* Empty for the pods outside any. */
    double sums[MEASURE_COUNT][REPORT_BUCKETS];
    struct usage_account account;
};

struct report_builder {
    struct history *history;
    const struct report_request *request;
    struct arena *arena;
    int64_t since_ms;
    int64_t until_ms;
    struct occupancy *occupancy;
    struct phases phases;
    struct report_series capacity;
    struct ARRAY_OF(struct report_series *) queues;
    struct table queue_index;
    struct ARRAY_OF(int64_t) cycle_us;
    int64_t slowest_us[REPORT_BUCKETS];
    int64_t slowest_cycle[REPORT_BUCKETS];
    int64_t decisions[DECISION_TYPE_COUNT];
    int64_t gaps;
};

static double bucket_ms(const struct report_builder *builder)
{
    return (double)(builder->until_ms - builder->since_ms) / REPORT_BUCKETS;
}

static int bucket_of(const struct report_builder *builder, int64_t time_ms)
{
    const int bucket = (int)((double)(time_ms - builder->since_ms) / bucket_ms(builder));

    return MINIMUM(bucket, REPORT_BUCKETS - 1);
}

static struct report_series *series_of(struct report_builder *builder, const char *queue)
{
    struct report_series *series = table_find_named(&builder->queue_index, queue);

    if (!series) {
        series = ARENA_NEW(builder->arena, struct report_series);
        series->queue = arena_copy_text(builder->arena, queue);
        table_insert_named(&builder->queue_index, series);
        ARENA_PUSH(builder->arena, &builder->queues, series);
    }
    return series;
}

static void add_span(void *context, const struct occupied_span *span)
{
    struct report_builder *builder = context;
    const int64_t begin_ms = MAXIMUM(span->begin_ms, builder->since_ms);
    const int64_t end_ms = MINIMUM(span->end_ms, builder->until_ms);

    if (begin_ms >= end_ms)
        return;

    struct report_series *series =
        span->type == SPAN_CAPACITY ? &builder->capacity : series_of(builder, span->queue);
    const double begin = (double)(begin_ms - builder->since_ms);
    const double end = (double)(end_ms - builder->since_ms);
    const double width = bucket_ms(builder);
    const int last = span->type == SPAN_LOST ? -1 : bucket_of(builder, end_ms);

    account_charge(&series->account, span, end_ms - begin_ms);
    for (int bucket = bucket_of(builder, begin_ms); bucket <= last; bucket++)
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            series->sums[measure][bucket] +=
                (double)span->amounts[measure] *
                (MINIMUM(end, (bucket + 1) * width) - MAXIMUM(begin, bucket * width));
}

static void add_cycle(struct report_builder *builder, const struct history_entry *entry)
{
    const int64_t duration_us = entry->record.cycle.duration_us;
    const int bucket = bucket_of(builder, entry->record.time_ms);

    ARRAY_PUSH(&builder->cycle_us, duration_us);
    if (duration_us >= builder->slowest_us[bucket]) {
        builder->slowest_us[bucket] = duration_us;
        builder->slowest_cycle[bucket] = entry->verdict.cycle;
    }
    ARRAY_EACH (decision, &entry->verdict.decisions)
        builder->decisions[decision->type]++;
}

static bool see(void *context, const struct history_entry *entry, struct error *error)
{
    struct report_builder *builder = context;
    const struct record *record = &entry->record;
    const bool within = record->time_ms >= builder->since_ms &&
                        record->time_ms <= builder->until_ms &&
                        record->time_ms != builder->request->until_ms;

    history_progress_report(&builder->request->progress, builder->history, entry->position);
    if (within && record->type == RECORD_CYCLE && !entry->derived)
        add_cycle(builder, entry);
    builder->gaps += within && record->type == RECORD_GAP;
    return occupancy_see(builder->occupancy, entry, error) &&
           phases_see(&builder->phases, entry, error);
}

/* Three decimals are more than a chart can show, and keep the page small. */
static struct doc rounded(double value)
{
    return doc_of_real(value < 1e12 ? (double)(int64_t)(value * 1000 + 0.5) / 1000 : value);
}

static struct doc series_doc(const struct report_builder *builder,
                             const struct report_series *series)
{
    struct arena *arena = builder->arena;
    struct doc doc = DOC_EMPTY_MAP, means = DOC_EMPTY_LIST;
    struct doc held = DOC_EMPTY_LIST, lost = DOC_EMPTY_LIST;

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        struct doc *values = doc_push(arena, &means, DOC_EMPTY_LIST);

        for (int bucket = 0; bucket < REPORT_BUCKETS; bucket++)
            doc_push(arena, values,
                     rounded(series->sums[measure][bucket] / bucket_ms(builder) /
                             (double)MEASURE_UNITS[measure]));
        doc_push(arena, &held, doc_of_real(measure_hours(measure, series->account.held[measure])));
        doc_push(arena, &lost, doc_of_real(measure_hours(measure, series->account.lost[measure])));
    }
    doc_add(arena, &doc, "name", doc_of_text(series->queue));
    doc_add(arena, &doc, "series", means);
    doc_add(arena, &doc, "hours", held);
    doc_add(arena, &doc, "lost", lost);
    return doc;
}

static int series_order(const void *left, const void *right)
{
    return strcmp((*(struct report_series *const *)left)->queue,
                  (*(struct report_series *const *)right)->queue);
}

static struct doc queues_doc(struct report_builder *builder)
{
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_SORT(&builder->queues, series_order);
    ARRAY_EACH (series, &builder->queues)
        doc_push(builder->arena, &list, series_doc(builder, *series));
    return list;
}

static int longest_wait_first(const void *left, const void *right)
{
    const struct group_course *first = *(struct group_course *const *)left;
    const struct group_course *second = *(struct group_course *const *)right;
    int order = COMPARE(second->waited_ms, first->waited_ms);

    order = order ? order : strcmp(first->key, second->key);
    return order ? order : strcmp(first->uid, second->uid);
}

static struct doc copied_text(struct arena *arena, const char *text)
{
    return doc_of_text(arena_copy_text(arena, text ? text : ""));
}

/* [name, queue, waited, why, [stage, begin, end, ...], [eviction, ...]] */
static struct doc course_doc(const struct report_builder *builder,
                             const struct group_course *course)
{
    struct arena *arena = builder->arena;
    struct doc doc = DOC_EMPTY_LIST, stretches = DOC_EMPTY_LIST, evictions = DOC_EMPTY_LIST;

    ARRAY_EACH (stretch, &course->stretches) {
        doc_push(arena, &stretches, doc_of_integer(stretch->stage));
        doc_push(arena, &stretches, doc_of_integer(stretch->begin_ms - builder->since_ms));
        doc_push(arena, &stretches, doc_of_integer(stretch->end_ms - builder->since_ms));
    }
    ARRAY_EACH (time_ms, &course->evictions_ms)
        doc_push(arena, &evictions, doc_of_integer(*time_ms - builder->since_ms));
    doc_push(arena, &doc, copied_text(arena, course->key));
    doc_push(arena, &doc, copied_text(arena, course->queue));
    doc_push(arena, &doc, doc_of_integer(course->waited_ms));
    doc_push(arena, &doc, copied_text(arena, course->why));
    doc_push(arena, &doc, stretches);
    doc_push(arena, &doc, evictions);
    return doc;
}

static struct doc groups_doc(struct report_builder *builder)
{
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_SORT(&builder->phases.courses, longest_wait_first);
    ARRAY_EACH (course, &builder->phases.courses)
        if (list.count < REPORT_GROUP_LIMIT)
            doc_push(builder->arena, &list, course_doc(builder, *course));
    return list;
}

static struct doc reasons_doc(const struct report_builder *builder)
{
    struct arena *arena = builder->arena;
    struct doc list = DOC_EMPTY_LIST;

    for (enum reason_code code = 0; code < REASON_CODE_COUNT; code++) {
        const struct reason_total *total = &builder->phases.reasons[code];

        if (!total->groups)
            continue;

        struct doc *item = doc_push(arena, &list, DOC_EMPTY_MAP);

        doc_add(arena, item, "name", doc_of_text(REASON_NAMES[code]));
        doc_add(arena, item, "waited", doc_of_integer(total->waited_ms));
        doc_add(arena, item, "groups", doc_of_integer(total->groups));
        doc_add(arena, item, "example", copied_text(arena, total->example));
    }
    return list;
}

static int integer_order(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* By nearest rank, of the sorted durations. */
static struct doc percentile(const struct report_builder *builder, uint64_t percent)
{
    const uint64_t rank = (builder->cycle_us.count * percent + 99) / 100;

    return doc_of_integer(rank ? builder->cycle_us.items[rank - 1] : 0);
}

static struct doc cycles_doc(struct report_builder *builder)
{
    struct arena *arena = builder->arena;
    struct doc doc = DOC_EMPTY_MAP, slowest = DOC_EMPTY_LIST, numbers = DOC_EMPTY_LIST;

    ARRAY_SORT(&builder->cycle_us, integer_order);
    for (int bucket = 0; bucket < REPORT_BUCKETS; bucket++) {
        doc_push(arena, &slowest, doc_of_integer(builder->slowest_us[bucket]));
        doc_push(arena, &numbers, doc_of_integer(builder->slowest_cycle[bucket]));
    }
    doc_add(arena, &doc, "count", doc_of_integer(builder->cycle_us.count));
    doc_add(arena, &doc, "medianUs", percentile(builder, 50));
    doc_add(arena, &doc, "p99Us", percentile(builder, 99));
    doc_add(arena, &doc, "maximumUs", percentile(builder, 100));
    doc_add(arena, &doc, "slowestUs", slowest);
    doc_add(arena, &doc, "slowestCycle", numbers);
    return doc;
}

static struct doc report_doc(struct report_builder *builder)
{
    const struct history_info *info = history_info(builder->history);
    struct arena *arena = builder->arena;
    struct doc doc = DOC_EMPTY_MAP, stages = DOC_EMPTY_LIST;

    for (enum group_stage stage = 0; stage < STAGE_ENDED; stage++)
        doc_push(arena, &stages, doc_of_text(STAGE_NAMES[stage]));
    doc_add(arena, &doc, "since", doc_of_integer(builder->since_ms));
    doc_add(arena, &doc, "until", doc_of_integer(builder->until_ms));
    doc_add(arena, &doc, "pruned",
            doc_of_boolean(info->pruned_ms && builder->request->since_ms < builder->since_ms));
    doc_add(arena, &doc, "shadow", doc_of_boolean(info->shadow));
    doc_add(arena, &doc, "gaps", doc_of_integer(builder->gaps));
    doc_add(arena, &doc, "binds", doc_of_integer(builder->decisions[DECISION_BIND]));
    doc_add(arena, &doc, "evictions", doc_of_integer(builder->decisions[DECISION_EVICT]));
    doc_add(arena, &doc, "groupCount", doc_of_integer(builder->phases.courses.count));
    doc_add(arena, &doc, "stages", stages);
    doc_add(arena, &doc, "capacity", series_doc(builder, &builder->capacity));
    doc_add(arena, &doc, "queues", queues_doc(builder));
    doc_add(arena, &doc, "groups", groups_doc(builder));
    doc_add(arena, &doc, "reasons", reasons_doc(builder));
    doc_add(arena, &doc, "cycles", cycles_doc(builder));
    return doc;
}

static bool choose_range(struct report_builder *builder, struct error *error)
{
    const struct report_request *request = builder->request;
    const int64_t last_ms = history_info(builder->history)->end_ms;
    const int64_t begin_ms = history_info(builder->history)->begin_ms;

    builder->since_ms = MAXIMUM(request->since_ms, begin_ms);
    builder->until_ms = request->until_ms ? MINIMUM(request->until_ms, last_ms) : last_ms;
    if (builder->since_ms > builder->until_ms)
        return error_set(error, ERROR_NOT_FOUND, "%s: its records are from %s to %s",
                         history_info(builder->history)->name, time_format(begin_ms).text,
                         time_format(last_ms).text);
    /* A single instant is drawn as a second. */
    if (builder->since_ms == builder->until_ms)
        builder->until_ms += SECOND_MS;
    builder->phases = (struct phases){.since_ms = builder->since_ms, .until_ms = builder->until_ms};
    return true;
}

/* It reads from the oldest record, since a reason for waiting is recorded only when it changes. */
bool report_build(struct history *history, const struct report_request *request,
                  struct arena *arena, struct doc *report, struct error *error)
{
    struct report_builder builder = {
        .history = history, .request = request, .arena = arena, .capacity = {.queue = ""}};

    if (!choose_range(&builder, error))
        return false;
    builder.occupancy = occupancy_create(history, add_span, &builder);

    const bool ok = history_unfold(history, 0, 0, see, &builder, error);

    if (ok) {
        occupancy_finish(builder.occupancy, builder.until_ms);
        phases_finish(&builder.phases);
        *report = report_doc(&builder);
    }
    occupancy_destroy(builder.occupancy);
    phases_deinit(&builder.phases);
    table_deinit(&builder.queue_index);
    ARRAY_DEINIT(&builder.cycle_us);
    return ok;
}
