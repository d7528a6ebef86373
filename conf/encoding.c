#include "conf/encoding.h"

#include <limits.h>
#include <openssl/evp.h>
#include <unistr.h>

void base64_encode(struct buffer *out, struct bytes bytes)
{
    ASSERT(bytes.size <= INT_MAX / 2);

    unsigned char *text = NEW_ARRAY(unsigned char, EVP_ENCODE_LENGTH(bytes.size));
    const int size = EVP_EncodeBlock(text, (const unsigned char *)bytes.data, (int)bytes.size);

    buffer_append(out, text, (size_t)size);
    free(text);
}

bool base64_decode(struct buffer *out, struct bytes text)
{
    if (!text.size)
        return true;
    /* OpenSSL takes a dash for the start of PEM's last line, and would drop all that follows. */
    if (text.size > INT_MAX || memchr(text.data, '-', text.size))
        return false;

    EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
    unsigned char *bytes = NEW_ARRAY(unsigned char, EVP_DECODE_LENGTH(text.size));
    int size = 0, rest = 0;

    ASSERT(decoder);
    EVP_DecodeInit(decoder);

    const bool valid = EVP_DecodeUpdate(decoder, bytes, &size, (const unsigned char *)text.data,
                                        (int)text.size) >= 0 &&
                       EVP_DecodeFinal(decoder, bytes + size, &rest) >= 0;
    if (valid)
        buffer_append(out, bytes, (size_t)size + (size_t)rest);
    EVP_ENCODE_CTX_free(decoder);
    free(bytes);
    return valid;
}

static const char *first_bad_byte(const char *from, const char *end)
{
    return (const char *)u8_check((const uint8_t *)from, (size_t)(end - from));
}

struct bytes utf8_repair(struct buffer *scratch, struct bytes text)
{
    buffer_clear(scratch);
    if (!text.size)
        return text;

    const char *from = text.data;
    const char *const end = text.data + text.size;

    for (const char *bad; (bad = first_bad_byte(from, end)); from = bad + 1) {
        buffer_append(scratch, from, (size_t)(bad - from));
        buffer_append_text(scratch, UTF8_REPLACEMENT);
    }
    if (from == text.data)
        return text;
    buffer_append(scratch, from, (size_t)(end - from));
    return buffer_bytes(scratch);
}
