/* json.h - JSON to documents and back, through yajl.
 *
 * A number without a fraction or exponent is an exact integer if it fits 64 bits; any other is a
 * real. Limits and the form of errors are in reading.h. */
#ifndef TEPHRA_CONF_JSON_H
#define TEPHRA_CONF_JSON_H

#include "conf/reading.h"

/* Reads exactly one value, which shares nothing with `text`. `name` is for messages. */
MUST_CHECK bool json_parse(struct arena *arena, const char *name, struct bytes text,
                           struct doc *doc, struct error *error);
/* Reads the first value and, like Go's decoder, does not look at what follows it. */
MUST_CHECK bool json_parse_first(struct arena *arena, struct bytes text, struct doc *doc);

/* Reads any number of concatenated values from chunks that may be cut anywhere. */
struct json_stream;

/* Copies `reading` and its name. */
struct json_stream *json_stream_create(const struct reading *reading);
/* Calls the sinks, which must not destroy the stream. After a failure every call fails. */
MUST_CHECK bool json_stream_feed(struct json_stream *stream, struct bytes chunk,
                                 struct error *error);
/* Fails if the input ended within a value. A watch skips this, and so drops a cut-off tail. */
MUST_CHECK bool json_stream_finish(struct json_stream *stream, struct error *error);
/* Accepts NULL. */
void json_stream_destroy(struct json_stream *stream);

/* Writing. Each appends valid JSON in UTF-8, without a final newline. Bytes that are not UTF-8
 * become U+FFFD, binary data becomes base64, and NULL, infinities and NaN become null. */

void json_write(struct buffer *out, const struct doc *doc);
/* By two spaces a level. */
void json_write_indented(struct buffer *out, const struct doc *doc);
/* One string, with its quotes. */
void json_write_text(struct buffer *out, const char *text);
/* The fewest digits that read back as `real`, laid out as Go's encoding/json does. */
void json_write_real(struct buffer *out, double real);

#endif
