#include "conf/encoding.h"

#include <stdint.h>
#include <string.h>

static const char BASE64_ALPHABET[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, struct bytes bytes)
{
    for (size_t start = 0; start < bytes.size; start += 3) {
        size_t count = MINIMUM(bytes.size - start, 3);
        char digits[4] = {'=', '=', '=', '='};
        uint32_t bits = 0;

        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(unsigned char)bytes.data[start + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            digits[i] = BASE64_ALPHABET[(bits >> (18 - 6 * i)) & 63];
        buffer_append(out, digits, sizeof(digits));
    }
}

bool base64_decode(struct buffer *out, struct bytes text)
{
    size_t digits = 0;
    size_t padding = 0;
    uint32_t bits = 0;

    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        const char *digit = character ? strchr(BASE64_ALPHABET, character) : NULL;

        if (character == '=') {
            padding++;
        } else if (digit && !padding) {
            bits = (bits & 63) << 6 | (uint32_t)(digit - BASE64_ALPHABET);
            if (digits++ % 4)
                buffer_append(out, &(unsigned char){(bits >> (6 * digits % 8)) & 255}, 1);
        } else if (!character || !strchr(" \t\r\n", character)) {
            return false;
        }
    }
    return padding < 3 && (digits + padding) % 4 == 0;
}

/* The length of the well-formed sequence that starts `text`, or 0. */
static size_t sequence_length(const unsigned char *text, size_t size)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};

    if (text[0] < 0x80)
        return 1;

    size_t length = text[0] >= 0xF0 ? 4 : text[0] >= 0xE0 ? 3 : 2;
    if (text[0] < 0xC0 || text[0] >= 0xF8 || length > size)
        return 0;

    uint32_t point = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3FU);
    }
    bool surrogate = point >= 0xD800 && point <= 0xDFFF;
    return point < smallest[length] || point > 0x10FFFF || surrogate ? 0 : length;
}

struct bytes utf8_repair(struct buffer *scratch, struct bytes text)
{
    size_t copied = 0;

    buffer_clear(scratch);
    for (size_t at = 0; at < text.size;) {
        size_t length = sequence_length((const unsigned char *)text.data + at, text.size - at);

        at += length;
        if (!length) {
            buffer_append(scratch, text.data + copied, at - copied);
            buffer_append_text(scratch, UTF8_REPLACEMENT);
            copied = ++at;
        }
    }
    if (!copied)
        return text;
    buffer_append(scratch, text.data + copied, text.size - copied);
    return buffer_bytes(scratch);
}

struct bytes utf8_skip_mark(struct bytes text)
{
    size_t size = strlen(UTF8_BYTE_ORDER_MARK);

    if (text.size >= size && !memcmp(text.data, UTF8_BYTE_ORDER_MARK, size))
        return (struct bytes){text.data + size, text.size - size};
    return text;
}
