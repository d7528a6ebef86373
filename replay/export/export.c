#include "replay/export/export.h"

#include <inttypes.h>

#include "core/base/text.h"

struct export_source {
    struct journal_reader *reader;
    struct record_cursor history;
    struct outcomes outcomes;
    const struct history_entry *head; /* Read, and not yet exported. */
    struct export_position position;
    bool pruned; /* The row that says so is due. */
    bool idle;   /* Has nothing more in this drain. */
    bool finished;
};

struct exporter {
    struct export_filter filter;
    export_sink *sink;
    void *context;
    struct ARRAY_OF(struct export_source *) sources;
    struct arena arena; /* For one row. */
};

static bool is_event(enum record_type type)
{
    return type != RECORD_UNKNOWN && type != RECORD_CHECKPOINT;
}

struct text_list export_type_names(struct arena *arena, bool events)
{
    struct text_list names = {0};

    for (enum decision_type type = 0; type < DECISION_TYPE_COUNT; type++)
        if (decision_is_exported(&(struct decision){.type = type}))
            ARENA_PUSH(arena, &names, DECISION_TYPE_NAMES[type]);
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        if (type == RECORD_GAP || (events && is_event(type)))
            ARENA_PUSH(arena, &names, RECORD_TYPE_NAMES[type]);
    return names;
}

struct exporter *exporter_create(const struct export_filter *filter, export_sink *sink,
                                 void *context)
{
    struct exporter *exporter = NEW(struct exporter);

    *exporter = (struct exporter){.filter = *filter, .sink = sink, .context = context};
    return exporter;
}

void exporter_destroy(struct exporter *exporter)
{
    ARRAY_EACH (source, &exporter->sources) {
        outcomes_deinit(&(*source)->outcomes);
        record_cursor_close(&(*source)->history);
        journal_reader_close((*source)->reader);
        free(*source);
    }
    ARRAY_DEINIT(&exporter->sources);
    arena_deinit(&exporter->arena);
    free(exporter);
}

/* Going on from a place in another journal would silently skip this one's beginning. */
static bool check_position(struct journal_reader *reader, struct export_position after,
                           struct error *error)
{
    const struct journal_info *info = journal_reader_info(reader);
    int64_t time_ms;

    if (!after.time_ms || after.sequence <= info->base.sequence)
        return true;
    if (!records_time_of(reader, after.sequence, &time_ms, error))
        return false;
    return time_ms == after.time_ms ||
           error_set(error, ERROR_INPUT,
                     "%s: the cursor's record %" PRIu64 " is not in this journal, which must have "
                     "been replaced; remove the cursor to export it from its beginning",
                     journal_reader_directory(reader), after.sequence);
}

/* Reads on from the position, or from the oldest record that remains. */
static bool seek(const struct exporter *exporter, struct export_source *source, struct error *error)
{
    const struct export_filter *filter = &exporter->filter;
    const struct journal_mark *base = &journal_reader_info(source->reader)->base;
    struct journal_range range = {.classes = filter->events ? ~JOURNAL_CLASS(RECORD_CHECKPOINT)
                                                            : JOURNAL_CLASS(RECORD_CYCLE) |
                                                                  JOURNAL_CLASS(RECORD_GAP)};

    if (!records_find_time(source->reader, filter->since_ms, &range.first, error))
        return false;
    range.first = MAXIMUM(range.first, source->position.sequence + 1);
    source->pruned =
        source->position.sequence < base->sequence && filter->since_ms <= base->time_ms;
    source->head = NULL;
    outcomes_deinit(&source->outcomes);
    source->outcomes = (struct outcomes){0};
    record_cursor_close(&source->history);
    record_cursor_open(&source->history, source->reader, &range);
    return true;
}

bool exporter_add(struct exporter *exporter, const char *directory, struct export_position after,
                  struct error *error)
{
    struct journal_reader *reader;

    if (!journal_reader_open(directory, &reader, error))
        return false;

    struct export_source *source = NEW(struct export_source);

