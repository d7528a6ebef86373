#include "replay/history/rebuild.h"

#include <inttypes.h>

#include "core/base/timestamp.h"

bool moment_locate(struct journal_reader *reader, struct moment moment, uint64_t *sequence,
                   struct error *error)
{
    const struct journal_info *info = journal_reader_info(reader);
    const char *directory = journal_reader_directory(reader);

    *sequence = info->last.sequence + 1;
    if (moment.cycle > info->last.cycle)
        return error_set(error, ERROR_NOT_FOUND,
                         "%s: there is no cycle %" PRId64 "; the last is %" PRId64, directory,
                         moment.cycle, info->last.cycle);
    if (moment.cycle)
        return journal_find_cycle(reader, moment.cycle, sequence, error);
    if (!moment.time_ms)
        return true;
    if (!journal_find_time(reader, moment.time_ms + 1, sequence, error))
        return false;
    return *sequence > 1 || error_set(error, ERROR_NOT_FOUND, "%s: the journal begins after %s",
                                      directory, time_format(moment.time_ms).text);
}

bool rebuild_apply(struct core *core, const struct history_entry *entry, struct error *error)
{
    if (core_apply(core, &entry->record, error))
        return true;
    error->kind = ERROR_CORRUPT;
    return error_wrap(error, "record %" PRIu64, entry->sequence);
}

/* The checkpoint is loaded whole even if `end` lies within it: its parts change no state. */
static bool fold(struct history *history, uint64_t end, struct rebuilt *rebuilt,
                 struct error *error)
{
    for (bool loading = true; loading || rebuilt->next < end;) {
        const struct history_entry *entry;

        if (!history_next(history, &entry, error))
            return false;

        const bool part = loading && entry && entry->record.type == RECORD_CHECKPOINT;

        if (!entry || (!part && entry->sequence >= end))
            break;
        if (!rebuild_apply(rebuilt->core, entry, error))
            return error_wrap(error, "%s", journal_reader_directory(history->reader));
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
    struct history history;

    *rebuilt = (struct rebuilt){.next = 1};
    if (journal_reader_info(reader)->last.sequence &&
        !journal_find_checkpoint(reader, sequence, &rebuilt->next, error))
        return false;
    rebuilt->core = core_create();
    history_open(&history, reader, &(struct journal_range){.first = rebuilt->next});

    const bool ok = fold(&history, sequence, rebuilt, error);

    history_close(&history);
    if (!ok) {
        core_destroy(rebuilt->core);
        rebuilt->core = NULL;
    }
    return ok;
}

bool rebuild_at(struct journal_reader *reader, struct moment moment, struct rebuilt *rebuilt,
                struct error *error)
{
    uint64_t sequence;

    *rebuilt = (struct rebuilt){0};
    return moment_locate(reader, moment, &sequence, error) &&
           rebuild_before(reader, sequence, rebuilt, error);
}
