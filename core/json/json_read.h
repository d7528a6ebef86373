/* json_read.h - JSON to documents, through yajl. It is in the core because annotations hold JSON.
 *
 * A number without a fraction or exponent is an exact integer if it fits 64 bits; any other is a
 * real. Limits and the form of errors are in reading.h. */
#ifndef TEPHRA_CORE_JSON_JSON_READ_H
#define TEPHRA_CORE_JSON_JSON_READ_H

#include "core/json/reading.h"

/* Reads exactly one value, which shares nothing with `text`. `name` is for messages. */
MUST_CHECK bool json_parse(struct arena *arena, const char *name, struct bytes text,
                           struct doc *doc, struct error *error);
/* For an annotation. False unless the text is an object, or null. */
MUST_CHECK bool json_parse_object(struct arena *arena, const char *text, struct doc *object);
/* The same for a reply of the API server: see `from_server`. It leaves out managedFields. */
MUST_CHECK bool json_parse_reply(struct arena *arena, struct bytes text, struct doc *doc,
                                 struct error *error);
/* Reads the first value and, like Go's decoder, does not look at what follows it. */
MUST_CHECK bool json_parse_first(struct arena *arena, struct bytes text, struct doc *doc);

/* Reads any number of concatenated values from chunks that may be cut anywhere. A value with a
 * long token may be delivered only at the next newline, which ends each event of a watch. */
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

#endif
