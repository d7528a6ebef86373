/* buffer.h - growable bytes, and a borrowed view of bytes. A zeroed buffer is empty and ready. */
#ifndef TEPHRA_CORE_BASE_BUFFER_H
#define TEPHRA_CORE_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "core/base/memory.h"

struct bytes {
    const char *data;
    size_t size;
};

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

static inline struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

static inline bool bytes_equal(struct bytes left, struct bytes right)
{
    return left.size == right.size && (!left.size || !memcmp(left.data, right.data, left.size));
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

/* Returns room for `size` more bytes; the caller adds what it used to buffer->size. */
char *buffer_reserve(struct buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents with a NUL after them, valid until the buffer next changes. */
const char *buffer_text(struct buffer *buffer) __attribute__((returns_nonnull));
/* Keeps the room for the next use, unless it is large and this use needed little of it. */
void buffer_clear(struct buffer *buffer);
/* Gives back the room that is not in use. */
void buffer_shrink(struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

#endif
