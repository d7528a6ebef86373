/* writer_open.c - creates a journal, or takes up an existing one where it ended. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/text.h"
#include "journal/folder.h"
#include "journal/internal.h"
#include "journal/pages.h"

static struct journal_writer *writer_allocate(const char *directory, bool unsynced)
{
    struct journal_writer *writer = NEW(struct journal_writer);

    writer->directory = memory_copy_text(directory);
    writer->lock = -1;
    writer->witness = -1;
    writer->unsynced = unsynced;
    writer->compressor = memory_checked(ZSTD_createCCtx());
    return writer;
}

void journal_writer_close(struct journal_writer *writer)
{
    if (!writer)
        return;
    store_close(writer->store);
    if (writer->witness >= 0)
        close(writer->witness);
    if (writer->lock >= 0) {
        unlinkat(writer->lock, FOLDER_UNPUBLISHED, 0);
        close(writer->lock);
    }
    ARRAY_EACH (packed, &writer->sealed) {
        buffer_deinit(&packed->header);
        buffer_deinit(&packed->body);
    }
    ARRAY_DEINIT(&writer->sealed);
    frame_deinit(&writer->loose);
    frame_deinit(&writer->fresh);
    ZSTD_freeCCtx(writer->compressor);
    free(writer->directory);
    free(writer);
}

static bool take_folder(struct journal_writer *writer, bool must_be_new, struct error *error)
{
    if (!folder_make(writer->directory, error) ||
        !folder_lock(writer->directory, &writer->lock, error))
        return false;
    if (must_be_new && journal_exists(writer->directory))
        return error_set(error, ERROR_REFUSED,
                         "the folder already holds a journal, which is never overwritten");
    return true;
}

/* Makes the end of the committed records the place where appending goes on. */
static void continue_at_end(struct journal_writer *writer)
{
    writer->fresh.before = writer->fresh.after = writer->state.info.last;
    writer->fresh.checkpoint = writer->state.info.checkpoint;
    if (writer->loose_frames)
        return;
    writer->loose.before = writer->loose.after = writer->state.info.last;
    writer->sealed_offset = writer->state.end_offset;
}

static bool start_file(struct journal_writer *writer, const struct journal_info *origin,
                       struct error *error)
{
    struct journal_state state = {
        .info = {JOURNAL_FORMAT, origin->mode, .base = origin->base, .last = origin->base},
        .sealed = origin->base.sequence,
    };

    memcpy(state.info.cluster, origin->cluster, sizeof(origin->cluster));
    unlinkat(writer->lock, FOLDER_UNPUBLISHED, 0);
    unlinkat(writer->lock, FOLDER_MARKER, 0);
    if (!store_open(writer->directory, FOLDER_UNPUBLISHED,
                    writer->unsynced ? STORE_WRITE_UNSYNCED : STORE_WRITE, &writer->store, error) ||
        !writer_change(writer, &state, NULL, NULL, 0, error))
        return false;
    continue_at_end(writer);
    return true;
}

