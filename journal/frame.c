#include "journal/frame.h"

#include <string.h>

#define FINGERPRINT_MASK 0xffffff
#define CHECKPOINT_FLAG JOURNAL_CLASS_COUNT
#define RAW_LIMIT_BYTES (JOURNAL_RECORD_LIMIT_BYTES + 2 * FRAME_RAW_BYTES)
#define LOOSE_LEVEL (-1) /* They do not last, and a commit waits for them. */
/* Records repeat each other in long runs between random UIDs. Lazy matching of long runs takes a
 * fifth off what zstd's default leaves, at two thirds of the time of the level that has it. */
static const struct {
    ZSTD_cParameter name;
    int value;
} SEALED_PARAMETERS[] = {{ZSTD_c_strategy, ZSTD_lazy},
                         {ZSTD_c_minMatch, 7},
                         {ZSTD_c_hashLog, 14},
                         {ZSTD_c_chainLog, 14},
                         {ZSTD_c_searchLog, 1}};

void frame_deinit(struct frame *frame)
{
    ARRAY_DEINIT(&frame->fingerprints);
    buffer_deinit(&frame->raw);
}

uint32_t frame_fingerprint(uint64_t tag)
{
    return (uint32_t)((tag ^ tag >> 24 ^ tag >> 48) & FINGERPRINT_MASK);
}

