/* pack.h - documents to and from msgpack, through msgpack-c. */
#ifndef TEPHRA_CORE_RECORD_PACK_H
#define TEPHRA_CORE_RECORD_PACK_H

#include "core/base/doc.h"
#include "core/base/error.h"

/* Each appends to `out`. A list or map header is followed by its children. */
void pack_doc(struct buffer *out, const struct doc *doc);
void pack_text(struct buffer *out, const char *text);
void pack_sized_text(struct buffer *out, struct bytes text);
/* A key and its text, in one step. */
void pack_text_member(struct buffer *out, struct bytes key, const char *text);
void pack_bytes(struct buffer *out, struct bytes bytes);
void pack_integer(struct buffer *out, int64_t integer);
void pack_boolean(struct buffer *out, bool boolean);
void pack_list_header(struct buffer *out, size_t count);
void pack_map_header(struct buffer *out, size_t count);

/* For a map whose size is known only afterwards: begin, append the members, end. */
size_t pack_map_begin(struct buffer *out);
void pack_map_end(struct buffer *out, size_t begun, size_t count);

/* Reads exactly one value. Strings are copied into the arena; binary values borrow from `bytes`.
 * Memory is bounded by the input's size whatever counts it declares, and depth by
 * DOC_DEPTH_LIMIT. */
MUST_CHECK bool unpack_doc(struct arena *arena, struct bytes bytes, struct doc *doc,
                           struct error *error);
/* For bytes that this process packed or has unpacked before. */
struct doc unpack_trusted(struct arena *arena, struct bytes bytes);

#endif
