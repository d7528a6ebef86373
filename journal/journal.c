#include "journal/journal.h"

#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>

#include "journal/codec.h"

uint64_t journal_tag(const char *text, uint64_t seed)
{
    unsigned char prefix[8];

    codec_store_big_endian(prefix, seed, sizeof(prefix));

    struct journal_hash hash = codec_hash((struct bytes){(const char *)prefix, sizeof(prefix)},
                                          (struct bytes){text, strlen(text)});

    return codec_load_big_endian(hash.bytes, 8);
}

struct journal_hash_text journal_hash_format(const struct journal_hash *hash)
{
    struct journal_hash_text out;

    for (size_t i = 0; i < sizeof(hash->bytes); i++)
        snprintf(out.text + 2 * i, 3, "%02x", hash->bytes[i]);
    return out;
}

bool journal_hash_parse(const char *text, struct journal_hash *hash)
{
    return strlen(text) == 2 * sizeof(hash->bytes) &&
           OPENSSL_hexstr2buf_ex(hash->bytes, sizeof(hash->bytes), NULL, text, '\0');
}

bool journal_hash_equal(const struct journal_hash *left, const struct journal_hash *right)
{
    return !memcmp(left, right, sizeof(*left));
}
