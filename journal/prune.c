/* prune.c - removes the oldest records.
 *
 * One small commit moves the beginning of history and stores the summary. Further commits, each of
 * bounded size so that the ballast covers it, free the frames before it. Frames that a crash leaves
 * behind are invisible, and go with the next pruning. */
#include <inttypes.h>

#include "core/base/timestamp.h"
#include "journal/folder.h"
#include "journal/internal.h"

#define SWEEP_PIECES 4096

static int64_t frame_offset(const struct frame *frame)
{
    return (int64_t)frame->offset;
}

static int64_t frame_checkpoint(const struct frame *frame)
{
    return (int64_t)frame->checkpoint;
}

static bool over_size(const struct journal_info *info, const struct journal_retention *retention)
{
    return retention->max_bytes && info->used_bytes > retention->max_bytes;
}

static bool over_age(const struct journal_info *info, const struct journal_retention *retention)
{
    return retention->before_ms &&
           (!info->base.sequence || info->base.time_ms < retention->before_ms);
}

/* The first checkpoint from which the rest fits, or else the last one. */
static bool cut_for_size(struct journal_reader *reader, uint64_t max_bytes, uint64_t *cut,
                         struct error *error)
{
    struct frame frame = {0};
    bool found = false;
    bool searched =
        reader_search(reader, frame_offset, (int64_t)(reader->state.end_offset - max_bytes),
                      HEADER_ONLY, &frame, &found, error) &&
        (!found || reader_search(reader, frame_checkpoint, (int64_t)frame.before.sequence + 1,
                                 HEADER_ONLY, &frame, &found, error));

    *cut = found ? frame.checkpoint : reader->state.info.checkpoint;
    frame_deinit(&frame);
    return searched || journal_fail(error, reader->directory);
}

/* Steps back a day at a time from now, and over each stretch that has no record. */
static bool discount_silence(struct journal_reader *reader,
                             const struct journal_retention *retention, int64_t *before_ms,
                             struct error *error)
{
    const struct journal_info *info = &reader->state.info;

    *before_ms = retention->now_ms;
    for (int64_t left_ms = retention->now_ms - retention->before_ms;
         left_ms > 0 && *before_ms > info->base.time_ms; left_ms -= DAY_MS) {
        int64_t latest_ms;

        if (!reader_time_before(reader, *before_ms, &latest_ms, error))
            return false;
        *before_ms -= MINIMUM(left_ms, DAY_MS);
        if (left_ms >= DAY_MS)
            *before_ms = MINIMUM(*before_ms, latest_ms + 1);
    }
    return true;
}

/* Leaves *cut as it is if nothing is that old. */
static bool cut_before(struct journal_reader *reader, int64_t before_ms, uint64_t *cut,
                       struct error *error)
{
    return before_ms <= reader->state.info.base.time_ms ||
           (journal_find_time(reader, before_ms, cut, error) &&
            journal_find_checkpoint(reader, *cut, cut, error));
}

static bool cut_for_age(struct journal_reader *reader, const struct journal_retention *retention,
                        uint64_t *cut, struct error *error)
{
    int64_t before_ms;

    if (!cut_before(reader, retention->before_ms, cut, error))
        return false;
    if (!retention->now_ms || *cut <= reader->state.info.base.sequence + 1)
        return true;
    *cut = 0;
    return discount_silence(reader, retention, &before_ms, error) &&
           cut_before(reader, before_ms, cut, error);
}

/* Sets *cut to the first record that stays. */
static bool choose_cut(struct journal_reader *reader, const struct journal_retention *retention,
                       uint64_t *cut, struct error *error)
{
    const struct journal_info *info = &reader->state.info;
    uint64_t by_size = 0;
    uint64_t by_age = 0;

    if (over_size(info, retention) && !cut_for_size(reader, retention->max_bytes, &by_size, error))
        return false;
    if (over_age(info, retention) && !cut_for_age(reader, retention, &by_age, error))
        return false;
    *cut = MAXIMUM(by_size, by_age);
    return true;
}

/* A crash between archiving and pruning leaves a copy, which counts if it is sound. */
static bool confirm_archive(const char *directory, const struct journal_mark *last,
                            struct error *error)
{
    struct journal_reader *reader = NULL;
    struct journal_verified verified;
    bool sound = journal_reader_open(directory, &reader, error) &&
                 journal_verify(reader, &last->head, &verified, error);

