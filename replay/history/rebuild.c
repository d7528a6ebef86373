#include "replay/history/rebuild.h"

#include <inttypes.h>

bool rebuild_apply(struct core *core, const struct history_entry *entry, struct error *error)
{
    if (core_apply(core, &entry->record, error))
        return true;
    error->kind = ERROR_CORRUPT;
    return error_wrap(error, "record %" PRIu64, entry->sequence);
}

/* The checkpoint is loaded whole even if `end` lies within it: its parts change no state. */
static bool fold(struct record_cursor *cursor, uint64_t end, struct rebuilt *rebuilt,
                 struct error *error)
{
    for (bool loading = true; loading || rebuilt->next < end;) {
        const struct history_entry *entry;

        if (!record_cursor_next(cursor, &entry, error))
            return false;

        const bool part = loading && entry && entry->record.type == RECORD_CHECKPOINT;

        if (!entry || (!part && entry->sequence >= end))
            break;
        if (!rebuild_apply(rebuilt->core, entry, error))
            return error_wrap(error, "%s", journal_reader_directory(cursor->reader));
        loading = part && !entry->record.checkpoint.last;
        rebuilt->next = entry->sequence + 1;
        rebuilt->time_ms = entry->record.time_ms;
        rebuilt->tail_bytes += part ? 0 : entry->payload.size;
    }
    return true;
}

bool rebuild_before(struct journal_reader *reader, uint64_t sequence, struct rebuilt *rebuilt,
                    struct error *error)
{
    struct record_cursor cursor;

    *rebuilt = (struct rebuilt){.next = 1};
    if (journal_reader_info(reader)->last.sequence &&
        !journal_find_checkpoint(reader, sequence, &rebuilt->next, error))
        return false;
    rebuilt->core = core_create();
    record_cursor_open(&cursor, reader, &(struct journal_range){.first = rebuilt->next});

    const bool ok = fold(&cursor, sequence, rebuilt, error);

    record_cursor_close(&cursor);
    if (!ok) {
        core_destroy(rebuilt->core);
        rebuilt->core = NULL;
    }
    return ok;
}

bool rebuild_latest(struct journal_reader *reader, struct rebuilt *rebuilt, struct error *error)
{
    return rebuild_before(reader, journal_reader_info(reader)->last.sequence + 1, rebuilt, error);
}
