/* writer.c - gathers records into frames, and commits them.
 *
 * No transaction is open between commits: the batch waits in memory, compressed. That is why
 * appending cannot fail, and why a failed commit can simply be tried again. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "journal/folder.h"
#include "journal/internal.h"
#include "journal/pages.h"

/* Bounds what opening reads and what a search steps over, when commits are tiny. */
#define LOOSE_FRAME_LIMIT 256
#define LARGE_COMMIT_BYTES ((size_t)64 << 10) /* As compressed. */

static struct packed_frame pack(struct journal_writer *writer, struct frame *frame)
{
    struct packed_frame packed = {.last = frame->after.sequence};

    frame_encode(frame, writer->compressor, writer->compresses_lightly, &packed.header,
                 &packed.body);
    buffer_shrink(&packed.body); /* It had room for the worst case. */
    return packed;
}

static uint64_t packed_cost_bytes(const struct packed_frame *packed)
{
    return store_cost_bytes(packed->header.size) + store_cost_bytes(packed->body.size);
}

static void packed_deinit(struct packed_frame *packed)
{
    buffer_deinit(&packed->header);
    buffer_deinit(&packed->body);
}

static size_t unsealed_bytes(const struct journal_writer *writer)
{
    return writer->loose.raw.size + writer->fresh.raw.size;
}

void writer_seal(struct journal_writer *writer)
{
    struct frame *frame = writer->loose.raw.size ? &writer->loose : &writer->fresh;

    if (!unsealed_bytes(writer))
        return;
    if (frame == &writer->loose)
        frame_join(frame, &writer->fresh);
    frame->sealed = true;
    frame->offset = writer->sealed_offset;

    struct packed_frame packed = pack(writer, frame);

    ARRAY_PUSH(&writer->sealed, packed);
    writer->sealed_offset += packed_cost_bytes(&packed);
    writer->loose_frames = 0;
    writer->loose.after = writer->fresh.after;
    frame_restart(&writer->loose);
    frame_restart(&writer->fresh);
}

uint64_t journal_append(struct journal_writer *writer, struct bytes payload,
                        const struct journal_note *note)
{
    ASSERT(payload.size <= JOURNAL_RECORD_LIMIT_BYTES && note->record_class < JOURNAL_CLASS_COUNT);
    /* A checkpoint starts a frame, so that pruning removes whole frames. */
    if (note->checkpoint || unsealed_bytes(writer) >= FRAME_RAW_BYTES)
        writer_seal(writer);
    frame_append(&writer->fresh, payload, note);
    writer->batch_bytes += payload.size;
    return writer->fresh.after.sequence;
}

void journal_add_tag(struct journal_writer *writer, uint64_t tag)
{
    ARRAY_PUSH(&writer->fresh.fingerprints, frame_fingerprint(tag));
}

void writer_witness(struct journal_writer *writer)
{
    int descriptor = store_descriptor(writer->store);
    struct pages_root root;
    struct stat status;
    struct error ignored;

    /* The commit stands whatever fails here; the witness then lags, which is allowed. */
    if (!pages_read_root(descriptor, &root, &ignored) || fstat(descriptor, &status))
        return;

    off_t needed = (off_t)(root.page_count * root.page_bytes);

    /* LMDB does not write pages that it added and freed again, which would look like truncation.
     * The witness must not promise a size that a loss of power could take back. */
    if (status.st_size < needed && !ftruncate(descriptor, needed) &&
        (writer->unsynced || !fdatasync(descriptor)))
        status.st_size = needed;
    writer->state.info.file_bytes = (uint64_t)status.st_size;
    if (writer->witness >= 0)
        witness_write(writer->witness,
                      &(struct witness){root.transaction, writer->state.info.last.sequence,
                                        (uint64_t)MINIMUM(needed, status.st_size), root.hash});
}

struct journal_change {
    const struct journal_state *state;
    store_edit *edit;
    void *context;
};

static void apply_change(struct journal_store *store, void *context)
{
    const struct journal_change *change = context;

    if (change->edit)
        change->edit(store, change->context);
    state_put(store, change->state);
}

/* Another handle on the writer's file; NULL if there can be none just now. */
static struct journal_store *open_twin(const struct journal_writer *writer)
{
    struct journal_store *twin;
    struct stat status;
    struct error unused;

    if (writer->witness < 0 || !journal_is_in_place(writer, &unused) ||
        !store_open(writer->directory, FOLDER_DATA,
                    writer->unsynced ? STORE_WRITE_UNSYNCED : STORE_WRITE, &twin, &unused))
        return NULL;
    if (!fstat(store_descriptor(twin), &status) && store_is_file(writer->store, &status))
        return twin;
    store_close(twin);
    return NULL;
}

/* LMDB keeps a copy of each page of its largest commit until it is closed, so a large one goes
 * through a handle of its own. After a failure that one stays, since it knows what state the file
 * is in. */
static bool commit_change(struct journal_writer *writer, struct journal_change *change, size_t size,
                          struct error *error)
{
    struct journal_store *twin =
        size > LARGE_COMMIT_BYTES && !writer->commit_failed ? open_twin(writer) : NULL;

