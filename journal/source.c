/* A request is TABLE-NUMBER-PART. A reply is the blob, then its number and the commit that it was
 * read from, as 8 bytes each. */
#include "journal/source.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "journal/codec.h"
#include "journal/internal.h"

#define WRITER_REQUEST "writer" /* It has a reply, which is empty, if there is one. */
#define TRAILER_BYTES 16

static struct journal_source *mounted;

void journal_mount(struct journal_source *source)
{
    source->next = mounted;
    mounted = source;
}

void journal_unmount(const struct journal_source *source)
{
    for (struct journal_source **link = &mounted; *link; link = &(*link)->next)
        if (*link == source) {
            *link = source->next;
            return;
        }
}

const struct journal_source *source_named(const char *name)
{
    const struct journal_source *source = mounted;

    while (source && !text_equal(source->name, name))
        source = source->next;
    return source;
}

bool source_has_writer(const struct journal_source *source)
{
    struct buffer reply = {0};
    const bool has_writer = source->fetch(source->context, WRITER_REQUEST, &reply);

    buffer_deinit(&reply);
    return has_writer;
}

bool source_get(const struct journal_source *source, struct blob_name *name, struct buffer *out,
                uint64_t *transaction)
{
    char request[48];

    snprintf(request, sizeof(request), "%d-%" PRIu64 "-%d", name->table, name->number, name->part);
    if (!source->fetch(source->context, request, out) || out->size < TRAILER_BYTES)
        return false;
    out->size -= TRAILER_BYTES;

    const unsigned char *trailer = (const unsigned char *)out->data + out->size;

    name->number = codec_load_big_endian(trailer, 8);
    *transaction = codec_load_big_endian(trailer + 8, 8);
    return true;
}

static bool parse_request(const char *request, struct blob_name *name)
{
    struct arena arena = {0};
    const struct text_list parts = text_split(&arena, request, '-');
    int64_t table = 0, number = 0, part = 0;
    const bool parsed = parts.count == 3 && text_to_integer(parts.items[0], &table) &&
                        text_to_integer(parts.items[1], &number) &&
                        text_to_integer(parts.items[2], &part) && table <= UINT8_MAX &&
                        part <= UINT8_MAX;

    arena_deinit(&arena);
    *name = (struct blob_name){(enum store_table)table, (uint64_t)number, (uint8_t)part};
    return parsed;
}

bool journal_fetch(struct journal_reader *reader, const char *request, struct buffer *reply)
{
    unsigned char trailer[TRAILER_BYTES];
    struct blob_name name;

    buffer_clear(reply);
    if (text_equal(request, WRITER_REQUEST))
        return journal_has_writer(reader->directory);
    if (!parse_request(request, &name) || !store_get(reader->store, &name, reply))
        return false;
    codec_store_big_endian(trailer, name.number, 8);
    codec_store_big_endian(trailer + 8, store_transaction(reader->store), 8);
    buffer_append(reply, trailer, sizeof(trailer));
    return true;
}
