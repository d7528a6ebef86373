#include "core/base/buffer.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/format.h"

#define KEPT_CAPACITY_BYTES (64 << 10)

char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        buffer->capacity = MAXIMUM(2 * buffer->capacity, buffer->size + size + 64);
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    return buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (!size)
        return;
    memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t wanted = 128;;) {
        char *room = buffer_reserve(buffer, wanted);
        va_list arguments;

        va_start(arguments, format);
        size_t length = format_into(room, wanted, format, arguments);
        va_end(arguments);
        if (length < wanted) {
            buffer->size += length;
            return;
        }
        wanted = length + 1;
    }
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void buffer_clear(struct buffer *buffer)
{
    if (buffer->capacity > KEPT_CAPACITY_BYTES && buffer->size &&
        buffer->size < buffer->capacity / 16)
        buffer_deinit(buffer);
    buffer->size = 0;
}

void buffer_shrink(struct buffer *buffer)
{
    buffer->data = memory_resize(buffer->data, buffer->size, 1);
    buffer->capacity = buffer->size;
}

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
