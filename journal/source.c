/* A request is TABLE-NUMBER-PART-COUNT: that blob, and up to COUNT - 1 of the same part after it.
 * A reply is, for each, three numbers of 8 bytes and then the blob: its number, the commit that it
 * was read from, and its size.
 *
 * Opening a history reads every frame's header, and a round trip for each would take minutes. So
 * while headers are read in order, each request asks for twice as many as the last. One that was
 * read ahead is used once: if a writer has replaced its frame, the reader's next try asks afresh.
 */
#include "journal/source.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "journal/codec.h"
#include "journal/internal.h"

#define WRITER_REQUEST "writer" /* It has a reply, which is empty, if there is one. */
#define PREFIX_BYTES 24
#define AHEAD_LIMIT_BLOBS 1024
#define AHEAD_LIMIT_BYTES ((size_t)1 << 20)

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

/* Takes the first blob off a reply. */
static bool take_blob(struct bytes *reply, struct blob_name *name, struct buffer *out,
                      uint64_t *transaction)
{
    const unsigned char *prefix = (const unsigned char *)reply->data;
    const uint64_t size = reply->size < PREFIX_BYTES ? 0 : codec_load_big_endian(prefix + 16, 8);

    if (reply->size < PREFIX_BYTES || size > reply->size - PREFIX_BYTES)
        return false;
    name->number = codec_load_big_endian(prefix, 8);
    *transaction = codec_load_big_endian(prefix + 8, 8);
    buffer_clear(out);
    buffer_append(out, reply->data + PREFIX_BYTES, size);
    *reply = (struct bytes){reply->data + PREFIX_BYTES + size, reply->size - PREFIX_BYTES - size};
    return true;
}

static bool fetch_blobs(const struct journal_source *source, const struct blob_name *name,
                        unsigned count, struct buffer *reply, struct bytes *unread)
{
    char request[64];

    snprintf(request, sizeof(request), "%d-%" PRIu64 "-%d-%u", name->table, name->number,
             name->part, count);

    const bool fetched = source->fetch(source->context, request, reply);

    *unread = fetched ? buffer_bytes(reply) : (struct bytes){0};
    return fetched;
}

bool source_get(struct source_link *link, struct blob_name *name, struct buffer *out,
                uint64_t *transaction)
{
    if (name->table != STORE_FRAMES || name->part != FRAME_HEADER) {
        struct bytes unread;

        return fetch_blobs(link->source, name, 1, &link->reply, &unread) &&
               take_blob(&unread, name, out, transaction);
    }

    const bool in_order = link->batch && name->number == link->last_header + 1;

    if (!in_order || !link->unread_headers.size) {
        link->batch = in_order ? MINIMUM(2 * link->batch, AHEAD_LIMIT_BLOBS) : 1;
        if (!fetch_blobs(link->source, name, link->batch, &link->headers, &link->unread_headers))
            return false;
    }
    if (!take_blob(&link->unread_headers, name, out, transaction))
        return false;
    link->last_header = name->number;
    return true;
}

static bool parse_request(const char *request, struct blob_name *name, int64_t *count)
{
    struct arena arena = {0};
    const struct text_list parts = text_split(&arena, request, '-');
    int64_t table = 0, number = 0, part = 0;
    const bool parsed =
        parts.count == 4 && text_to_integer(parts.items[0], &table) &&
        text_to_integer(parts.items[1], &number) && text_to_integer(parts.items[2], &part) &&
        text_to_integer(parts.items[3], count) && table <= UINT8_MAX && part <= UINT8_MAX;

    arena_deinit(&arena);
    *name = (struct blob_name){(enum store_table)table, (uint64_t)number, (uint8_t)part};
    return parsed;
}

bool journal_fetch(struct journal_reader *reader, const char *request, struct buffer *reply)
{
    struct blob_name name;
    int64_t count = 0;

    buffer_clear(reply);
    if (text_equal(request, WRITER_REQUEST))
        return journal_has_writer(reader->directory);
    if (!parse_request(request, &name, &count))
        return false;
    for (; count-- > 0 && reply->size < AHEAD_LIMIT_BYTES &&
           store_get(reader->store, &name, &reader->blob);
         name.number++) {
        unsigned char prefix[PREFIX_BYTES];

        codec_store_big_endian(prefix, name.number, 8);
        codec_store_big_endian(prefix + 8, store_transaction(reader->store), 8);
        codec_store_big_endian(prefix + 16, reader->blob.size, 8);
        buffer_append(reply, prefix, sizeof(prefix));
        buffer_append(reply, reader->blob.data, reader->blob.size);
    }
    return reply->size > 0;
}
