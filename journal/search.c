/* search.c - finds records by time, cycle or checkpoint, by bisection over frame headers.
 *
 * A header has the latest time so far. A clock that was far ahead for a while leaves that stuck, so
 * a search that ends on a leap of more than a day looks for the clock's return, and goes on from
 * there by the records' own times. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/timestamp.h"
#include "journal/internal.h"

/* From record `low` on. The measure sees frames loaded to the depth `measured`. */
static bool bisect(struct journal_reader *reader, frame_measure *measure, enum frame_depth measured,
                   int64_t least, uint64_t *low, struct frame *frame, struct error *error)
{
    for (uint64_t high = reader->state.info.last.sequence + 1; *low < high;) {
        if (!reader_load(reader, *low + (high - *low) / 2, measured, frame, error))
            return false;
        if (measure(frame) >= least)
            high = frame->before.sequence + 1;
        else
            *low = frame->after.sequence + 1;
    }
    return true;
}

bool reader_search(struct journal_reader *reader, frame_measure *measure, int64_t least,
                   enum frame_depth depth, struct frame *frame, bool *found, struct error *error)
{
    const struct journal_info *info = &reader->state.info;
    uint64_t low = info->base.sequence + 1;

    if (!bisect(reader, measure, HEADER_ONLY, least, &low, frame, error))
        return false;
    *found = low <= info->last.sequence;
    return !*found || reader_load(reader, low, depth, frame, error);
}

static int64_t latest_time(const struct frame *frame)
{
    return frame->after.time_ms;
}

static int64_t highest_cycle(const struct frame *frame)
{
    return frame->after.cycle;
}

/* `measure` looks only at a frame's `after`, so it can measure any mark. */
static int64_t measure_mark(frame_measure *measure, const struct journal_mark *mark)
{
    return measure(&(struct frame){.after = *mark});
}

/* Where a search has ended: the record, and the latest times before it and with it. */
struct search_end {
    uint64_t sequence; /* One past the last record if there is none. */
    int64_t before_ms;
    int64_t time_ms;
};

static bool find(struct journal_reader *reader, frame_measure *measure, int64_t least,
                 const char *what, struct search_end *end, struct error *error)
{
    const struct journal_info *info = &reader->state.info;
    struct frame frame = {0};
    bool found = false;

    *end = (struct search_end){info->last.sequence + 1, info->last.time_ms, info->last.time_ms};
    if (info->base.sequence && measure_mark(measure, &info->base) >= least) {
        reader_pruned(info, what, error);
        return journal_fail(error, reader->directory);
    }

    bool searched = reader_search(reader, measure, least, WITH_RECORDS, &frame, &found, error);
    int64_t before_ms = frame.before.time_ms;

    for (struct frame_walk walk = frame_walk(&frame); searched && found && frame_step(&walk);
         before_ms = walk.mark.time_ms)
        if (measure_mark(measure, &walk.mark) >= least) {
            *end = (struct search_end){MINIMUM(end->sequence, walk.mark.sequence), before_ms,
                                       walk.mark.time_ms};
            break;
        }
    frame_deinit(&frame);
    return searched || journal_fail(error, reader->directory);
}

bool reader_time_before(struct journal_reader *reader, int64_t time_ms, int64_t *before_ms,
                        struct error *error)
{
    struct search_end end;
    bool found = find(reader, latest_time, time_ms, time_format(time_ms).text, &end, error);

    *before_ms = end.before_ms;
    return found;
}

/* Moves *sequence to the next record whose own time is not from `least_ms` up to `most_ms`, and
 * gives that time; or else to one past the last record. */
static bool skip_times(struct journal_reader *reader, int64_t least_ms, int64_t most_ms,
                       uint64_t *sequence, int64_t *time_ms, struct error *error)
{
    struct journal_cursor *cursor =
        journal_cursor_create(reader, &(struct journal_range){.first = *sequence});
    const struct journal_entry *entry;
    bool read;

    while ((read = journal_next(cursor, &entry, error)) && entry) {
        *time_ms = entry->note.time_ms;
        if (*time_ms < least_ms || *time_ms > most_ms)
            break;
        ++*sequence;
    }
    journal_cursor_destroy(cursor);
    return read;
}

static int64_t last_own_time(const struct frame *frame)
{
    struct frame_walk walk = frame_walk(frame);

    while (frame_step(&walk))
        continue;
    return walk.entry.note.time_ms;
}

/* If the clock came back from the leap within a day, to before `time_ms`, the search goes on. */
static bool pass_leap(struct journal_reader *reader, int64_t time_ms, struct search_end *end,
                      struct error *error)
{
    uint64_t next = end->sequence;
    int64_t next_ms = end->time_ms;
    struct frame frame = {0};

    if (!skip_times(reader, end->time_ms - DAY_MS, end->time_ms + DAY_MS, &next, &next_ms, error))
        return false;
    if (next_ms >= MINIMUM(time_ms, end->time_ms - DAY_MS) || next_ms < end->before_ms)
        return true;

    bool searched = bisect(reader, last_own_time, WITH_RECORDS, time_ms, &next, &frame, error);
    frame_deinit(&frame);
    end->sequence = next;
    return (searched || journal_fail(error, reader->directory)) &&
           skip_times(reader, INT64_MIN, time_ms - 1, &end->sequence, &next_ms, error);
}

bool journal_find_time(struct journal_reader *reader, int64_t time_ms, uint64_t *sequence,
                       struct error *error)
{
    struct search_end end;
    bool found = find(reader, latest_time, time_ms, time_format(time_ms).text, &end, error);

    if (found && end.sequence > 1 && end.time_ms - DAY_MS > end.before_ms)
        found = pass_leap(reader, time_ms, &end, error);
    *sequence = end.sequence;
    return found;
}

bool journal_find_cycle(struct journal_reader *reader, int64_t cycle, uint64_t *sequence,
                        struct error *error)
{
    struct search_end end;
    char what[32];

    snprintf(what, sizeof(what), "cycle %" PRId64, cycle);

    bool found = find(reader, highest_cycle, cycle, what, &end, error);
    *sequence = end.sequence;
    return found;
}

bool journal_find_checkpoint(struct journal_reader *reader, uint64_t at_or_before,
                             uint64_t *sequence, struct error *error)
{
    const struct journal_info *info = &reader->state.info;
    struct frame frame = {.checkpoint = info->checkpoint};
    bool loaded = at_or_before >= info->checkpoint ||
                  reader_load(reader, MAXIMUM(at_or_before, 1), HEADER_ONLY, &frame, error);

    *sequence = MAXIMUM(frame.checkpoint, 1);
    frame_deinit(&frame);
    return loaded || journal_fail(error, reader->directory);
}
