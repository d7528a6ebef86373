#include "watchers/system/printable.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static locale_t utf8_locale;

static void create_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* These reorder what follows them on the line. */
static bool is_direction_control(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* The bytes in the first character; 0 if it must be escaped. */
static size_t measure(const char *text, size_t *columns)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    mbstate_t state = {0};
    wchar_t character = 0;

    *columns = 1;
    if (*text >= ' ' && *text <= '~')
        return 1;

    pthread_once(&once, create_locale);
    locale_t previous = uselocale(utf8_locale);
    size_t size = mbrtowc(&character, text, strnlen(text, 4), &state);
    int width = size <= 4 ? wcwidth(character) : -1;
    uselocale(previous);

    if (width < 0 || is_direction_control(character))
        return 0;
    *columns = (size_t)width;
    return size;
}

void printable_append(struct buffer *out, const char *text)
{
    while (*text) {
        size_t columns, size = measure(text, &columns);

        if (size)
            buffer_append(out, text, size);
        else if (*text == '\n')
            buffer_append_text(out, "\\n");
        else if (*text == '\t')
            buffer_append_text(out, "\\t");
        else
            buffer_printf(out, "\\x%02x", (unsigned char)*text);
        text += MAXIMUM(size, 1);
    }
}

void printable_format(struct buffer *out, const char *format, va_list arguments)
{
    char *text;

    ASSERT(vasprintf(&text, format, arguments) >= 0);
    printable_append(out, text);
    free(text);
}

size_t printable_width(const char *text)
{
    size_t width = 0;

    while (*text) {
        size_t columns, size = measure(text, &columns);

        width += columns;
        text += MAXIMUM(size, 1);
    }
    return width;
}
