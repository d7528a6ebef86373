#include "core/record/pack.h"

#include <string.h>

/* msgpack-c's packer and parser are templates. Filling them in ourselves writes straight into a
 * buffer, and reads straight into a document while checking each declared count. */
#define MSGPACK_EMBED_STACK_SIZE (DOC_DEPTH_LIMIT + 8) /* A record wraps its documents. */
#include <msgpack/pack_define.h>
#include <msgpack/timestamp.h>
#include <msgpack/unpack_define.h>

#define HEADER_LIMIT_BYTES 9 /* With a number's value. */

static inline int append(char **end, const void *data, size_t size)
{
    memcpy(*end, data, size);
    *end += size;
    return 0;
}

#define msgpack_pack_inline_func(name) __attribute__((unused)) static inline int put##name
#define msgpack_pack_inline_func_cint(name) msgpack_pack_inline_func(name)
#define msgpack_pack_inline_func_fixint(name) msgpack_pack_inline_func(_fix##name)
#define msgpack_pack_user char **
#define msgpack_pack_append_buffer(end, data, size) return append(end, data, size)
#define msgpack_pack_ext put_ext /* The template calls this one by its name in the library. */
#include <msgpack/pack_template.h>

/* Where the next value goes, with room for its header and `size` more. */
static inline char *value_begin(struct buffer *out, size_t size)
{
    size += HEADER_LIMIT_BYTES;
    return size <= out->capacity - out->size ? out->data + out->size : buffer_reserve(out, size);
}

static inline void value_end(struct buffer *out, const char *end)
{
    out->size = (size_t)(end - out->data);
}

__attribute__((always_inline)) static inline void pack_string(struct buffer *out, const char *text,
                                                              size_t length)
{
    char *end = value_begin(out, length);

    put_str(&end, length);
    value_end(out, end + length);
    short_copy(end, text, length);
}

void pack_sized_text(struct buffer *out, struct bytes text)
{
    pack_string(out, text.data, text.size);
}

void pack_text(struct buffer *out, const char *text)
{
    pack_string(out, text, strlen(text));
}

void pack_text_member(struct buffer *out, struct bytes key, const char *text)
{
    const size_t length = strlen(text);
    char *end = value_begin(out, key.size + HEADER_LIMIT_BYTES + length);

    put_str(&end, key.size);
    short_copy(end, key.data, key.size);
    end += key.size;
    put_str(&end, length);
    value_end(out, end + length);
    short_copy(end, text, length);
}

void pack_bytes(struct buffer *out, struct bytes bytes)
{
    char *end = value_begin(out, bytes.size);

    put_bin(&end, bytes.size);
    value_end(out, end + bytes.size);
    short_copy(end, bytes.data, bytes.size);
}

void pack_integer(struct buffer *out, int64_t integer)
{
    char *end = value_begin(out, 0);

    put_int64(&end, integer);
    value_end(out, end);
}

void pack_boolean(struct buffer *out, bool boolean)
{
    pack_doc(out, &(struct doc){DOC_BOOLEAN, .boolean = boolean});
}

void pack_list_header(struct buffer *out, size_t count)
{
    char *end = value_begin(out, 0);

    put_array(&end, count);
    value_end(out, end);
}

void pack_map_header(struct buffer *out, size_t count)
{
    char *end = value_begin(out, 0);

    put_map(&end, count);
    value_end(out, end);
}

size_t pack_map_begin(struct buffer *out)
{
    pack_map_header(out, 0);
    return out->size;
}

void pack_map_end(struct buffer *out, size_t begun, size_t count)
{
    char header[HEADER_LIMIT_BYTES];
    char *end = header;

    put_map(&end, count);

    const size_t size = (size_t)(end - header);
    if (size == 1) {
        out->data[begun - 1] = header[0];
        return;
    }
    buffer_reserve(out, size);
    memmove(out->data + begun - 1 + size, out->data + begun, out->size - begun);
    out->size += size - 1;
    memcpy(out->data + begun - 1, header, size);
}

static void pack_plain(struct buffer *out, const struct doc *doc)
{
    char *end = value_begin(out, 0);

    if (doc_is(doc, DOC_REAL))
        put_double(&end, doc->real);
    else if (!doc_is(doc, DOC_BOOLEAN))
        put_nil(&end);
    else if (doc->boolean)
        put_true(&end);
    else
        put_false(&end);
    value_end(out, end);
}

static void pack_members(struct buffer *out, const struct doc *map)
{
    pack_map_header(out, map->count);
    DOC_EACH_MEMBER (member, map) {
        pack_string(out, member->key, member->key_size);
        if (member->value.type == DOC_STRING) /* Most are, and this spares them a call. */
            pack_string(out, member->value.text, member->value.count);
        else
            pack_doc(out, &member->value);
    }
}

void pack_doc(struct buffer *out, const struct doc *doc)
{
    switch (doc ? doc->type : DOC_NULL) {
    case DOC_NULL:
    case DOC_BOOLEAN:
    case DOC_REAL:
        pack_plain(out, doc);
        break;
    case DOC_INTEGER:
        pack_integer(out, doc->integer);
        break;
    case DOC_STRING:
        pack_sized_text(out, (struct bytes){doc->text, doc->count});
        break;
    case DOC_BYTES:
        pack_bytes(out, doc_bytes(doc));
        break;
    case DOC_LIST:
        pack_list_header(out, doc->count);
        DOC_EACH_ITEM (item, doc)
            pack_doc(out, item);
        break;
    case DOC_MAP:
        pack_members(out, doc);
        break;
    }
}

