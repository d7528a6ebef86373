/* reader.c - opens a journal, checks that its file is whole, and loads frames. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/timestamp.h"
#include "journal/folder.h"
#include "journal/internal.h"
#include "journal/pages.h"

/* Sealing can replace a frame between the reads of its parts, but only once. */
#define LOAD_ATTEMPTS 3
/* LMDB does not write pages that one commit both adds and frees, and the writer extends the file
 * over them only afterwards. */
#define UNWRITTEN_LIMIT_BYTES ((uint64_t)64 << 20)

/* The file as seen from outside LMDB. */
struct journal_scan {
    struct witness witness; /* Zeroed if there is none. */
    struct pages_root root;
    struct stat status;
};

static bool survey_take(const char *directory, struct journal_scan *survey, struct error *error)
{
    /* In this order, a running writer can only make the file look ahead of what describes it. */
    if (!witness_read(directory, &survey->witness))
        survey->witness = (struct witness){0};

    int descriptor = open(folder_path(directory, FOLDER_DATA).text, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR)
        return folder_fail(error, errno, "open " FOLDER_DATA);
    if (descriptor < 0 && folder_has(directory, FOLDER_WITNESS))
        return error_set(error, ERROR_CORRUPT, FOLDER_DATA " is missing");
    if (descriptor < 0)
        return error_set(error, ERROR_NOT_FOUND, "there is no journal in this folder");

    bool taken =
        pages_read_root(descriptor, &survey->root, error) &&
        (!fstat(descriptor, &survey->status) || folder_fail(error, errno, "examine " FOLDER_DATA));

    close(descriptor);
    return taken;
}

static bool survey_check(const struct journal_scan *survey, struct error *error)
{
    const struct witness *witness = &survey->witness;
    uint64_t size = (uint64_t)survey->status.st_size;
    uint64_t needed = survey->root.page_count * survey->root.page_bytes;

    if (size < witness->file_bytes ||
        size + (witness->transaction ? UNWRITTEN_LIMIT_BYTES : 0) < needed)
        return error_set(error, ERROR_CORRUPT,
                         FOLDER_DATA " is truncated to %" PRIu64 " of %" PRIu64 " bytes", size,
                         MAXIMUM(needed, witness->file_bytes));
    if (survey->root.transaction < witness->transaction)
        return error_set(error, ERROR_CORRUPT, FOLDER_DATA " has lost its latest commits");
    if (survey->root.transaction == witness->transaction &&
        !journal_hash_equal(&survey->root.hash, &witness->root))
        return error_set(error, ERROR_CORRUPT, "the header of " FOLDER_DATA " is damaged");
    return true;
}

static bool recall_records(const struct journal_reader *reader, struct frame *frame)
{
    for (size_t i = 0; i < COUNT_OF(reader->unpacked); i++) {
        const struct unpacked_frame *known = &reader->unpacked[i];

        if (known->first == frame->before.sequence + 1 &&
            journal_hash_equal(&known->head, &frame->after.head)) {
            buffer_append(&frame->raw, known->raw.data, known->raw.size);
            return true;
        }
    }
    return false;
}

/* One huge record must not hold its memory for ever. */
static void remember_records(struct journal_reader *reader, const struct frame *frame)
{
    if (frame->raw.size > 3 * FRAME_RAW_BYTES)
        return;

    struct unpacked_frame *oldest =
        &reader->unpacked[reader->unpacked_count++ % COUNT_OF(reader->unpacked)];

    oldest->first = frame->before.sequence + 1;
    oldest->head = frame->after.head;
    buffer_clear(&oldest->raw);
    buffer_append(&oldest->raw, frame->raw.data, frame->raw.size);
}

static bool load_once(struct journal_reader *reader, uint64_t sequence, enum frame_depth depth,
                      struct frame *frame)
{
    struct blob_name name = {STORE_FRAMES, sequence, FRAME_HEADER};

    if (!store_get(reader->store, &name, &reader->blob) ||
        !frame_decode_header(frame, buffer_bytes(&reader->blob)) ||
        frame->before.sequence >= sequence || frame->after.sequence < sequence ||
        frame->after.sequence != name.number)
        return false;
    if (depth == HEADER_ONLY || recall_records(reader, frame))
        return true;
    name.part = FRAME_BODY;
    if (!store_get(reader->store, &name, &reader->blob) || name.number != frame->after.sequence ||
        !frame_decode_body(frame, reader->decompressor, buffer_bytes(&reader->blob)))
        return false;
    remember_records(reader, frame);
    return true;
}

