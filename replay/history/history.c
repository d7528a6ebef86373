/* history.c - reads and finds records by position, stretch by stretch. */
#include <inttypes.h>

#include "core/base/timestamp.h"
#include "core/record/schema.h"
#include "replay/history/internal.h"

static uint64_t stretch_end(const struct history_stretch *stretch)
{
    return stretch->position + stretch->last + 1 - stretch->first;
}

/* What comes before the stretch in its journal has the position of its seam. */
static uint64_t position_in(const struct history_stretch *stretch, uint64_t sequence)
{
    return sequence < stretch->first ? stretch->position - 1
                                     : stretch->position + sequence - stretch->first;
}

static uint64_t sequence_in(const struct history_stretch *stretch, uint64_t position)
{
    return stretch->first + MINIMUM(MAXIMUM(position, stretch->position), stretch_end(stretch)) -
           stretch->position;
}

/* A seam's position belongs to the stretch before it, as the place after its last record. */
static struct history_stretch *stretch_at(const struct history *history, uint64_t position)
{
    struct history_stretch *stretch = &history->stretches.items[history->stretches.count - 1];

    while (stretch > history->stretches.items && stretch->position > position)
        stretch--;
    return stretch;
}

/* Reading. */

struct history_reading {
    const struct history_stretch *stretch;
    bool after_seam;
    history_visit *visit;
    void *context;
};

static bool visit_placed(void *context, const struct history_entry *entry, struct error *error)
{
    struct history_reading *reading = context;
    struct history_entry placed = *entry;

    placed.position = position_in(reading->stretch, entry->sequence);
    placed.part = *reading->stretch->part;
    placed.after_seam = reading->after_seam;
    reading->after_seam = false;
    return reading->visit(reading->context, &placed, error);
}

static bool read_seam(struct history *history, struct history_stretch *stretch, uint32_t classes,
                      const struct history_reading *reading, struct error *error)
{
    struct arena arena = {0};
    bool ok = seam_derive(history, stretch, error);

    for (uint32_t index = 0; ok && index < stretch->seam.count; index++) {
        struct history_entry entry = {.position = stretch->position - 1,
                                      .sequence = stretch->first - 1,
                                      .part = *stretch->part,
                                      .payload = stretch->seam.items[index],
                                      .arena = &arena,
                                      .derived = true};

        if (classes && !(classes & JOURNAL_CLASS(record_peek(entry.payload))))
            continue;
        arena_reset(&arena);
        ok = history_entry_decode(&entry, error);
        entry.record.time_ms = stretch->seam_ms;
        ok = ok && reading->visit(reading->context, &entry, error);
    }
    arena_deinit(&arena);
    return ok;
}

static bool read_range(struct history *history, const struct journal_range *range, bool seams,
                       struct history_reading *reading, struct error *error)
{
    const uint64_t end = range->last ? range->last + 1 : UINT64_MAX;

    ARRAY_EACH (stretch, &history->stretches) {
        struct journal_range own = *range;

        if (stretch->after_seam && range->first < stretch->position && stretch->position <= end) {
            reading->after_seam = true;
            if (seams && !read_seam(history, stretch, range->classes, reading, error))
                return false;
        }
        own.first = sequence_in(stretch, range->first);
        own.last = sequence_in(stretch, end) - 1;
        reading->stretch = stretch;
        if (own.first <= own.last &&
            !records_each(stretch->part->reader, &own, visit_placed, reading, error))
            return false;
    }
    return true;
}

bool history_each(struct history *history, const struct journal_range *range, history_visit *visit,
                  void *context, struct error *error)
{
    return read_range(history, range, false,
                      &(struct history_reading){.visit = visit, .context = context}, error);
}

bool history_follow(struct history *history, const struct journal_range *range,
                    history_visit *visit, void *context, struct error *error)
{
    return read_range(history, range, true,
                      &(struct history_reading){.visit = visit, .context = context}, error);
}

static bool visit_inside(const struct history_entry *checkpoint, struct bytes payload,
                         struct history_reading *reading, struct error *error)
{
    struct history_entry inner = {.sequence = checkpoint->sequence,
                                  .part = checkpoint->part,
                                  .payload = payload,
                                  .arena = checkpoint->arena,
                                  .inherited = true};

    if (!history_entry_decode(&inner, error))
        return false;
    inner.record.time_ms = checkpoint->record.time_ms;
    inner.derived = inner.record.type == RECORD_CYCLE;
    return visit_placed(reading, &inner, error);
}

static bool unfold_part(const struct history_entry *entry, struct history_reading *reading,
                        struct error *error)
{
    struct decision_list reasons = {0};

