/* yaml.h - YAML to documents and back, through libyaml.
 *
 * Text is read as kubectl reads it: YAML 1.1 scalars, anchors that end with their document, and
 * merge keys. A document that is JSON goes to the JSON parser. Aliases are copies, so every part
 * of a document may be changed. Limits and the form of errors are in reading.h. */
#ifndef TEPHRA_CONF_YAML_H
#define TEPHRA_CONF_YAML_H

#include "core/json/reading.h"

/* Hands over each document of UTF-8 text that is not empty. */
MUST_CHECK bool yaml_read(const struct reading *reading, struct bytes text, struct error *error);

/* Reads the one document that is not empty, or null if there is none. It shares nothing with
 * `text`. `name` is for messages. */
MUST_CHECK bool yaml_parse(struct arena *arena, const char *name, struct bytes text,
                           struct doc *doc, struct error *error);

/* Appends one document in block style, without `---` and with a final newline. Strings that would
 * read back as another type are quoted; what has no YAML form is treated as json_write() does. */
void yaml_write(struct buffer *out, const struct doc *doc);

#endif
