/* summary.c - the blob that outlives pruning. It is numbered by the last record that it covers. */
#include <inttypes.h>

#include "journal/internal.h"

struct summary_edit {
    uint64_t number;
    struct buffer compressed;
};

static void put_summary(struct journal_store *store, void *context)
{
    const struct summary_edit *edit = context;

    store_delete(store, STORE_SUMMARY, 0, UINT64_MAX, SIZE_MAX);
    if (edit->compressed.size)
        store_put(store, (struct blob_name){STORE_SUMMARY, edit->number, 0},
                  buffer_bytes(&edit->compressed));
}

bool writer_rebase(struct journal_writer *writer, const struct journal_mark *base,
                   uint64_t base_offset, struct bytes summary, struct error *error)
{
    struct summary_edit edit = {.number = base->sequence};
    struct journal_state next = writer->state;

    ASSERT(summary.size <= JOURNAL_RECORD_LIMIT_BYTES);
    if (summary.size) {
        size_t bound = ZSTD_compressBound(summary.size);

        edit.compressed.size =
            ZSTD_compressCCtx(writer->compressor, buffer_reserve(&edit.compressed, bound), bound,
                              summary.data, summary.size, ZSTD_CLEVEL_DEFAULT);
        ASSERT(!ZSTD_isError(edit.compressed.size));
    }
    next.info.base = *base;
    next.base_offset = base_offset;
    next.has_summary = summary.size > 0;

    bool committed = writer_change(writer, &next, put_summary, &edit, edit.compressed.size, error);

    buffer_deinit(&edit.compressed);
    return committed;
}

static bool load(struct journal_reader *reader, struct buffer *summary)
{
    const struct buffer *blob = &reader->blob;
    uint64_t base = reader->state.info.base.sequence;
    struct blob_name name = {STORE_SUMMARY, base, 0};

    if (!store_get(reader->store, &name, &reader->blob) || name.number != base)
        return false;

    unsigned long long size = ZSTD_getFrameContentSize(blob->data, blob->size);

    if (size > JOURNAL_RECORD_LIMIT_BYTES ||
        ZSTD_decompressDCtx(reader->decompressor, buffer_reserve(summary, size), size, blob->data,
                            blob->size) != size)
        return false;
    summary->size += size;
    return true;
}

bool journal_read_summary(struct journal_reader *reader, struct buffer *summary,
                          struct error *error)
{
    uint64_t base = reader->state.info.base.sequence;
    struct journal_state latest;

    if (!reader->state.has_summary || load(reader, summary))
        return true;
    if (state_load(reader->store, &latest, error) && latest.info.base.sequence != base)
        reader_pruned(&latest.info, "what was being read", error);
    else
        error_format(error, ERROR_CORRUPT,
                     "the summary of the pruned records up to record %" PRIu64 " is damaged", base);
    return journal_fail(error, reader->directory);
}
