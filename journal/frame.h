/* frame.h - a run of records, stored as two blobs that are numbered by its last record: a header,
 * which is all that a search reads, and the records compressed with zstd.
 *
 * A small commit is stored as a *loose* frame. Once enough have gathered, a later commit replaces
 * them with one *sealed* frame, so that a trickle of events ends up as compact as a flood. */
#ifndef TEPHRA_JOURNAL_FRAME_H
#define TEPHRA_JOURNAL_FRAME_H

#include <zstd.h>

#include "core/base/array.h"
#include "journal/codec.h"
#include "journal/reader.h"

/* A frame is sealed when its records reach this size. A record is never split. */
#define FRAME_RAW_BYTES ((size_t)256 << 10)

enum {
    FRAME_HEADER,
    FRAME_BODY
}; /* The parts of its blobs' names. */

/* Tags cut to 24 bits: with a thousand in a frame, one frame in 17,000 is read in vain. */
struct fingerprint_list ARRAY_OF(uint32_t);

struct frame {
    struct journal_mark before;
    struct journal_mark after;
    uint64_t
        checkpoint; /* The last that starts at or before its first record; none starts later. */
    uint64_t offset;
    uint64_t raw_bytes;
    uint32_t classes;
    bool sealed;
    struct fingerprint_list fingerprints; /* Sorted, once it has been encoded or decoded. */
    struct buffer raw;
};

void frame_deinit(struct frame *frame);

uint32_t frame_fingerprint(uint64_t tag);
bool frame_has_fingerprint(const struct frame *frame, uint32_t fingerprint);

/* Empties a frame, to be filled from its own `after` on. */
void frame_restart(struct frame *frame);
void frame_append(struct frame *frame, struct bytes payload, const struct journal_note *note);
/* Adds the records of the frame that follows it. */
void frame_join(struct frame *frame, const struct frame *next);
void frame_encode(struct frame *frame, ZSTD_CCtx *compressor, bool lightly, struct buffer *header,
                  struct buffer *body);

MUST_CHECK bool frame_decode_header(struct frame *frame, struct bytes header);
/* Fills `raw`, and checks that the records in it are well formed and are those of the header. */
MUST_CHECK bool frame_decode_body(struct frame *frame, ZSTD_DCtx *decompressor, struct bytes body);

/* Steps through the records of a frame whose body is decoded. */
struct frame_walk {
    struct decoder in;
    struct journal_mark mark; /* After the current record. The head moves only by frame_chain(). */
    struct journal_entry entry;
    struct bytes encoded;
};

struct frame_walk frame_walk(const struct frame *frame);
bool frame_step(struct frame_walk *walk);
/* Extends walk->mark.head by the current record. */
void frame_chain(struct frame_walk *walk);

#endif
