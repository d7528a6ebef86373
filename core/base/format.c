#include "core/base/format.h"

#include <stdio.h>

#include "core/base/digits.h"
#include "core/base/memory.h"

/* The end of the text; NULL if the format is not plain, or the text might not fit. */
static char *format_plain(char *out, const char *limit, const char *format, va_list arguments)
{
    for (; limit - out > DIGITS_LIMIT; format++) {
        if (!*format)
            return out;
        if (*format != '%') {
            *out++ = *format;
        } else if (*++format == 'd') {
            out = digits_put(out, va_arg(arguments, int));
        } else if (format[0] == 'l' && format[1] == 'd') {
            out = digits_put(out, va_arg(arguments, long));
            format++;
        } else {
            const char *text = *format == 's' ? va_arg(arguments, const char *) : NULL;
            const size_t size = text ? strlen(text) : 0;

            if (!text || size >= (size_t)(limit - out))
                return NULL;
            short_copy(out, text, size);
            out += size;
        }
    }
    return NULL;
}

size_t format_into(char *out, size_t room, const char *format, va_list arguments)
{
    va_list copy;

    va_copy(copy, arguments);
    char *end = format_plain(out, out + room, format, copy);
    va_end(copy);
    if (end) {
        *end = '\0';
        return (size_t)(end - out);
    }

    const int length = vsnprintf(out, room, format, arguments);
    ASSERT(length >= 0);
    return (size_t)length;
}
