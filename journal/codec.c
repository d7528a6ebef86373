/* The plain SHA-256 calls allocate nothing and load no provider, and we hash every record. */
#define OPENSSL_API_COMPAT 10101

#include "journal/codec.h"

#include <openssl/sha.h>
#include <string.h>

struct journal_hash codec_hash(struct bytes first, struct bytes second)
{
    struct journal_hash hash;
    SHA256_CTX context;

    SHA256_Init(&context);
    SHA256_Update(&context, first.data, first.size);
    SHA256_Update(&context, second.data, second.size);
    SHA256_Final(hash.bytes, &context);
    return hash;
}

void codec_store_big_endian(unsigned char *out, uint64_t number, size_t size)
{
    for (size_t i = size; i--; number >>= 8)
        out[i] = (unsigned char)number;
}

uint64_t codec_load_big_endian(const unsigned char *data, size_t size)
{
    uint64_t number = 0;

    for (size_t i = 0; i < size; i++)
        number = number << 8 | data[i];
    return number;
}

void codec_put_number(struct buffer *out, uint64_t number)
{
    unsigned char *room = (unsigned char *)buffer_reserve(out, 10);
    size_t size = 0;

    for (; number >= 0x80; number >>= 7)
        room[size++] = (unsigned char)(number | 0x80);
    room[size++] = (unsigned char)number;
    out->size += size;
}

void codec_put_signed(struct buffer *out, int64_t number)
{
    uint64_t doubled = (uint64_t)number << 1;

    codec_put_number(out, number < 0 ? ~doubled : doubled);
}

void codec_put_bytes(struct buffer *out, struct bytes bytes)
{
    codec_put_number(out, bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

void codec_put_mark(struct buffer *out, const struct journal_mark *mark)
{
    codec_put_number(out, mark->sequence);
    codec_put_signed(out, mark->time_ms);
    codec_put_signed(out, mark->cycle);
    buffer_append(out, &mark->head, sizeof(mark->head));
}

static struct bytes take(struct decoder *decoder, uint64_t size)
{
    if (size > decoder->rest.size) {
        decoder->failed = true;
        return (struct bytes){"", 0};
    }
    struct bytes taken = {decoder->rest.data, size};

    decoder->rest.data += size;
    decoder->rest.size -= size;
    return taken;
}

uint64_t codec_take_number(struct decoder *decoder)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64 && decoder->rest.size; shift += 7) {
        unsigned char byte = (unsigned char)*take(decoder, 1).data;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    decoder->failed = true;
    return 0;
}

int64_t codec_take_signed(struct decoder *decoder)
{
    uint64_t number = codec_take_number(decoder);

    return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
}

struct bytes codec_take_bytes(struct decoder *decoder)
{
    return take(decoder, codec_take_number(decoder));
}

struct journal_mark codec_take_mark(struct decoder *decoder)
{
    struct journal_mark mark = {.sequence = codec_take_number(decoder)};

    mark.time_ms = codec_take_signed(decoder);
    mark.cycle = codec_take_signed(decoder);

    struct bytes head = take(decoder, sizeof(mark.head));

    memcpy(&mark.head, head.data, head.size);
    return mark;
}
