#include "replay/report/report.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "replay/report/groups.h"
#include "replay/report/series.h"
#include "replay/usage/occupancy.h"

/* The largest queues have a series each, and the others one together. */
#define CHARTED_QUEUES 8

struct queue_series {
    const char *queue; /* Empty for the pods outside any. */
    struct bucket_series means[MEASURE_COUNT];
    double hours[MEASURE_COUNT];
    double lost_hours[MEASURE_COUNT];
    double weight; /* Its parts of the capacity's hours, summed. */
};

/* What one pass over the records adds up. */
struct report_sums {
    struct occupancy *occupancy;
    struct arena arena;
    struct queue_series capacity;
    struct ARRAY_OF(struct queue_series *) queues;
    struct table queue_index;
    struct ARRAY_OF(int64_t) cycle_us;
    int64_t slowest_us[REPORT_BUCKETS];
    int64_t slowest_cycle[REPORT_BUCKETS];
    int64_t decisions[DECISION_TYPE_COUNT];
};

struct report_builder {
    struct history *history;
    const char *namespace;
    struct time_range range;
    struct arena *arena;
    struct doc *report;
    struct report_sums sums;
};

static bool is_wanted(const struct report_builder *builder, const char *namespace)
{
    return !builder->namespace || text_equal(namespace, builder->namespace);
}

static struct queue_series *usage_of(struct report_sums *sums, const char *queue)
{
    struct queue_series *usage = table_find_named(&sums->queue_index, queue);

    if (!usage) {
        usage = ARENA_NEW(&sums->arena, struct queue_series);
        usage->queue = arena_copy_text(&sums->arena, queue);
        table_insert_named(&sums->queue_index, usage);
        ARENA_PUSH(&sums->arena, &sums->queues, usage);
    }
    return usage;
}

static void add_span(void *context, const struct occupied_span *span)
{
    struct report_builder *builder = context;
    const int64_t begin_ms = MAXIMUM(span->begin_ms, builder->range.since_ms);
    const int64_t end_ms = MINIMUM(span->end_ms, builder->range.until_ms);

    if (begin_ms >= end_ms || (span->type != SPAN_CAPACITY && !is_wanted(builder, span->namespace)))
        return;

    struct queue_series *usage = span->type == SPAN_CAPACITY
                                     ? &builder->sums.capacity
                                     : usage_of(&builder->sums, span->queue);

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const double amount = (double)span->amounts[measure] / (double)MEASURE_UNITS[measure];

        (span->type == SPAN_LOST ? usage->lost_hours : usage->hours)[measure] +=
            amount * (double)(end_ms - begin_ms) / HOUR_MS;
        if (span->type != SPAN_LOST)
            series_add_span(&usage->means[measure], &builder->range, begin_ms, end_ms, amount);
    }
}

static void add_cycle(struct report_builder *builder, const struct history_entry *entry)
{
    const int64_t duration_us = entry->record.cycle.duration_us;
    const int bucket = series_bucket(&builder->range, entry->record.time_ms);
    struct report_sums *sums = &builder->sums;

    ARRAY_PUSH(&sums->cycle_us, duration_us);
    if (duration_us >= sums->slowest_us[bucket]) {
        sums->slowest_us[bucket] = duration_us;
        sums->slowest_cycle[bucket] = entry->verdict.cycle;
    }
    ARRAY_EACH (decision, &entry->verdict.decisions)
        sums->decisions[decision->type] += is_wanted(builder, decision->namespace);
}

static bool see(void *context, const struct history_entry *entry, struct error *error)
{
    struct report_builder *builder = context;
    const struct record *record = &entry->record;

    if (record->type == RECORD_CYCLE && !entry->derived &&
        record->time_ms >= builder->range.since_ms)
        add_cycle(builder, entry);
    return occupancy_see(builder->sums.occupancy, entry, error);
}

static void sums_deinit(struct report_sums *sums)
{
    if (sums->occupancy)
        occupancy_destroy(sums->occupancy);
    table_deinit(&sums->queue_index);
    ARRAY_DEINIT(&sums->cycle_us);
    arena_deinit(&sums->arena);
}

static void begin_pass(void *context, struct activity *activity)
{
    struct report_builder *builder = context;

    sums_deinit(&builder->sums);
    builder->sums = (struct report_sums){
        .occupancy = occupancy_create(builder->history, add_span, builder), .capacity.queue = ""};
    occupancy_share_outcomes(builder->sums.occupancy, &activity->outcomes);
}

/* The document. */

static struct doc usage_doc(struct arena *arena, const struct queue_series *usage, bool charted)
{
    struct doc doc = DOC_EMPTY_MAP, means = DOC_EMPTY_LIST;
    struct doc hours = DOC_EMPTY_LIST, lost = DOC_EMPTY_LIST;

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (charted)
            doc_push(arena, &means, series_doc(arena, &usage->means[measure]));
        doc_push(arena, &hours, doc_of_real(usage->hours[measure]));
        doc_push(arena, &lost, doc_of_real(usage->lost_hours[measure]));
    }
    doc_add(arena, &doc, "name", doc_of_text(arena_copy_text(arena, usage->queue)));
    if (charted)
        doc_add(arena, &doc, "series", means);
    doc_add(arena, &doc, "hours", hours);
    doc_add(arena, &doc, "lost", lost);
    return doc;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct queue_series *first = *(struct queue_series *const *)left;
    const struct queue_series *second = *(struct queue_series *const *)right;
    const int order = COMPARE(second->weight, first->weight);

    return order ? order : strcmp(first->queue, second->queue);
}