    writer->commit_failed =
        !store_commit(twin ? twin : writer->store, apply_change, change, size, error);
    if (twin && writer->commit_failed) {
        store_close(writer->store);
        writer->store = twin;
    } else if (twin) {
        store_close(twin);
        store_map_afresh(writer->store);
    }
    return !writer->commit_failed;
}

bool writer_change(struct journal_writer *writer, const struct journal_state *state,
                   store_edit *edit, void *context, size_t size, struct error *error)
{
    struct journal_change change = {state, edit, context};

    if (!commit_change(writer, &change, size, error))
        return false;
    writer->state = *state;
    writer->state.info.used_bytes = state->end_offset - state->base_offset;
    writer_witness(writer);
    return true;
}

struct batch {
    const struct journal_writer *writer;
    struct packed_frame loose; /* Zeroed if every record is sealed. */
};

static void put_frame(struct journal_store *store, const struct packed_frame *packed)
{
    store_put(store, (struct blob_name){STORE_FRAMES, packed->last, FRAME_HEADER},
              buffer_bytes(&packed->header));
    store_put(store, (struct blob_name){STORE_FRAMES, packed->last, FRAME_BODY},
              buffer_bytes(&packed->body));
}

static void put_batch(struct journal_store *store, void *context)
{
    const struct batch *batch = context;
    const struct journal_writer *writer = batch->writer;

    if (writer->sealed.count)
        store_delete(store, STORE_FRAMES, writer->state.sealed + 1, UINT64_MAX, SIZE_MAX);
    ARRAY_EACH (packed, &writer->sealed)
        put_frame(store, packed);
    if (batch->loose.last)
        put_frame(store, &batch->loose);
}

static void close_batch(struct journal_writer *writer)
{
    ARRAY_EACH (packed, &writer->sealed)
        packed_deinit(packed);
    writer->sealed.count = 0;
    writer->loose_frames += writer->fresh.raw.size > 0;
    writer->batch_bytes = 0;
    frame_join(&writer->loose, &writer->fresh);
    frame_restart(&writer->fresh);
}

static bool commit_batch(struct journal_writer *writer, struct error *error)
{
    struct journal_state next = writer->state;
    struct batch batch = {.writer = writer};

    if (unsealed_bytes(writer) >= FRAME_RAW_BYTES || writer->loose_frames >= LOOSE_FRAME_LIMIT)
        writer_seal(writer);
    if (writer->sealed.count) {
        next.sealed = writer->fresh.before.sequence;
        next.end_offset = writer->sealed_offset;
    }
    if (writer->fresh.raw.size) {
        writer->fresh.sealed = false;
        writer->fresh.offset = next.end_offset;
        batch.loose = pack(writer, &writer->fresh);
        next.end_offset += packed_cost_bytes(&batch.loose);
    }
    next.info.last = writer->fresh.after;
    next.info.checkpoint = writer->fresh.checkpoint;

    size_t size = next.end_offset - MINIMUM(next.end_offset, writer->state.end_offset);
    bool committed = writer_change(writer, &next, put_batch, &batch, size, error);

    packed_deinit(&batch.loose);
    if (committed)
        close_batch(writer);
    return committed;
}

static void regain_ballast(struct journal_writer *writer)
{
    if (!writer->lacks_ballast || !folder_take_ballast(writer->directory))
        return;
    writer->lacks_ballast = false;
    writer->ceiling_bytes = 0;
}

/* What pruning has taken from the ballast is now free pages, which the next pruning needs too. */
static bool stays_below_ceiling(struct journal_writer *writer, struct error *error)
{
    uint64_t end_offset = MAXIMUM(writer->sealed_offset, writer->state.end_offset);

    if (!writer->ceiling_bytes || end_offset - writer->state.base_offset <= writer->ceiling_bytes)
        return true;
    regain_ballast(writer);
    return !writer->ceiling_bytes ||
           error_set(error, ERROR_FULL, "the disk is full, but for the room that pruning needs");
}

bool journal_is_in_place(const struct journal_writer *writer, struct error *error)
{
    struct stat named;

    if (writer->witness < 0) /* It has no name yet. */
        return true;
    if (stat(folder_path(writer->directory, FOLDER_DATA).text, &named))
        folder_error(error, errno, "find " FOLDER_DATA);
    else if (store_is_file(writer->store, &named))
        return true;
    else
        error_format(error, ERROR_IO, "another file has taken the place of " FOLDER_DATA);
    return journal_fail(error, writer->directory);
}

bool journal_commit(struct journal_writer *writer, struct error *error)
{
    if (!writer->sealed.count && !writer->fresh.raw.size)
        return true;
    if (!journal_is_in_place(writer, error))
        return false;
    if (!stays_below_ceiling(writer, error) || !commit_batch(writer, error))
        return journal_fail(error, writer->directory);
    regain_ballast(writer);
    return true;
}

void journal_writer_trim(struct journal_writer *writer)
{
    store_drop_pages(writer->store);
    buffer_shrink(&writer->fresh.raw);
    buffer_shrink(&writer->loose.raw);
    ZSTD_freeCCtx(writer->compressor);
    writer->compressor = memory_checked(ZSTD_createCCtx());
}

size_t journal_batch_bytes(const struct journal_writer *writer)
{
    return writer->batch_bytes;
}

const struct journal_info *journal_writer_info(const struct journal_writer *writer)
{
    return &writer->state.info;
}