static bool open_witness(struct journal_writer *writer, struct error *error)
{
    writer->witness = openat(writer->lock, FOLDER_WITNESS, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (writer->witness < 0)
        return folder_fail(error, errno, "open " FOLDER_WITNESS);
    writer_witness(writer);
    /* Without a witness, a file whose last pages were never written would count as truncated. */
    return writer->unsynced || (!fdatasync(writer->witness) && !fsync(writer->lock)) ||
           folder_fail(error, errno, "sync " FOLDER_WITNESS);
}

static bool publish(struct journal_writer *writer, bool durably, struct error *error)
{
    if ((durably && fdatasync(store_descriptor(writer->store))) ||
        renameat(writer->lock, FOLDER_UNPUBLISHED, writer->lock, FOLDER_DATA) ||
        (durably && fsync(writer->lock)))
        return folder_fail(error, errno, "create " FOLDER_DATA);
    return open_witness(writer, error);
}

bool writer_publish(struct journal_writer *writer, struct error *error)
{
    return publish(writer, true, error);
}

bool writer_create(const char *directory, const struct journal_info *origin,
                   struct journal_writer **writer, struct error *error)
{
    struct journal_writer *created = writer_allocate(directory, true);

    if (!take_folder(created, true, error) || !start_file(created, origin, error)) {
        journal_writer_close(created);
        return false;
    }
    *writer = created;
    return true;
}

static const char *mode_name(enum journal_mode mode)
{
    return mode == JOURNAL_MODE_SHADOW ? "dry run" : "real run";
}

static bool claim(struct journal_info *info, const struct journal_options *options,
                  struct error *error)
{
    const char *cluster = options->cluster && *options->cluster ? options->cluster : info->cluster;

    if (strlen(cluster) >= sizeof(info->cluster))
        return error_set(error, ERROR_INPUT, "the cluster's identity is too long");
    if (*info->cluster && !text_equal(info->cluster, cluster))
        return error_set(error, ERROR_REFUSED, "it belongs to cluster %s, and this is cluster %s",
                         info->cluster, cluster);
    if (info->mode && options->mode && info->mode != options->mode)
        return error_set(error, ERROR_REFUSED,
                         "it records a %s, and this is a %s: use another folder",
                         mode_name(info->mode), mode_name(options->mode));
    memmove(info->cluster, cluster, strlen(cluster) + 1);
    if (options->mode)
        info->mode = options->mode;
    return true;
}

static bool load_loose_frames(struct journal_writer *writer, struct journal_reader *reader,
                              struct error *error)
{
    struct frame frame = {0};
    bool loaded = true;

    for (uint64_t done = writer->state.sealed; done < writer->state.info.last.sequence;
         done = frame.after.sequence) {
        loaded = reader_load(reader, done + 1, WITH_RECORDS, &frame, error);
        if (!loaded)
            break;
        if (!writer->loose_frames++) {
            writer->loose.before = frame.before;
            writer->sealed_offset = frame.offset;
        }
        frame_join(&writer->loose, &frame);
    }
    frame_deinit(&frame);
    return loaded;
}

/* LMDB would follow a damaged free list and write over records. */
static bool check_pages(const struct journal_writer *writer, struct error *error)
{
    int descriptor = store_descriptor(writer->store);
    struct pages_root root;

    if (folder_has(writer->directory, FOLDER_MARKER))
        error_format(error, ERROR_CORRUPT, "the last writer met a damaged page");
    else if (pages_read_root(descriptor, &root, error) &&
             pages_check(descriptor, &root, PAGES_EDGES, error))
        return true;
    return error_wrap(error, "cannot go on after record %" PRIu64,
                      writer->state.info.last.sequence);
}

static bool resume(struct journal_writer *writer, const struct journal_options *options,
                   struct error *error)
{
    struct journal_reader *reader;

    if (!reader_open(writer->directory, &reader, error))
        return false;
    writer->state = reader->state;

    /* A cluster or mode that is new to the journal is stored by the next commit. */
    bool loaded =
        claim(&writer->state.info, options, error) && load_loose_frames(writer, reader, error);

    journal_reader_close(reader);
    continue_at_end(writer);
    return loaded &&
           store_open(writer->directory, FOLDER_DATA,
                      writer->unsynced ? STORE_WRITE_UNSYNCED : STORE_WRITE, &writer->store,
                      error) &&
           check_pages(writer, error) && open_witness(writer, error);
}

static bool open_or_create(struct journal_writer *writer, const struct journal_options *options,
                           struct error *error)
{
    struct journal_info origin = {0};

    if (options->must_exist && !journal_exists(writer->directory))
        return error_set(error, ERROR_NOT_FOUND, "there is no journal in this folder");
    if (!take_folder(writer, options->must_be_new, error))
        return false;
    if (journal_exists(writer->directory))
        return resume(writer, options, error);
    return claim(&origin, options, error) && start_file(writer, &origin, error) &&
           publish(writer, !writer->unsynced, error);
}

bool journal_writer_open(const struct journal_options *options, struct journal_writer **writer,
                         struct error *error)
{
    struct journal_writer *opened = writer_allocate(options->directory, options->unsynced);

    if (!open_or_create(opened, options, error)) {
        journal_writer_close(opened);
        return journal_fail(error, options->directory);
    }
    opened->compresses_lightly = options->compresses_lightly;
    opened->lacks_ballast = !opened->unsynced;
    *writer = opened;
    return true;
}
