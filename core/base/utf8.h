/* utf8.h - the few characters beyond ASCII that readers of text must know. */
#ifndef TEPHRA_CORE_BASE_UTF8_H
#define TEPHRA_CORE_BASE_UTF8_H

#include <string.h>

#include "core/base/buffer.h"

#define UTF8_REPLACEMENT "\xEF\xBF\xBD"
#define UTF8_NO_BREAK_SPACE "\xC2\xA0"
#define UTF8_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* `text` without a leading byte order mark. */
static inline struct bytes utf8_skip_mark(struct bytes text)
{
    const size_t size = strlen(UTF8_BYTE_ORDER_MARK);

    if (text.size >= size && !memcmp(text.data, UTF8_BYTE_ORDER_MARK, size))
        return (struct bytes){text.data + size, text.size - size};
    return text;
}

#endif
