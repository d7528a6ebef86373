/* search.c - finds records by time, cycle or checkpoint, by bisection over frame headers. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/timestamp.h"
#include "journal/internal.h"

bool reader_search(struct journal_reader *reader, frame_measure *measure, int64_t least,
                   enum frame_depth depth, struct frame *frame, bool *found, struct error *error)
{
    const struct journal_info *info = &reader->state.info;
    uint64_t low = info->base.sequence + 1;
    uint64_t high = info->last.sequence + 1;

    while (low < high) {
        if (!reader_load(reader, low + (high - low) / 2, HEADER_ONLY, frame, error))
            return false;
        if (measure(frame) >= least)
            high = frame->before.sequence + 1;
        else
            low = frame->after.sequence + 1;
    }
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

static bool find(struct journal_reader *reader, frame_measure *measure, int64_t least,
                 const char *what, uint64_t *sequence, struct error *error)
{
    const struct journal_info *info = &reader->state.info;
    struct frame frame = {0};
    bool found = false;

    if (info->base.sequence && measure_mark(measure, &info->base) >= least) {
        reader_pruned(info, what, error);
        return journal_fail(error, reader->directory);
    }

    bool searched = reader_search(reader, measure, least, WITH_RECORDS, &frame, &found, error);

    *sequence = info->last.sequence + 1;
    for (struct frame_walk walk = frame_walk(&frame); searched && found && frame_step(&walk);)
        if (measure_mark(measure, &walk.mark) >= least) {
            *sequence = MINIMUM(*sequence, walk.mark.sequence);
            break;
        }
    frame_deinit(&frame);
    return searched || journal_fail(error, reader->directory);
}

bool journal_find_time(struct journal_reader *reader, int64_t time_ms, uint64_t *sequence,
                       struct error *error)
{
    return find(reader, latest_time, time_ms, time_format(time_ms).text, sequence, error);
}

bool journal_find_cycle(struct journal_reader *reader, int64_t cycle, uint64_t *sequence,
                        struct error *error)
{
    char what[32];

    snprintf(what, sizeof(what), "cycle %" PRId64, cycle);
    return find(reader, highest_cycle, cycle, what, sequence, error);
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