static int fingerprint_order(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

bool frame_has_fingerprint(const struct frame *frame, uint32_t fingerprint)
{
    return frame->fingerprints.count &&
           bsearch(&fingerprint, frame->fingerprints.items, frame->fingerprints.count,
                   sizeof(fingerprint), fingerprint_order);
}

static void mark_advance(struct journal_mark *mark, const struct journal_note *note)
{
    mark->time_ms = mark->sequence ? MAXIMUM(mark->time_ms, note->time_ms) : note->time_ms;
    mark->cycle = MAXIMUM(mark->cycle, note->cycle);
    mark->sequence++;
}

static void mark_chain(struct journal_mark *mark, struct bytes encoded)
{
    unsigned char link[sizeof(mark->head) + 8];

    memcpy(link, &mark->head, sizeof(mark->head));
    codec_store_big_endian(link + sizeof(mark->head), mark->sequence, 8);
    mark->head = codec_hash((struct bytes){(const char *)link, sizeof(link)}, encoded);
}

void frame_restart(struct frame *frame)
{
    /* One huge record must not hold its memory for ever. */
    if (frame->raw.capacity > 3 * FRAME_RAW_BYTES)
        frame_deinit(frame);
    buffer_clear(&frame->raw);
    frame->fingerprints.count = 0;
    frame->classes = 0;
    frame->before = frame->after;
}

void frame_append(struct frame *frame, struct bytes payload, const struct journal_note *note)
{
    struct buffer *raw = &frame->raw;
    size_t start = raw->size;

    codec_put_number(raw, note->record_class | (note->checkpoint ? CHECKPOINT_FLAG : 0U));
    codec_put_signed(raw, (int64_t)((uint64_t)note->time_ms - (uint64_t)frame->after.time_ms));
    codec_put_signed(raw, note->cycle);
    codec_put_bytes(raw, payload);
    mark_advance(&frame->after, note);
    mark_chain(&frame->after, (struct bytes){raw->data + start, raw->size - start});
    frame->classes |= JOURNAL_CLASS(note->record_class);
    if (note->checkpoint)
        frame->checkpoint = frame->after.sequence;
}

void frame_join(struct frame *frame, const struct frame *next)
{
    buffer_append(&frame->raw, next->raw.data, next->raw.size);
    ARRAY_EACH (fingerprint, &next->fingerprints)
        ARRAY_PUSH(&frame->fingerprints, *fingerprint);
    frame->classes |= next->classes;
    frame->after = next->after;
    frame->checkpoint = next->checkpoint;
}

static void put_fingerprints(struct buffer *out, struct fingerprint_list *list)
{
    uint32_t distinct = 0;

    ARRAY_SORT(list, fingerprint_order);
    for (uint32_t i = 0; i < list->count; i++)
        if (!distinct || list->items[i] != list->items[distinct - 1])
            list->items[distinct++] = list->items[i];
    list->count = distinct;
    codec_put_number(out, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        codec_put_number(out, list->items[i] - (i ? list->items[i - 1] : 0));
}

static void compress(const struct frame *frame, ZSTD_CCtx *compressor, bool lightly,
                     struct buffer *body)
{
    const bool tightly = frame->sealed && !lightly;
    size_t bound = ZSTD_compressBound(frame->raw.size);

    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    if (!tightly)
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, LOOSE_LEVEL);
    for (size_t i = 0; tightly && i < COUNT_OF(SEALED_PARAMETERS); i++)
        ZSTD_CCtx_setParameter(compressor, SEALED_PARAMETERS[i].name, SEALED_PARAMETERS[i].value);

    size_t size = ZSTD_compress2(compressor, buffer_reserve(body, bound), bound, frame->raw.data,
                                 frame->raw.size);
    memory_checked(ZSTD_isError(size) ? NULL : body); /* Nothing else can fail. */
    body->size += size;
}

void frame_encode(struct frame *frame, ZSTD_CCtx *compressor, bool lightly, struct buffer *header,
                  struct buffer *body)
{
    compress(frame, compressor, lightly, body);
    codec_put_mark(header, &frame->before);
    codec_put_mark(header, &frame->after);
    codec_put_number(header, frame->checkpoint);
    codec_put_number(header, frame->offset);
    codec_put_number(header, frame->raw.size);
    codec_put_number(header, frame->classes);
    codec_put_number(header, frame->sealed);
    put_fingerprints(header, &frame->fingerprints);
}

bool frame_decode_header(struct frame *frame, struct bytes header)
{
    struct decoder in = {.rest = header};
    uint64_t fingerprint = 0;

    frame_restart(frame);
    frame->before = codec_take_mark(&in);
    frame->after = codec_take_mark(&in);
    frame->checkpoint = codec_take_number(&in);
    frame->offset = codec_take_number(&in);
    frame->raw_bytes = codec_take_number(&in);
    frame->classes = (uint32_t)codec_take_number(&in);
    frame->sealed = codec_take_number(&in);
    for (uint64_t count = codec_take_number(&in); count && !in.failed; count--) {
        fingerprint += codec_take_number(&in);
        ARRAY_PUSH(&frame->fingerprints, (uint32_t)fingerprint);
    }
    return !in.failed && frame->before.sequence < frame->after.sequence &&
           frame->checkpoint <= frame->before.sequence + 1 && frame->raw_bytes <= RAW_LIMIT_BYTES;
}

bool frame_decode_body(struct frame *frame, ZSTD_DCtx *decompressor, struct bytes body)
{
    buffer_clear(&frame->raw);
    if (ZSTD_decompressDCtx(decompressor, buffer_reserve(&frame->raw, frame->raw_bytes),
                            frame->raw_bytes, body.data, body.size) != frame->raw_bytes)
        return false;
    frame->raw.size = frame->raw_bytes;

    struct frame_walk walk = frame_walk(frame);
    uint32_t classes = 0;

    while (frame_step(&walk)) {
        classes |= JOURNAL_CLASS(walk.entry.note.record_class);
        if (walk.entry.note.checkpoint != (walk.entry.sequence == frame->checkpoint))
            return false;
    }
    return !walk.in.failed && classes == frame->classes &&
           walk.mark.sequence == frame->after.sequence &&
           walk.mark.time_ms == frame->after.time_ms && walk.mark.cycle == frame->after.cycle;
}

struct frame_walk frame_walk(const struct frame *frame)
{
    return (struct frame_walk){.in.rest = buffer_bytes(&frame->raw), .mark = frame->before};
}

bool frame_step(struct frame_walk *walk)
{
    struct journal_note *note = &walk->entry.note;
    struct bytes start = walk->in.rest;

    if (!start.size)
        return false;

    uint64_t flags = codec_take_number(&walk->in);

    note->record_class = flags % JOURNAL_CLASS_COUNT;
    note->checkpoint = flags & CHECKPOINT_FLAG;
    note->time_ms =
        (int64_t)((uint64_t)walk->mark.time_ms + (uint64_t)codec_take_signed(&walk->in));
    note->cycle = codec_take_signed(&walk->in);
    walk->entry.payload = codec_take_bytes(&walk->in);
    walk->encoded = (struct bytes){start.data, start.size - walk->in.rest.size};
    mark_advance(&walk->mark, note);
    walk->entry.sequence = walk->mark.sequence;
    return !walk->in.failed;
}

void frame_chain(struct frame_walk *walk)
{
    mark_chain(&walk->mark, walk->encoded);
}