/* Adds to a fault of the whole file how far its records can still be read. */
static void name_first_bad_record(struct journal_reader *reader, const struct witness *witness,
                                  struct error *error)
{
    const struct journal_info *info = &reader->state.info;
    const struct error cause = *error;
    struct frame frame = {0};

    if (!reader->store || !state_load(reader->store, &reader->state, error)) {
        error_format(error, ERROR_CORRUPT, "damaged from its first record on: %s", cause.message);
        return;
    }

    uint64_t good = info->base.sequence;

    while (good < info->last.sequence && load_once(reader, good + 1, WITH_RECORDS, &frame))
        good = frame.after.sequence;
    frame_deinit(&frame);
    if (good < MAXIMUM(info->last.sequence, witness->sequence))
        error_format(error, ERROR_CORRUPT, "record %" PRIu64 " is damaged or lost: %s", good + 1,
                     cause.message);
    else
        error_format(error, ERROR_CORRUPT, "damaged after record %" PRIu64 ": %s", good,
                     cause.message);
}

static bool refresh(struct journal_reader *reader, struct error *error)
{
    if (store_is_mounted(reader->store))
        return state_load(reader->store, &reader->state, error);

    struct journal_scan survey;
    bool sound = survey_take(reader->directory, &survey, error);

    if (sound && reader->store && !store_is_file(reader->store, &survey.status))
        return error_set(error, ERROR_REFUSED, "another journal has taken its place");
    if (sound) {
        struct error open_error;

        sound = survey_check(&survey, error);
        /* Also if it is not sound, to see how much is left. */
        if (!reader->store && !store_open(reader->directory, FOLDER_DATA, STORE_READ,
                                          &reader->store, sound ? error : &open_error))
            sound = false;
    }
    if (sound && state_load(reader->store, &reader->state, error)) {
        reader->state.info.file_bytes = (uint64_t)survey.status.st_size;
        return true;
    }
    if (error->kind == ERROR_CORRUPT)
        name_first_bad_record(reader, &survey.witness, error);
    return false;
}

bool reader_open(const char *directory, struct journal_reader **reader, struct error *error)
{
    struct journal_reader *opened = NEW(struct journal_reader);

    opened->directory = memory_copy_text(directory);
    opened->store = store_open_mounted(directory);
    opened->decompressor = memory_checked(ZSTD_createDCtx());
    if (!refresh(opened, error)) {
        journal_reader_close(opened);
        return false;
    }
    *reader = opened;
    return true;
}

bool journal_reader_open(const char *directory, struct journal_reader **reader, struct error *error)
{
    return reader_open(directory, reader, error) || journal_fail(error, directory);
}

void journal_reader_close(struct journal_reader *reader)
{
    if (!reader)
        return;
    store_close(reader->store);
    ZSTD_freeDCtx(reader->decompressor);
    buffer_deinit(&reader->blob);
    for (size_t i = 0; i < COUNT_OF(reader->unpacked); i++)
        buffer_deinit(&reader->unpacked[i].raw);
    free(reader->directory);
    free(reader);
}

bool journal_refresh(struct journal_reader *reader, struct error *error)
{
    return refresh(reader, error) || journal_fail(error, reader->directory);
}

const struct journal_info *journal_reader_info(const struct journal_reader *reader)
{
    return &reader->state.info;
}

const char *journal_reader_directory(const struct journal_reader *reader)
{
    return reader->directory;
}

void reader_pruned(const struct journal_info *info, const char *what, struct error *error)
{
    error_format(
        error, ERROR_PRUNED,
        "%s has been pruned: history begins at record %" PRIu64 ", after cycle %" PRId64 " and %s",
        what, info->base.sequence + 1, info->base.cycle, time_format(info->base.time_ms).text);
}

/* A record cannot be read: either the writer has pruned it, or it is damaged. */
static bool explain_absence(struct journal_reader *reader, uint64_t sequence, struct error *error)
{
    struct journal_state latest = reader->state;
    char what[32];

    snprintf(what, sizeof(what), "record %" PRIu64, sequence);
    if (sequence <= latest.info.base.sequence ||
        (state_load(reader->store, &latest, error) && sequence <= latest.info.base.sequence)) {
        reader_pruned(&latest.info, what, error);
        return false;
    }
    return error_set(error, ERROR_CORRUPT, "%s is damaged", what);
}

bool reader_load(struct journal_reader *reader, uint64_t sequence, enum frame_depth depth,
                 struct frame *frame, struct error *error)
{
    for (int i = 0; i < LOAD_ATTEMPTS && sequence > reader->state.info.base.sequence; i++)
        if (load_once(reader, sequence, depth, frame))
            return true;
    return explain_absence(reader, sequence, error);
}