    DOC_EACH_ITEM (item, &entry->record.checkpoint.records)
        if (!visit_inside(entry, doc_bytes(item), reading, error))
            return false;
    DOC_EACH_ITEM (note, doc_get(&entry->record.checkpoint.state, "notes")) {
        struct decision decision = {0};

        if (!schema_read(entry->arena, &decision_schema, doc_get(note, "decision"), &decision,
                         error))
            return false;
        if (decision.type == DECISION_UNSCHEDULABLE)
            ARENA_PUSH(entry->arena, &reasons, decision);
    }
    return !reasons.count ||
           visit_inside(entry, seam_pack_reasons(entry->arena, &reasons), reading, error);
}

/* Hands over what is inside the checkpoint at *sequence, if there is one, and moves past it. */
static bool unfold_checkpoint(struct history_reading *reading, uint64_t *sequence,
                              struct error *error)
{
    const struct history_entry *entry;
    struct record_cursor cursor;
    bool ok;

    record_cursor_open(&cursor, reading->stretch->part->reader,
                       &(struct journal_range){.first = *sequence});
    while ((ok = record_cursor_next(&cursor, &entry, error)) && entry &&
           entry->record.type == RECORD_CHECKPOINT && (ok = unfold_part(entry, reading, error))) {
        ++*sequence;
        if (entry->record.checkpoint.last)
            break;
    }
    record_cursor_close(&cursor);
    return ok;
}

bool history_unfold(struct history *history, uint64_t first, uint64_t last, history_visit *visit,
                    void *context, struct error *error)
{
    struct history_reading reading = {stretch_at(history, first), .visit = visit,
                                      .context = context};
    const struct history_stretch *stretch = reading.stretch;
    uint64_t sequence;

    if (history->info.last < history->info.first)
        return true;
    if (!journal_find_checkpoint(stretch->part->reader, sequence_in(stretch, first), &sequence,
                                 error) ||
        !unfold_checkpoint(&reading, &sequence, error))
        return false;
    if (sequence < stretch->first &&
        !records_each(stretch->part->reader,
                      &(struct journal_range){sequence, .last = stretch->first - 1}, visit_placed,
                      &reading, error))
        return false;
    first = MINIMUM(position_in(stretch, MAXIMUM(sequence, stretch->first)), stretch_end(stretch));
    return read_range(history, &(struct journal_range){first, .last = last}, true, &reading, error);
}

bool history_each_inherited(struct history *history, history_visit *visit, void *context,
                            struct error *error)
{
    struct history_reading reading = {history->stretches.items, .visit = visit, .context = context};
    uint64_t sequence = history->info.first;

    return sequence == 1 || unfold_checkpoint(&reading, &sequence, error);
}

bool history_read(struct history *history, uint64_t position, struct record_cursor *cursor,
                  const struct history_entry **entry, struct error *error)
{
    const struct history_stretch *stretch = stretch_at(history, position);

    record_cursor_open(cursor, stretch->part->reader,
                       &(struct journal_range){.first = sequence_in(stretch, position)});
    if (!record_cursor_next(cursor, entry, error))
        return false;
    if (!*entry || position < stretch->position || position >= stretch_end(stretch))
        return error_set(error, ERROR_NOT_FOUND, "%s: there is no such record", history->info.name);
    cursor->entry.position = position;
    cursor->entry.part = *stretch->part;
    return true;
}

/* Finding. */

bool history_find_time(struct history *history, int64_t time_ms, uint64_t *position,
                       struct error *error)
{
    ARRAY_EACH (stretch, &history->stretches) {
        uint64_t sequence;

        *position = stretch->position - 1;
        if (stretch->after_seam && stretch->seam_ms >= time_ms)
            return true;
        if (journal_reader_info(stretch->part->reader)->last.time_ms < time_ms)
            continue;
        if (!records_find_time(stretch->part->reader, time_ms, &sequence, error))
            return false;
        *position = position_in(stretch, MAXIMUM(sequence, stretch->first));
        if (*position < stretch_end(stretch))
            return true;
    }
    *position = history->info.last + 1;
    return true;
}

/* Leaves *position as it is if the stretch does not have the cycle. */
static bool find_cycle(const struct history_stretch *stretch, int64_t cycle, uint64_t *position,
                       struct error *error)
{
    const struct journal_info *info = journal_reader_info(stretch->part->reader);
    uint64_t sequence;

    if (cycle <= info->base.cycle || cycle > info->last.cycle)
        return true;
    if (!journal_find_cycle(stretch->part->reader, cycle, &sequence, error))
        return false;
    if (sequence >= stretch->first && sequence <= stretch->last)
        *position = position_in(stretch, sequence);
    return true;
}

