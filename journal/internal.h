/* internal.h - the reader and the writer, as the rest of journal/ sees them.
 *
 * Errors from these functions do not name the folder; the public ones add it. */
#ifndef TEPHRA_JOURNAL_INTERNAL_H
#define TEPHRA_JOURNAL_INTERNAL_H

#include "journal/frame.h"
#include "journal/state.h"
#include "journal/upkeep.h"

#define journal_fail(error, directory) error_wrap(error, "journal %s", directory)

struct journal_reader {
    char *directory;
    struct journal_store *store;
    struct journal_state state;
    ZSTD_DCtx *decompressor;
    struct buffer blob;
    /* The frames that were unpacked last. A cursor that reads ahead of another then costs a copy.
     */
    struct unpacked_frame {
        uint64_t first;
        struct journal_hash head; /* After its last record, so it stands for all of them. */
        struct buffer raw;
    } unpacked[4];
    size_t unpacked_count; /* Ever. */
};

enum frame_depth {
    HEADER_ONLY,
    WITH_RECORDS
};

MUST_CHECK bool reader_open(const char *directory, struct journal_reader **reader,
                            struct error *error);
/* Loads the frame that holds a record. If the writer has sealed it since the last refresh, it also
 * holds records that the reader must not show yet. */
MUST_CHECK bool reader_load(struct journal_reader *reader, uint64_t sequence,
                            enum frame_depth depth, struct frame *frame, struct error *error);
/* Sets ERROR_PRUNED, and says what remains. */
void reader_pruned(const struct journal_info *info, const char *what, struct error *error);

/* A value of a frame that never falls from one frame to the next. */
typedef int64_t frame_measure(const struct frame *frame);

/* Loads the first frame whose measure is at least `least`, if there is one. */
MUST_CHECK bool reader_search(struct journal_reader *reader, frame_measure *measure, int64_t least,
                              enum frame_depth depth, struct frame *frame, bool *found,
                              struct error *error);

/* The latest time of the records that precede the first at or after `time_ms`; 0 if there is none.
 */
MUST_CHECK bool reader_time_before(struct journal_reader *reader, int64_t time_ms,
                                   int64_t *before_ms, struct error *error);

/* A frame that is encoded but not yet committed. */
struct packed_frame {
    uint64_t last;
    struct buffer header;
    struct buffer body;
};

struct packed_frame_list ARRAY_OF(struct packed_frame);

struct journal_writer {
    char *directory;
    int lock;
    int witness; /* -1 until the journal is published. */
    bool unsynced;
    bool lacks_ballast;
    uint64_t ceiling_bytes; /* While it does: the used bytes at which the disk was full, or 0. */
    struct journal_store *store;
    ZSTD_CCtx *compressor;
    bool compresses_lightly;
    struct journal_state state; /* As committed. */

    /* In the order of their records. */
    struct packed_frame_list sealed; /* Since the last commit; they replace all loose frames. */
    struct frame loose;              /* What the loose frames hold, unless that is in `sealed`. */
    struct frame fresh;              /* Appended since the last commit or seal. */
    uint32_t loose_frames;
    uint64_t sealed_offset; /* Where the next sealed frame begins. */
    size_t batch_bytes;
    bool commit_failed; /* The last one. */
};

/* Starts a journal that continues from origin->base. Nobody sees it until it is published, and
 * closing it before that removes it. */
MUST_CHECK bool writer_create(const char *directory, const struct journal_info *origin,
                              struct journal_writer **writer, struct error *error);
MUST_CHECK bool writer_publish(struct journal_writer *writer, struct error *error);
/* Ends the current frame. */
void writer_seal(struct journal_writer *writer);
/* Commits an edit, which may be NULL, together with the state that it leads to. */
MUST_CHECK bool writer_change(struct journal_writer *writer, const struct journal_state *state,
                              store_edit *edit, void *context, size_t size, struct error *error);
/* Replaces the summary and the beginning of history in one commit. */
MUST_CHECK bool writer_rebase(struct journal_writer *writer, const struct journal_mark *base,
                              uint64_t base_offset, struct bytes summary, struct error *error);
/* Records the latest commit beside the file. */
void writer_witness(struct journal_writer *writer);

#endif