static void add_queues(struct report_builder *builder)
{
    struct report_sums *sums = &builder->sums;
    struct queue_series rest = {.queue = ""};
    struct arena *arena = builder->arena;
    struct doc list = DOC_EMPTY_LIST;

    ARRAY_EACH (usage, &sums->queues)
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            if (sums->capacity.hours[measure] > 0)
                (*usage)->weight += (*usage)->hours[measure] / sums->capacity.hours[measure];
    ARRAY_SORT(&sums->queues, heaviest_first);
    ARRAY_EACH (usage, &sums->queues) {
        const bool charted = list.count < CHARTED_QUEUES;

        doc_push(arena, &list, usage_doc(arena, *usage, charted));
        for (enum measure measure = 0; !charted && measure < MEASURE_COUNT; measure++)
            for (int bucket = 0; bucket < REPORT_BUCKETS; bucket++)
                rest.means[measure].values[bucket] += (*usage)->means[measure].values[bucket];
    }
    doc_add(arena, builder->report, "capacity", usage_doc(arena, &sums->capacity, true));
    doc_add(arena, builder->report, "queues", list);
    if (list.count > CHARTED_QUEUES)
        doc_add(arena, builder->report, "rest", usage_doc(arena, &rest, true));
}

static int integer_order(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* By nearest rank, of the sorted durations. */
static struct doc percentile(const struct report_sums *sums, uint64_t percent)
{
    const uint64_t rank = (sums->cycle_us.count * percent + 99) / 100;

    return doc_of_integer(rank ? sums->cycle_us.items[rank - 1] : 0);
}

static struct doc cycles_doc(struct arena *arena, struct report_sums *sums)
{
    struct doc doc = DOC_EMPTY_MAP, slowest = DOC_EMPTY_LIST, numbers = DOC_EMPTY_LIST;

    ARRAY_SORT(&sums->cycle_us, integer_order);
    for (int bucket = 0; bucket < REPORT_BUCKETS; bucket++) {
        doc_push(arena, &slowest, doc_of_integer(sums->slowest_us[bucket]));
        doc_push(arena, &numbers, doc_of_integer(sums->slowest_cycle[bucket]));
    }
    doc_add(arena, &doc, "count", doc_of_integer(sums->cycle_us.count));
    doc_add(arena, &doc, "medianUs", percentile(sums, 50));
    doc_add(arena, &doc, "p99Us", percentile(sums, 99));
    doc_add(arena, &doc, "maximumUs", percentile(sums, 100));
    doc_add(arena, &doc, "slowestUs", slowest);
    doc_add(arena, &doc, "slowestCycle", numbers);
    return doc;
}

static void end_pass(void *context, struct activity *activity)
{
    struct report_builder *builder = context;
    struct report_sums *sums = &builder->sums;
    struct arena *arena = builder->arena;
    struct doc *report = builder->report;

    occupancy_finish(sums->occupancy, builder->range.until_ms);
    add_queues(builder);
    doc_add(arena, report, "binds", doc_of_integer(sums->decisions[DECISION_BIND]));
    if (history_info(builder->history)->shadow)
        doc_add(arena, report, "proposedEvictions",
                doc_of_integer(sums->decisions[DECISION_EVICT]));
    if (!builder->namespace)
        doc_add(arena, report, "cycles", cycles_doc(arena, sums));
    report_add_groups(arena, activity, builder->namespace, report);
}

bool report_build(struct history *history, const struct incident_request *request,
                  struct arena *arena, struct doc *report, struct error *error)
{
    struct report_builder builder = {history, request->namespace, .arena = arena, .report = report};
    struct time_range *range = &builder.range;
    struct doc incidents;

    *report = DOC_EMPTY_MAP;
    if (request->namespace)
        doc_add(arena, report, "namespace", doc_of_text(request->namespace));
    if (!incidents_choose_range(history, request, arena, range, report, error))
        return false;
    /* A single instant is drawn as a second. */
    range->until_ms += range->since_ms == range->until_ms ? SECOND_MS : 0;
    doc_add(arena, report, "begin", doc_of_integer(range->since_ms));
    doc_add(arena, report, "end", doc_of_integer(range->until_ms));
    doc_add(arena, report, "shadow", doc_of_boolean(history_info(history)->shadow));

    const bool ok = incidents_list(
        history, request, *range, &(struct incident_companion){&builder, begin_pass, see, end_pass},
        arena, &incidents, error);

    if (ok)
        doc_add(arena, report, "incidents", incidents);
    sums_deinit(&builder.sums);
    return ok;
}
