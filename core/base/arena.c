#include "core/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/format.h"

/* Chunks start small, since many arenas hold one object, and double up to a limit. */
enum {
    CHUNK_FIRST_BYTES = 256,
    CHUNK_KEPT_BYTES = 64 << 10,
    CHUNK_LARGEST_BYTES = 1 << 20
};

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    alignas(max_align_t) char data[];
};

__attribute__((noinline)) static void *take_from_new_chunk(struct arena *arena, size_t size)
{
    const struct arena_chunk *full = arena->chunk;
    size_t usual = full ? MINIMUM(2 * full->size, CHUNK_LARGEST_BYTES) : CHUNK_FIRST_BYTES;
    size_t chunk_size = MAXIMUM(usual, size);
    struct arena_chunk *chunk = memory_resize(NULL, 1, sizeof(*chunk) + chunk_size);

    chunk->older = arena->chunk;
    chunk->size = chunk_size;
    *arena = (struct arena){chunk, size};
    return chunk->data;
}

static inline void *take(struct arena *arena, size_t size, size_t alignment)
{
    size_t start = (arena->used + alignment - 1) & ~(alignment - 1);
    struct arena_chunk *chunk = arena->chunk;

    if (!chunk || start > chunk->size || size > chunk->size - start)
        return take_from_new_chunk(arena, size);
    arena->used = start + size;
    return chunk->data + start;
}

void *arena_reserve(struct arena *arena, size_t size)
{
    return take(arena, size, alignof(max_align_t));
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;

    ASSERT(!__builtin_mul_overflow(count, size, &bytes));
    return memset(take(arena, bytes, alignof(max_align_t)), 0, bytes);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = take(arena, size, alignof(max_align_t));

    return size ? memcpy(copy, data, size) : copy;
}

char *arena_copy_span(struct arena *arena, const char *text, size_t length)
{
    char *copy = take(arena, length + 1, 1);

    short_copy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_copy_text(struct arena *arena, const char *text)
{
    return arena_copy_span(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char usual[256];
    va_list arguments;

    va_start(arguments, format);
    size_t length = format_into(usual, sizeof(usual), format, arguments);
    va_end(arguments);
    if (length < sizeof(usual))
        return arena_copy_span(arena, usual, length);

    char *text = take(arena, length + 1, 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

static void free_chunks(struct arena_chunk *chunk)
{
    while (chunk) {
        struct arena_chunk *older = chunk->older;

        free(chunk);
        chunk = older;
    }
}

void arena_reset(struct arena *arena)
{
    const struct arena_chunk *chunk = arena->chunk;
    bool mostly_unused = chunk && !chunk->older && chunk->size > CHUNK_KEPT_BYTES && arena->used &&
                         arena->used < chunk->size / 16;

    if (!chunk || chunk->size > CHUNK_LARGEST_BYTES || mostly_unused) {
        arena_deinit(arena);
        return;
    }
    free_chunks(arena->chunk->older);
    arena->chunk->older = NULL;
    arena->used = 0;
}

void arena_deinit(struct arena *arena)
{
    free_chunks(arena->chunk);
    *arena = (struct arena){0};
}