bool history_cycle_before(struct history *history, uint64_t position, uint64_t *cycle,
                          struct error *error)
{
    *cycle = 0;
    for (uint32_t index = history->stretches.count; !*cycle && index-- > 0;) {
        const struct history_stretch *stretch = &history->stretches.items[index];
        struct journal_reader *reader = stretch->part->reader;
        int64_t next;

        if (stretch->position < position &&
            (!records_next_cycle(reader, sequence_in(stretch, position), &next, error) ||
             !find_cycle(stretch, next ? next - 1 : journal_reader_info(reader)->last.cycle, cycle,
                         error)))
            return false;
    }
    return true;
}

bool history_cycle_from(struct history *history, uint64_t position, uint64_t *cycle,
                        struct error *error)
{
    *cycle = 0;
    ARRAY_EACH (stretch, &history->stretches) {
        int64_t next;

        if (!*cycle && position < stretch_end(stretch) &&
            (!records_next_cycle(stretch->part->reader, sequence_in(stretch, position), &next,
                                 error) ||
             !find_cycle(stretch, next, cycle, error)))
            return false;
    }
    return true;
}

static bool locate_cycle(struct history *history, int64_t cycle, uint64_t *position,
                         struct error *error)
{
    struct journal_reader *oldest = history->stretches.items->part->reader;
    const struct history_stretch *found = NULL;
    int64_t highest = 0;

    ARRAY_EACH (stretch, &history->stretches) {
        uint64_t own = 0;

        highest = MAXIMUM(highest, journal_reader_info(stretch->part->reader)->last.cycle);
        if (!find_cycle(stretch, cycle, &own, error))
            return false;
        if (own && found)
            return error_set(error, ERROR_USAGE,
                             "both %s and %s have a cycle %" PRId64 "; give only one of them",
                             journal_reader_directory(found->part->reader),
                             journal_reader_directory(stretch->part->reader), cycle);
        found = own ? stretch : found;
        *position = own ? own : *position;
    }
    if (found)
        return true;
    if (cycle <= journal_reader_info(oldest)->base.cycle)
        return journal_find_cycle(oldest, cycle, position, error); /* It says what was pruned. */
    return error_set(error, ERROR_NOT_FOUND,
                     "%s: there is no cycle %" PRId64 "; the last is %" PRId64, history->info.name,
                     cycle, highest);
}

bool history_locate(struct history *history, struct moment moment, uint64_t *position,
                    struct error *error)
{
    *position = history->info.last + 1;
    if (moment.cycle)
        return locate_cycle(history, moment.cycle, position, error);
    if (!moment.time_ms)
        return true;
    if (moment.time_ms < history->info.pruned_ms) /* This call says what was pruned. */
        return journal_find_time(history->stretches.items->part->reader, moment.time_ms + 1,
                                 position, error);
    if (!history_find_time(history, moment.time_ms + 1, position, error))
        return false;
    return *position > 1 || error_set(error, ERROR_NOT_FOUND, "%s: the journal begins after %s",
                                      history->info.name, time_format(moment.time_ms).text);
}

bool history_rebuild(struct history *history, uint64_t position, struct rebuilt *rebuilt,
                     struct error *error)
{
    const struct history_stretch *stretch = stretch_at(history, position);

    if (!rebuild_before(stretch->part->reader, sequence_in(stretch, position), rebuilt, error))
        return false;
    rebuilt->next = MINIMUM(position_in(stretch, rebuilt->next), stretch_end(stretch));
    return true;
}

bool rebuild_after_seam(struct history *history, const struct history_entry *entry,
                        struct core **core, struct error *error)
{
    struct rebuilt rebuilt;

    if (!history_rebuild(history, entry->position, &rebuilt, error))
        return false;
    core_destroy(*core);
    *core = rebuilt.core;
    return true;
}

bool history_read_summary(struct history *history, struct buffer *summary, uint64_t *position,
                          struct error *error)
{
    ARRAY_EACH (stretch, &history->stretches) {
        *position = journal_reader_info(stretch->part->reader)->base.sequence + 1;
        if (history->info.first == 1 || stretch->after_seam || *position > stretch->last + 1)
            break;
        if (!journal_read_summary(stretch->part->reader, summary, error))
            return false;
        if (summary->size)
            break;
    }
    return true;
}

void history_progress_report(const struct history_progress *progress, const struct history *history,
                             uint64_t position)
{
    const struct history_info *info = &history->info;

    if (progress && progress->update)
        progress->update(progress->context, (int64_t)(position + 1 - info->first),
                         (int64_t)(info->last + 1 - info->first));
}
