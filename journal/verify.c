/* verify.c - reads a whole journal, and recomputes its chain. */
#include <inttypes.h>

#include "journal/internal.h"
#include "journal/pages.h"

struct verification {
    struct journal_reader *reader;
    const struct journal_hash *head; /* NULL if none is sought, or once it has been found. */
    struct journal_verified *verified;
    struct journal_mark mark;
    uint64_t checkpoint;
};

static void look_for_head(struct verification *audit)
{
    if (!audit->head || !journal_hash_equal(audit->head, &audit->mark.head))
        return;
    audit->verified->head_sequence = audit->mark.sequence;
    audit->head = NULL;
}

static bool marks_equal(const struct journal_mark *left, const struct journal_mark *right)
{
    return left->sequence == right->sequence && left->time_ms == right->time_ms &&
           left->cycle == right->cycle && journal_hash_equal(&left->head, &right->head);
}

/* A frame that was sealed under us begins before audit->mark, and may end after `last`. */
static bool audit_frame(struct verification *audit, const struct frame *frame, uint64_t last)
{
    struct frame_walk walk = frame_walk(frame);

    while (walk.mark.sequence < audit->mark.sequence && frame_step(&walk))
        frame_chain(&walk);
    if (!marks_equal(&walk.mark, &audit->mark))
        return false;
    while (walk.mark.sequence < last && frame_step(&walk)) {
        frame_chain(&walk);
        audit->mark = walk.mark;
        audit->verified->records++;
        audit->verified->payload_bytes += walk.entry.payload.size;
        audit->verified->checkpoints += walk.entry.note.checkpoint;
        if (walk.entry.note.checkpoint)
            audit->checkpoint = walk.entry.sequence;
        look_for_head(audit);
    }
    audit->verified->frames++;
    return frame->checkpoint == audit->checkpoint &&
           (frame->after.sequence > last || marks_equal(&walk.mark, &frame->after));
}

static bool audit_records(struct verification *audit, struct error *error)
{
    const struct journal_info *info = &audit->reader->state.info;
    struct frame frame = {0};
    bool sound = true;

    look_for_head(audit);
    while (sound && audit->mark.sequence < info->last.sequence) {
        uint64_t first = audit->mark.sequence + 1;

        sound = reader_load(audit->reader, first, WITH_RECORDS, &frame, error) &&
                (audit_frame(audit, &frame, info->last.sequence) ||
                 error_set(error, ERROR_CORRUPT,
                           "record %" PRIu64 " is damaged: its frame breaks the chain", first));
    }
    frame_deinit(&frame);
    if (sound && (!marks_equal(&audit->mark, &info->last) || audit->checkpoint != info->checkpoint))
        return error_set(error, ERROR_CORRUPT,
                         "record %" PRIu64 " is damaged: the chain does not end at the stored head",
                         info->last.sequence);
    return sound;
}

/* A busy writer reuses pages while we walk them, and then the walk proves nothing. */
static bool audit_pages(const struct journal_reader *reader, struct error *error)
{
    int descriptor = store_descriptor(reader->store);
    struct pages_root before;
    struct pages_root after;
    struct error ignored;

    if (!pages_read_root(descriptor, &before, error))
        return false;
    if (pages_check(descriptor, &before, PAGES_ALL, error) ||
        (pages_read_root(descriptor, &after, &ignored) && after.transaction != before.transaction))
        return true;
    return error_wrap(error,
                      "every record up to record %" PRIu64 " is sound, and a backup saves them, "
                      "but the file is not safe to write to",
                      reader->state.info.last.sequence);
}

static bool audit_head(const struct verification *audit, struct error *error)
{
    const struct journal_info *info = &audit->reader->state.info;

    return !audit->head ||
           error_set(error, ERROR_CORRUPT,
                     "the chain never has the head %s between records %" PRIu64 " and %" PRIu64
                     ": history was altered or cut short, or that head %s another journal's",
                     journal_hash_format(audit->head).text, info->base.sequence + 1,
                     info->last.sequence, info->base.sequence ? "has been pruned, or is" : "is");
}

bool journal_verify(struct journal_reader *reader, const struct journal_hash *head,
                    struct journal_verified *verified, struct error *error)
{
    struct verification audit = {reader, head, verified, .mark = reader->state.info.base};
    struct buffer summary = {0};

    *verified = (struct journal_verified){0};

    bool sound = journal_read_summary(reader, &summary, error);

    buffer_deinit(&summary);
    return sound && ((audit_records(&audit, error) && audit_pages(reader, error) &&
                      audit_head(&audit, error)) ||
                     journal_fail(error, reader->directory));
}
