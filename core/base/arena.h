/* arena.h - memory that is released all at once. A zeroed arena is empty and ready. */
#ifndef TEPHRA_CORE_BASE_ARENA_H
#define TEPHRA_CORE_BASE_ARENA_H

#include <stddef.h>

#include "core/base/memory.h"

struct arena {
    struct arena_chunk *chunk; /* The newest and largest. */
    size_t used;               /* Bytes taken from it. */
};

/* Zeroed, and aligned for any type. */
void *arena_allocate(struct arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));
/* The same, but not zeroed. */
void *arena_reserve(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size)
    __attribute__((returns_nonnull));
/* Copies `length` bytes and adds a NUL. */
char *arena_copy_span(struct arena *arena, const char *text, size_t length)
    __attribute__((returns_nonnull));
char *arena_copy_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));

/* Forgets every allocation, but keeps one chunk for the next use, unless that is large and this use
 * needed little of it. */
void arena_reset(struct arena *arena);
void arena_deinit(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

#endif
