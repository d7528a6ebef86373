#include "replay/history/records.h"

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

bool history_entry_decode(struct history_entry *entry, struct error *error)
{
    if (record_unpack(entry->arena, entry->payload, &entry->record, error) &&
        (entry->record.type != RECORD_CYCLE || decode_verdict(entry, error)))
        return true;
    error->kind = ERROR_CORRUPT;
    return error_wrap(error, "%s: record %" PRIu64, journal_reader_directory(entry->part.reader),
                      entry->sequence);
}

void record_cursor_open(struct record_cursor *cursor, struct journal_reader *reader,
                        const struct journal_range *range)
{
    *cursor =
        (struct record_cursor){.reader = reader, .cursor = journal_cursor_create(reader, range)};
}

void record_cursor_close(struct record_cursor *cursor)
{
    journal_cursor_destroy(cursor->cursor);
    arena_deinit(&cursor->arena);
    *cursor = (struct record_cursor){0};
}

bool record_cursor_next(struct record_cursor *cursor, const struct history_entry **entry,
                        struct error *error)
{
    const struct journal_entry *raw;

    *entry = NULL;
    if (!journal_next(cursor->cursor, &raw, error))
        return false;
    if (!raw)
        return true;
    arena_reset(&cursor->arena);
    cursor->entry = (struct history_entry){.position = raw->sequence,
                                           .sequence = raw->sequence,
                                           .part.reader = cursor->reader,
                                           .payload = raw->payload,
                                           .arena = &cursor->arena};
    if (!history_entry_decode(&cursor->entry, error))
        return false;
    *entry = &cursor->entry;
    return true;
}

bool records_each(struct journal_reader *reader, const struct journal_range *range,
                  history_visit *visit, void *context, struct error *error)
{
    const struct history_entry *entry;
    struct record_cursor cursor;
    bool ok;

    record_cursor_open(&cursor, reader, range);
    do
        ok = record_cursor_next(&cursor, &entry, error) && (!entry || visit(context, entry, error));
    while (ok && entry);
    record_cursor_close(&cursor);
    return ok;
}

bool records_find_time(struct journal_reader *reader, int64_t time_ms, uint64_t *sequence,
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

bool records_time_of(struct journal_reader *reader, uint64_t sequence, int64_t *time_ms,
                     struct error *error)
{
    *time_ms = 0;
    return sequence > journal_reader_info(reader)->last.sequence ||
           records_each(reader, &(struct journal_range){.first = sequence, .last = sequence},
                        note_time, time_ms, error);
}

bool records_next_cycle(struct journal_reader *reader, uint64_t sequence, int64_t *cycle,
                        struct error *error)
{
    const struct journal_range range = {.first = sequence, .classes = JOURNAL_CLASS(RECORD_CYCLE)};
    struct journal_cursor *cursor = journal_cursor_create(reader, &range);
    const struct journal_entry *entry = NULL;
    const bool ok = journal_next(cursor, &entry, error);

    *cycle = ok && entry ? entry->note.cycle : 0;
    journal_cursor_destroy(cursor);
    return ok;
}
