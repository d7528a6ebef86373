/* cursor.c - steps through records, unpacking only the frames that can hold what is wanted. */
#include <inttypes.h>

#include "journal/internal.h"

struct journal_cursor {
    struct journal_reader *reader;
    uint64_t next;
    uint64_t last;
    uint32_t classes;
    uint32_t untagged_classes;
    struct fingerprint_list fingerprints;

    struct frame frame;
    struct frame_walk walk;
    uint64_t frame_end;     /* The last record that `frame` speaks for; 0 before the first. */
    uint32_t frame_classes; /* Those wanted from it. */
    uint64_t frames;
};

struct journal_cursor *journal_cursor_create(struct journal_reader *reader,
                                             const struct journal_range *range)
{
    struct journal_cursor *cursor = NEW(struct journal_cursor);

    cursor->reader = reader;
    cursor->next = range->first ? range->first : reader->state.info.base.sequence + 1;
    cursor->last = range->last ? range->last : UINT64_MAX;
    cursor->classes = range->classes ? range->classes : UINT32_MAX;
    cursor->untagged_classes = range->untagged_classes;
    for (size_t i = 0; i < range->tag_count; i++)
        ARRAY_PUSH(&cursor->fingerprints, frame_fingerprint(range->tags[i]));
    return cursor;
}

void journal_cursor_destroy(struct journal_cursor *cursor)
{
    if (!cursor)
        return;
    ARRAY_DEINIT(&cursor->fingerprints);
    frame_deinit(&cursor->frame);
    free(cursor);
}

static uint32_t wanted_classes(const struct journal_cursor *cursor)
{
    bool tagged = !cursor->fingerprints.count;

    for (uint32_t i = 0; i < cursor->fingerprints.count && !tagged; i++)
        tagged = frame_has_fingerprint(&cursor->frame, cursor->fingerprints.items[i]);
    return cursor->frame.classes & ((tagged ? cursor->classes : 0) | cursor->untagged_classes);
}

static bool enter_frame(struct journal_cursor *cursor, struct error *error)
{
    struct journal_reader *reader = cursor->reader;
    struct frame *frame = &cursor->frame;
    const struct journal_mark previous = frame->after;
    bool follows = cursor->frame_end && cursor->frame_end == previous.sequence;
    bool selective = cursor->fingerprints.count || cursor->classes != UINT32_MAX;

    cursor->frame_end = 0;
    if (selective && !reader_load(reader, cursor->next, HEADER_ONLY, frame, error))
        return false;
    if (!selective || wanted_classes(cursor)) {
        if (!reader_load(reader, cursor->next, WITH_RECORDS, frame, error))
            return false;
        cursor->frames++;
    }
    if (follows && frame->before.sequence == previous.sequence &&
        !journal_hash_equal(&frame->before.head, &previous.head))
        return error_set(error, ERROR_CORRUPT, "record %" PRIu64 " is damaged: it breaks the chain",
                         cursor->next);
    cursor->walk = frame_walk(frame);
    cursor->frame_classes = wanted_classes(cursor);
    /* What lies beyond may come from a commit that has not happened, and never will. */
    cursor->frame_end = MINIMUM(frame->after.sequence, reader->state.info.last.sequence);
    return true;
}

bool journal_next(struct journal_cursor *cursor, const struct journal_entry **entry,
                  struct error *error)
{
    const struct journal_entry *current = &cursor->walk.entry;
    uint64_t last = MINIMUM(cursor->last, cursor->reader->state.info.last.sequence);

    for (*entry = NULL; !*entry && cursor->next <= last;) {
        if (cursor->next > cursor->frame_end && !enter_frame(cursor, error))
            return journal_fail(error, cursor->reader->directory);
        if (!cursor->frame_classes) {
            cursor->next = cursor->frame_end + 1;
            continue;
        }
        while (current->sequence < cursor->next)
            ASSERT(frame_step(&cursor->walk));
        cursor->next++;
        if (cursor->frame_classes & JOURNAL_CLASS(current->note.record_class))
            *entry = current;
    }
    return true;
}

uint64_t journal_cursor_frames(const struct journal_cursor *cursor)
{
    return cursor->frames;
}
