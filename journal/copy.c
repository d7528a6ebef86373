/* copy.c - writes a range of records as a journal of its own. */
#include <inttypes.h>

#include "journal/internal.h"

#define COMMIT_BYTES ((size_t)16 << 20)

struct copy {
    struct journal_reader *reader;
    struct journal_writer *writer;
    struct frame frame;
    uint64_t done;
    uint64_t last;
};

/* The index does not say which of a frame's records has which tag, so any of them takes all. */
static void copy_records(struct copy *copy)
{
    struct frame *fresh = &copy->writer->fresh;
    bool tagged = false;

    for (struct frame_walk walk = frame_walk(&copy->frame);
         copy->done < copy->last && frame_step(&walk);) {
        if (walk.entry.sequence <= copy->done)
            continue;
        copy->done = journal_append(copy->writer, walk.entry.payload, &walk.entry.note);
        if (!tagged || fresh->before.sequence + 1 == copy->done)
            ARRAY_EACH (fingerprint, &copy->frame.fingerprints)
                ARRAY_PUSH(&fresh->fingerprints, *fingerprint);
        tagged = true;
    }
}

static bool copy_frames(struct copy *copy, struct error *error)
{
    struct journal_writer *writer = copy->writer;
    struct frame *frame = &copy->frame;

    while (copy->done < copy->last) {
        uint64_t first = copy->done + 1;

        if (!reader_load(copy->reader, first, WITH_RECORDS, frame, error))
            return journal_fail(error, copy->reader->directory);
        copy_records(copy);
        if (copy->done == frame->after.sequence &&
            !journal_hash_equal(&writer->fresh.after.head, &frame->after.head)) {
            error_format(error, ERROR_CORRUPT, "record %" PRIu64 " is damaged: it breaks the chain",
                         first);
            return journal_fail(error, copy->reader->directory);
        }
        if (frame->sealed || copy->done == copy->last)
            writer_seal(writer);
        if ((writer->batch_bytes >= COMMIT_BYTES || copy->done == copy->last) &&
            !journal_commit(writer, error))
            return false;
    }
    return true;
}

/* Finds the mark before the checkpoint that the copy starts with. */
static bool find_origin(struct copy *copy, uint64_t first, struct journal_mark *base,
                        struct error *error)
{
    uint64_t start;

    if (!first || !copy->last)
        return true;
    if (!journal_find_checkpoint(copy->reader, MINIMUM(first, copy->last), &start, error))
        return false;
    if (!reader_load(copy->reader, start, HEADER_ONLY, &copy->frame, error))
        return journal_fail(error, copy->reader->directory);
    *base = copy->frame.before;
    return true;
}

static bool write_copy(struct copy *copy, const struct journal_info *origin, struct bytes summary,
                       const char *directory, struct error *error)
{
    copy->done = origin->base.sequence;
    if (!writer_create(directory, origin, &copy->writer, error) ||
        (summary.size && !writer_rebase(copy->writer, &origin->base, 0, summary, error)))
        return journal_fail(error, directory);
    return copy_frames(copy, error) &&
           (writer_publish(copy->writer, error) || journal_fail(error, directory));
}

bool journal_copy(struct journal_reader *reader, uint64_t first, uint64_t last,
                  const char *directory, struct journal_info *copy, struct error *error)
{
    struct journal_info origin = reader->state.info;
    struct copy work = {
        .reader = reader,
        .last = last ? MINIMUM(last, origin.last.sequence) : origin.last.sequence,
    };
    struct buffer summary = {0};

    if (last && last <= origin.base.sequence) {
        reader_pruned(&origin, "the range", error);
        return journal_fail(error, reader->directory);
    }

    bool copied = find_origin(&work, first, &origin.base, error) &&
                  (first || journal_read_summary(reader, &summary, error)) &&
                  write_copy(&work, &origin, buffer_bytes(&summary), directory, error);

    if (copied)
        *copy = work.writer->state.info;
    journal_writer_close(work.writer);
    frame_deinit(&work.frame);
    buffer_deinit(&summary);
    return copied;
}