    *source = (struct export_source){.reader = reader, .position = after};
    ARRAY_PUSH(&exporter->sources, source);
    return check_position(reader, after, error) && seek(exporter, source, error);
}

static bool passes(const struct text_list *wanted, const char *text)
{
    return !wanted->count || text_list_has(wanted, text);
}

static bool selects(const struct export_filter *filter, const char *type, const char *namespace,
                    const char *queue)
{
    return passes(&filter->types, type) && passes(&filter->namespaces, namespace) &&
           passes(&filter->queues, queue);
}

static bool selects_decision(const struct export_filter *filter, const struct decision *decision)
{
    return decision_is_exported(decision) && selects(filter, DECISION_TYPE_NAMES[decision->type],
                                                     decision->namespace, decision->queue);
}

/* Joins the head's outcomes, and sets `idle` if it has to wait for one. */
static bool settle(const struct export_filter *filter, struct export_source *source,
                   struct error *error)
{
    const struct decision_list *decisions = &source->head->verdict.decisions;
    uint32_t index = 0;

    while (index < decisions->count && !selects_decision(filter, &decisions->items[index]))
        index++;
    if (index == decisions->count)
        return true;
    if (!outcomes_resolve(&source->outcomes, source->head, error))
        return false;
    for (; filter->settled_only && index < decisions->count; index++)
        source->idle |= source->outcomes.fates[index].awaited &&
                        selects_decision(filter, &decisions->items[index]);
    return true;
}

/* Records without rows count as dealt with too, or their pruning would later look like a loss. */
static bool reach_end(struct export_source *source, struct error *error)
{
    const uint64_t last = journal_reader_info(source->reader)->last.sequence;
    int64_t time_ms;

    if (last <= source->position.sequence)
        return true;
    if (!records_time_of(source->reader, last, &time_ms, error))
        return false;
    source->position = (struct export_position){last, time_ms};
    return true;
}

/* Afterwards the source is idle, or its head can be exported. */
static bool advance(const struct export_filter *filter, struct export_source *source,
                    struct error *error)
{
    while (!source->finished &&
           (!source->head || source->head->record.time_ms < filter->since_ms)) {
        if (!record_cursor_next(&source->history, &source->head, error))
            return false;

        const int64_t reached_ms = source->head ? source->head->record.time_ms
                                                : journal_reader_info(source->reader)->last.time_ms;

        source->finished = filter->until_ms && reached_ms >= filter->until_ms;
        if (!source->head)
            break;
    }
    source->idle = source->finished || !source->head;
    if (source->finished)
        return true;
    return source->head ? settle(filter, source, error) : reach_end(source, error);
}

static bool emit(struct exporter *exporter, const struct export_source *source, struct doc *row,
                 struct error *error)
{
    if (exporter->sources.count > 1)
        row_add_text(&exporter->arena, row, "journal", journal_reader_directory(source->reader));

    const bool ok = exporter->sink(exporter->context, row, error);

    arena_reset(&exporter->arena);
    return ok;
}

/* An archive or an older backup may hold what a journal has lost. */
static bool is_covered(const struct exporter *exporter, const struct export_source *source)
{
    const struct journal_mark *base = &journal_reader_info(source->reader)->base;

    ARRAY_EACH (other, &exporter->sources)
        if (journal_hash_equal(&journal_reader_info((*other)->reader)->last.head, &base->head))
            return true;
    return false;
}

static bool emit_pruned(struct exporter *exporter, struct export_source *source,
                        struct error *error)
{
    const struct journal_mark *base = &journal_reader_info(source->reader)->base;
    struct doc row = row_of_pruned(&exporter->arena, base);

    source->pruned = false;
    source->position = (struct export_position){base->sequence, base->time_ms};
    return is_covered(exporter, source) || emit(exporter, source, &row, error);
}

static bool emit_event(struct exporter *exporter, const struct export_source *source,
                       struct error *error)
{
    const struct record *record = &source->head->record;
    const uint32_t count = record->type == RECORD_OUTCOME ? record->outcome.closures.count : 1;

