/* json.h - documents to JSON. It brings the reader too, which the core has. */
#ifndef TEPHRA_CONF_JSON_H
#define TEPHRA_CONF_JSON_H

#include "core/json/json_read.h"

/* Each appends valid JSON in UTF-8, without a final newline. Bytes that are not UTF-8
 * become U+FFFD, binary data becomes base64, and NULL, infinities and NaN become null. */

void json_write(struct buffer *out, const struct doc *doc);
/* By two spaces a level. */
void json_write_indented(struct buffer *out, const struct doc *doc);
/* One string, with its quotes. */
void json_write_text(struct buffer *out, const char *text);
/* The fewest digits that read back as `real`, laid out as Go's encoding/json does. */
void json_write_real(struct buffer *out, double real);

#endif