/* Unpacking. A callback returns a negative number to refuse the input.
 *
 * Each value is written once, straight to its place: handing documents through the parser's own
 * stack costs twice as much. Strings are not copied one by one either, but end in a NUL that is
 * written over the next header in a copy of the whole input. */

struct reader {
    struct arena *arena;
    struct bytes input;
    char *copy;         /* Made for the first string. */
    size_t values_left; /* Every value takes a byte, so the input bounds what it may declare. */
    struct doc *value;  /* Where the next goes, if a key or the start has said so. */
    struct doc **top;
    struct doc *open[MSGPACK_EMBED_STACK_SIZE + 1]; /* Containers that are not yet full. */
};

enum {
    MSGPACK_UNPACK_PARSE_ERROR = -1,
    MSGPACK_UNPACK_NOMEM_ERROR = -2
};

/* NULL if a key is due. */
static inline struct doc *next_place(struct reader *reader)
{
    struct doc *place = reader->value;

    reader->value = NULL;
    if (place)
        return place;
    while ((*reader->top)->count == (*reader->top)->capacity)
        reader->top--;

    struct doc *container = *reader->top;
    return container->type == DOC_LIST ? &container->items[container->count++] : NULL;
}

static inline int give(struct reader *reader, struct doc value)
{
    struct doc *place = next_place(reader);

    if (!place)
        return MSGPACK_UNPACK_PARSE_ERROR;
    *place = value;
    return 0;
}

static inline int give_unsigned(struct reader *reader, uint64_t value)
{
    return give(reader,
                value > INT64_MAX ? doc_of_real((double)value) : doc_of_integer((int64_t)value));
}

static inline int give_string(struct reader *reader, const char *data, uint32_t size)
{
    struct doc *place = next_place(reader);
    const char *text = "";

    if (size) {
        if (!reader->copy)
            reader->copy = arena_copy_span(reader->arena, reader->input.data, reader->input.size);
        text = reader->copy + (data - reader->input.data);
        reader->copy[data - reader->input.data + size] = 0;
    }
    if (place) {
        *place = (struct doc){.type = DOC_STRING, .count = size, .text = text};
        return 0;
    }

    struct doc_member *member = &(*reader->top)->members[(*reader->top)->count++];
    member->key = text;
    member->key_size = size;
    reader->value = &member->value;
    return 0;
}

static inline int give_container(struct reader *reader, enum doc_type type, uint32_t count)
{
    struct doc *place = next_place(reader);

    if (!place || count > reader->values_left)
        return MSGPACK_UNPACK_PARSE_ERROR;
    reader->values_left -= count;
    *place = (struct doc){.type = type, .capacity = count};
    if (!count)
        return 0;
    if (type == DOC_LIST)
        place->items = arena_reserve(reader->arena, count * sizeof(*place->items));
    else
        place->members = arena_reserve(reader->arena, count * sizeof(*place->members));
    *++reader->top = place;
    return 0;
}

#define on_root(reader) 0
#define on_uint8(reader, value, own) (*(own) = 0, give_unsigned(reader, value))
#define on_uint16 on_uint8
#define on_uint32 on_uint8
#define on_uint64 on_uint8
#define on_int8(reader, value, own) (*(own) = 0, give(reader, doc_of_integer(value)))
#define on_int16 on_int8
#define on_int32 on_int8
#define on_int64 on_int8
#define on_float(reader, value, own) (*(own) = 0, give(reader, doc_of_real(value)))
#define on_double on_float
#define on_nil(reader, own) (*(own) = 0, give(reader, (struct doc){0}))
#define on_true(reader, own) (*(own) = 0, give(reader, doc_of_boolean(true)))
#define on_false(reader, own) (*(own) = 0, give(reader, doc_of_boolean(false)))
#define on_str(reader, base, data, size, own) (*(own) = 0, give_string(reader, data, size))
#define on_bin(reader, base, data, size, own) \
    (*(own) = 0, give(reader, (struct doc){.type = DOC_BYTES, .count = (size), .text = (data)}))
#define on_ext(reader, base, data, size, own) (*(own) = 0, MSGPACK_UNPACK_PARSE_ERROR)
#define on_array(reader, count, own) (*(own) = 0, give_container(reader, DOC_LIST, count))
#define on_map(reader, count, own) (*(own) = 0, give_container(reader, DOC_MAP, count))
#define on_array_item(reader, list, item) 0
#define on_map_item(reader, map, key, value) 0

#define msgpack_unpack_struct(name) struct parser##name
#define msgpack_unpack_func(type, name) __attribute__((unused)) static type parser##name
#define msgpack_unpack_callback(name) on##name
#define msgpack_unpack_object char /* The parser's own values go unused. */
#define msgpack_unpack_user struct reader
#include <msgpack/unpack_template.h>

bool unpack_doc(struct arena *arena, struct bytes bytes, struct doc *doc, struct error *error)
{
    struct parser_context parser;
    size_t used = 0;

    struct reader *reader = &parser.user;
    reader->arena = arena;
    reader->input = bytes;
    reader->copy = NULL;
    reader->values_left = bytes.size;
    reader->value = doc;
    reader->top = reader->open;
    parser_init(&parser);

    int result = bytes.size ? parser_execute(&parser, bytes.data, bytes.size, &used) : 0;
    if (result == MSGPACK_UNPACK_NOMEM_ERROR)
        return error_set(error, ERROR_CORRUPT, "msgpack is nested too deeply");
    if (result <= 0 || used != bytes.size)
        return error_set(error, ERROR_CORRUPT, "malformed msgpack at byte %zu", used);

    return true;
}

struct doc unpack_trusted(struct arena *arena, struct bytes bytes)
{
    struct error error;
    struct doc doc = {0};

    ASSERT(unpack_doc(arena, bytes, &doc, &error));
    return doc;
}