    for (uint32_t index = 0; index < count; index++) {
        struct doc row;

        arena_reset(&exporter->arena);
        if (!row_of_event(&exporter->arena, source->head, index, &row, error))
            return false;
        if ((record->type == RECORD_GAP ||
             selects(&exporter->filter, RECORD_TYPE_NAMES[record->type],
                     doc_text(doc_get(&row, "namespace")), doc_text(doc_get(&row, "queue")))) &&
            !emit(exporter, source, &row, error))
            return false;
    }
    return true;
}

static bool emit_head(struct exporter *exporter, const struct export_source *source,
                      struct error *error)
{
    const struct history_entry *head = source->head;
    const enum record_type type = head->record.type;

    if ((type == RECORD_GAP || (exporter->filter.events && is_event(type))) &&
        !emit_event(exporter, source, error))
        return false;
    for (uint32_t index = 0; index < head->verdict.decisions.count; index++) {
        if (!selects_decision(&exporter->filter, &head->verdict.decisions.items[index]))
            continue;

        struct doc row =
            row_of_decision(&exporter->arena, head, index, &source->outcomes.fates[index]);

        if (!emit(exporter, source, &row, error))
            return false;
    }
    return true;
}

static bool same_head(const struct export_source *left, const struct export_source *right)
{
    return left->head && right->head && left->head->sequence == right->head->sequence &&
           bytes_equal(left->head->payload, right->head->payload);
}

/* Of copies of one record, the journal that goes further knows more outcomes. */
static bool goes_before(const struct export_source *left, const struct export_source *right)
{
    if (same_head(left, right))
        return journal_reader_info(left->reader)->last.sequence >
               journal_reader_info(right->reader)->last.sequence;
    if (left->head->record.time_ms != right->head->record.time_ms)
        return left->head->record.time_ms < right->head->record.time_ms;
    return left->head->sequence < right->head->sequence;
}

/* Retention may overtake a slow reader, which then goes on after a gap. */
static bool prepare(struct exporter *exporter, struct export_source *source, struct error *error)
{
    for (;;) {
        const uint64_t base = journal_reader_info(source->reader)->base.sequence;

        if (source->pruned && !emit_pruned(exporter, source, error))
            return false;
        if (advance(&exporter->filter, source, error))
            return true;
        if (error->kind != ERROR_PRUNED || !journal_refresh(source->reader, error) ||
            !seek(exporter, source, error))
            return false;
        if (!source->pruned && base == journal_reader_info(source->reader)->base.sequence)
            return advance(&exporter->filter, source, error);
    }
}

static bool pass_head(struct exporter *exporter, struct export_source *source, struct error *error)
{
    source->position =
        (struct export_position){source->head->sequence, source->head->record.time_ms};
    source->head = NULL;
    return prepare(exporter, source, error);
}

bool exporter_drain(struct exporter *exporter, struct error *error)
{
    ARRAY_EACH (source, &exporter->sources)
        if (!journal_refresh((*source)->reader, error) || !prepare(exporter, *source, error))
            return false;
    for (;;) {
        struct export_source *next = NULL;

        ARRAY_EACH (source, &exporter->sources)
            if (!(*source)->idle && (!next || goes_before(*source, next)))
                next = *source;
        if (!next)
            return true;
        if (!emit_head(exporter, next, error))
            return false;
        ARRAY_EACH (other, &exporter->sources)
            if (*other != next && same_head(*other, next) && !pass_head(exporter, *other, error))
                return false;
        if (!pass_head(exporter, next, error))
            return false;
    }
}

bool exporter_finished(const struct exporter *exporter)
{
    ARRAY_EACH (source, &exporter->sources)
        if (!(*source)->finished)
            return false;
    return true;
}

struct export_position exporter_position(const struct exporter *exporter, uint32_t journal)
{
    return exporter->sources.items[journal]->position;
}
