/* encoding.h - base64 and UTF-8. */
#ifndef TEPHRA_CONF_ENCODING_H
#define TEPHRA_CONF_ENCODING_H

#include "core/base/utf8.h"

/* Both append. The alphabet is the standard one, with padding; decoding skips white space. */
void base64_encode(struct buffer *out, struct bytes bytes);
MUST_CHECK bool base64_decode(struct buffer *out, struct bytes text);

/* `text` itself if it is UTF-8; else a copy in `scratch`, with U+FFFD for each bad byte. */
struct bytes utf8_repair(struct buffer *scratch, struct bytes text);

#endif
