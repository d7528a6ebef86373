/* codec.h - the numbers and hashes that the journal's own structures are made of. */
#ifndef TEPHRA_JOURNAL_CODEC_H
#define TEPHRA_JOURNAL_CODEC_H

#include "journal/journal.h"

/* SHA-256 of the two parts joined. */
struct journal_hash codec_hash(struct bytes first, struct bytes second);

void codec_store_big_endian(unsigned char *out, uint64_t number, size_t size);
uint64_t codec_load_big_endian(const unsigned char *data, size_t size);

/* LEB128; signed numbers are zigzagged first. */
void codec_put_number(struct buffer *out, uint64_t number);
void codec_put_signed(struct buffer *out, int64_t number);
/* The size, then the bytes. */
void codec_put_bytes(struct buffer *out, struct bytes bytes);
void codec_put_mark(struct buffer *out, const struct journal_mark *mark);

/* A read past the end yields zeros and sets `failed`, so callers test once. */
struct decoder {
    struct bytes rest;
    bool failed;
};

uint64_t codec_take_number(struct decoder *decoder);
int64_t codec_take_signed(struct decoder *decoder);
struct bytes codec_take_bytes(struct decoder *decoder);
struct journal_mark codec_take_mark(struct decoder *decoder);

#endif
