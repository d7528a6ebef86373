/* printable.h - users' text made harmless for a terminal or a log. */
#ifndef TEPHRA_WATCHERS_SYSTEM_PRINTABLE_H
#define TEPHRA_WATCHERS_SYSTEM_PRINTABLE_H

#include <stdarg.h>

#include "core/base/buffer.h"

/* Appends valid UTF-8: control characters and stray bytes become escapes such as \n and \x1b. */
void printable_append(struct buffer *out, const char *text);
void printable_format(struct buffer *out, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* The columns that the result of either takes on a terminal. */
size_t printable_width(const char *text);

#endif
