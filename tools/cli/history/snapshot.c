#include "tools/cli/history/snapshot.h"

#include <inttypes.h>

#define ATTEMPTS 5

bool snapshot_run(const char *directory, snapshot_work *work, void *context,
                  struct journal_info *info, struct error *error)
{
    for (int attempt = 1;; attempt++) {
        struct journal_reader *reader;

        if (!journal_reader_open(directory, &reader, error))
            return false;

        const bool done = work(reader, context, error);

        *info = *journal_reader_info(reader);
        journal_reader_close(reader);
        if (done || error->kind != ERROR_PRUNED || attempt == ATTEMPTS)
            return done;
    }
}

struct doc snapshot_describe(struct arena *arena, const struct journal_info *info)
{
    const int64_t base = (int64_t)info->base.sequence;
    const int64_t last = (int64_t)info->last.sequence;
    struct doc fields = DOC_EMPTY_MAP;

    doc_add(arena, &fields, "records", doc_of_integer(last - base));
    if (last > base) {
        doc_add(arena, &fields, "first_seq", doc_of_integer(base + 1));
        doc_add(arena, &fields, "last_seq", doc_of_integer(last));
    }
    doc_add(arena, &fields, "head",
            doc_of_text(arena_copy_text(arena, journal_hash_format(&info->last.head).text)));
    return fields;
}

const char *snapshot_range_text(struct arena *arena, const struct journal_info *info)
{
    if (info->last.sequence == info->base.sequence)
        return "no records";
    return arena_printf(arena, "records %" PRIu64 " to %" PRIu64, info->base.sequence + 1,
                        info->last.sequence);
}
