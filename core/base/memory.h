/* memory.h - allocation that succeeds or exits, and the assertion that stays on in releases.
 *
 * The journal restores a process that ran out of memory, so no caller tests for NULL.
 * Cap any size that comes from input before allocating it. */
#ifndef TEPHRA_CORE_BASE_MEMORY_H
#define TEPHRA_CORE_BASE_MEMORY_H

#include <stddef.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, as `a` is below, equal to or above `b`. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For our own bugs. Nothing from a cluster, a conf or a disk may trip it. */
#define ASSERT(condition) ((condition) ? (void)0 : panic(#condition, __FILE__, __LINE__))

__extension__ typedef __int128 int128;

_Noreturn void panic(const char *what, const char *file, unsigned line);

/* Asks for memory that is about to be read. gcc drops a call of it that is not inlined. */
#define PREFETCHING static inline __attribute__((always_inline))

PREFETCHING void memory_prefetch(const void *data, size_t size)
{
    for (size_t offset = 0; data && offset < size; offset += 64)
        __builtin_prefetch((const char *)data + offset);
}

/* What to call, instead of aborting, when memory runs out. It must end the process. */
void memory_on_exhaustion(void (*handler)(void));
/* For what a library has allocated: NULL means that memory has run out. */
void *memory_checked(void *block) __attribute__((returns_nonnull));

/* Zeroed. Release with free(). */
void *memory_allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* Any added part is not zeroed. */
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *data, size_t size) __attribute__((returns_nonnull, malloc));
char *memory_copy_text(const char *text) __attribute__((returns_nonnull, malloc));

#define NEW(type) ((type *)memory_allocate(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_allocate(count, sizeof(type)))

#endif