    journal_reader_close(reader);
    /* The damage is not in the journal that is being pruned. */
    if (!sound)
        error->kind = ERROR_REFUSED;
    return sound;
}

static bool archive(struct journal_reader *reader, const char *folder,
                    const struct journal_mark *last, struct error *error)
{
    uint64_t first = reader->state.info.base.sequence + 1;
    struct buffer path = {0};
    struct journal_info copy;

    /* The head tells apart journals that share the archive. */
    buffer_printf(&path, "%s/%012" PRIu64 "-%012" PRIu64 "-%.8s", folder, first, last->sequence,
                  journal_hash_format(&last->head).text);

    const char *directory = buffer_text(&path);
    bool saved = journal_exists(directory)
                     ? confirm_archive(directory, last, error)
                     : journal_copy(reader, first, last->sequence, directory, &copy, error);

    buffer_deinit(&path);
    return saved || error_wrap(error, "cannot archive, so nothing was pruned");
}

struct sweep {
    uint64_t last;
    bool done;
};

static void sweep_some(struct journal_store *store, void *context)
{
    struct sweep *sweep = context;

    sweep->done = store_delete(store, STORE_FRAMES, 0, sweep->last, SWEEP_PIECES);
}

static bool remove_before(struct journal_writer *writer, const struct frame *kept,
                          struct bytes summary, struct error *error)
{
    struct sweep sweep = {.last = kept->before.sequence};

    if (writer->state.info.base.sequence != sweep.last &&
        !writer_rebase(writer, &kept->before, kept->offset, summary, error))
        return false;
    while (!sweep.done)
        if (!writer_change(writer, &writer->state, sweep_some, &sweep, 0, error))
            return false;
    /* Freed pages can be reused only by the second commit after, and the next may need them. */
    return writer_change(writer, &writer->state, NULL, NULL, 0, error);
}

static bool remove_making_room(struct journal_writer *writer, const struct frame *kept,
                               struct bytes summary, struct error *error)
{
    uint64_t used_bytes = writer->state.info.used_bytes;

    if (remove_before(writer, kept, summary, error))
        return true;
    if (error->kind != ERROR_FULL || writer->unsynced)
        return journal_fail(error, writer->directory);
    folder_drop_ballast(writer->directory);
    writer->lacks_ballast = true;
    if (!writer->ceiling_bytes)
        writer->ceiling_bytes = used_bytes;
    if (!remove_before(writer, kept, summary, error))
        return journal_fail(error, writer->directory);
    folder_salvage_ballast(writer->directory);
    return true;
}

static bool prune_before(struct journal_writer *writer, struct journal_reader *reader,
                         const struct journal_retention *retention, const struct frame *kept,
                         struct error *error)
{
    uint64_t first = reader->state.info.base.sequence + 1;
    struct buffer summary = {0};
    bool pruned =
        journal_read_summary(reader, &summary, error) &&
        (!retention->summarize || retention->summarize(retention->context, reader, first,
                                                       kept->before.sequence, &summary, error)) &&
        (!retention->archive || archive(reader, retention->archive, &kept->before, error)) &&
        remove_making_room(writer, kept, buffer_bytes(&summary), error);

    buffer_deinit(&summary);
    return pruned;
}

bool journal_prune(struct journal_writer *writer, const struct journal_retention *retention,
                   struct journal_pruned *pruned, struct error *error)
{
    const struct journal_info *info = &writer->state.info;
    struct journal_reader *reader;
    struct frame kept = {0};
    uint64_t cut = 0;

    *pruned = (struct journal_pruned){.first = info->base.sequence + 1};
    if (info->checkpoint <= pruned->first ||
        (!over_size(info, retention) && !over_age(info, retention)))
        return true;
    if (!journal_reader_open(writer->directory, &reader, error))
        return false;

    bool done = choose_cut(reader, retention, &cut, error);

    if (done && cut > pruned->first) {
        done = (reader_load(reader, cut, WITH_RECORDS, &kept, error) ||
                journal_fail(error, writer->directory)) &&
               (retention->dry_run || prune_before(writer, reader, retention, &kept, error));
        pruned->records = done ? cut - pruned->first : 0;
        pruned->bytes = done ? kept.offset - reader->state.base_offset : 0;
    }
    frame_deinit(&kept);
    journal_reader_close(reader);
    return done;
}
