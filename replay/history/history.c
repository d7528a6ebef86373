#include "replay/history/history.h"

#include <inttypes.h>

#include "core/record/pack.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool object_decode(struct arena *arena, const struct object_record *object,
                   struct decoded_object *decoded, struct error *error)
{
    *decoded = (struct decoded_object){.namespace = or_empty(object->namespace),
                                       .name = or_empty(object->name),
                                       .uid = or_empty(object->uid)};
    if (object->change != OBJECT_ADDED && object->change != OBJECT_MODIFIED)
        return true;

    const struct doc *doc = object_record_doc(arena, object, error);
    if (!doc)
        return false;
    decoded->doc = *doc;

    const struct doc *metadata = doc_get(&decoded->doc, "metadata");

    decoded->namespace = doc_text(doc_get(metadata, "namespace"));
    decoded->name = doc_text(doc_get(metadata, "name"));
    decoded->uid = doc_text(doc_get(metadata, "uid"));
    return true;
}

static bool decode_verdict(struct history_entry *entry, struct error *error)
{
    entry->record.cycle.decoded = &entry->verdict;
    return verdict_unpack(entry->arena, entry->record.cycle.verdict, &entry->verdict, error);
}

static bool decode(struct journal_reader *reader, struct history_entry *entry, struct error *error)
{
    if (record_unpack(entry->arena, entry->payload, &entry->record, error) &&
        (entry->record.type != RECORD_CYCLE || decode_verdict(entry, error)))
        return true;
    error->kind = ERROR_CORRUPT;
    return error_wrap(error, "%s: record %" PRIu64, journal_reader_directory(reader),
                      entry->sequence);
}

void history_open(struct history *history, struct journal_reader *reader,
                  const struct journal_range *range)
{
    *history = (struct history){.reader = reader, .cursor = journal_cursor_create(reader, range)};
}

void history_close(struct history *history)
{
    journal_cursor_destroy(history->cursor);
    arena_deinit(&history->arena);
    *history = (struct history){0};
}

bool history_next(struct history *history, const struct history_entry **entry, struct error *error)
{
    const struct journal_entry *raw;

    *entry = NULL;
    if (!journal_next(history->cursor, &raw, error))
        return false;
    if (!raw)
        return true;
    arena_reset(&history->arena);
    history->entry = (struct history_entry){
        .sequence = raw->sequence, .payload = raw->payload, .arena = &history->arena};
    if (!decode(history->reader, &history->entry, error))
        return false;
    *entry = &history->entry;
    return true;
}

bool history_each(struct journal_reader *reader, const struct journal_range *range,
                  history_visit *visit, void *context, struct error *error)
{
    const struct history_entry *entry;
    struct history history;
    bool ok;

    history_open(&history, reader, range);
    do
        ok = history_next(&history, &entry, error) && (!entry || visit(context, entry, error));
    while (ok && entry);
    history_close(&history);
    return ok;
}

struct unfolding {
    struct journal_reader *reader;
    uint64_t next_part; /* Where the first checkpoint goes on, if it does. */
    history_visit *visit;
    void *context;
};

static bool unfold(void *context, const struct history_entry *entry, struct error *error)
{
    struct unfolding *unfolding = context;

    if (entry->record.type != RECORD_CHECKPOINT || entry->sequence != unfolding->next_part)
        return unfolding->visit(unfolding->context, entry, error);
    unfolding->next_part += !entry->record.checkpoint.last;
    DOC_EACH_ITEM (item, &entry->record.checkpoint.records) {
        struct history_entry inner = {.sequence = entry->sequence,
                                      .payload = doc_bytes(item),
                                      .arena = entry->arena,
                                      .inherited = true};

        if (!decode(unfolding->reader, &inner, error))
            return false;
        inner.record.time_ms = entry->record.time_ms;
        if (!unfolding->visit(unfolding->context, &inner, error))
            return false;
    }
    return true;
}

bool history_unfold(struct journal_reader *reader, uint64_t first, uint64_t last,
                    history_visit *visit, void *context, struct error *error)
{
    const struct journal_info *info = journal_reader_info(reader);
    struct journal_range range = {.last = last};

    if (info->last.sequence == info->base.sequence)
        return true;
    if (!journal_find_checkpoint(reader, MAXIMUM(first, info->base.sequence + 1), &range.first,
                                 error))
        return false;
    return history_each(reader, &range, unfold,
                        &(struct unfolding){reader, range.first, visit, context}, error);
}

bool history_find_time(struct journal_reader *reader, int64_t time_ms, uint64_t *sequence,
                       struct error *error)
{
    const struct journal_mark *base = &journal_reader_info(reader)->base;

    *sequence = base->sequence + 1;
    return time_ms <= base->time_ms || journal_find_time(reader, time_ms, sequence, error);
}

static bool note_time(void *context, const struct history_entry *entry, struct error *error)
{
    (void)error;
    *(int64_t *)context = entry->record.time_ms;
    return true;
}

bool history_time_of(struct journal_reader *reader, uint64_t sequence, int64_t *time_ms,
                     struct error *error)
{
    *time_ms = 0;
    return sequence > journal_reader_info(reader)->last.sequence ||
           history_each(reader, &(struct journal_range){.first = sequence, .last = sequence},
                        note_time, time_ms, error);
}

bool history_begin_time(struct journal_reader *reader, int64_t *time_ms, struct error *error)
{
    return history_time_of(reader, journal_reader_info(reader)->base.sequence + 1, time_ms, error);
}

void history_progress_report(const struct history_progress *progress,
                             const struct journal_reader *reader, uint64_t sequence)
{
    const struct journal_info *info = journal_reader_info(reader);

    if (progress && progress->update)
        progress->update(progress->context, (int64_t)(sequence - info->base.sequence),
                         (int64_t)(info->last.sequence - info->base.sequence));
}
