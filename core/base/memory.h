/* memory.h - allocation that succeeds or exits, and the assertion that stays on in releases.
 *
 * The journal restores a process that ran out of memory, so no caller tests for NULL.
 * Cap any size that comes from input before allocating it. */
#ifndef TEPHRA_CORE_BASE_MEMORY_H
#define TEPHRA_CORE_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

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

/* Keys and names are short, and a call of libc costs more than comparing or copying one. These two
 * go by words, of which the last may overlap the one before. */
static inline bool short_equal(const char *left, const char *right, size_t size)
{
    if (size < 4)
        return !size || (left[0] == right[0] && left[size / 2] == right[size / 2] &&
                         left[size - 1] == right[size - 1]);
    if (size < 8)
        return !memcmp(left, right, 4) && !memcmp(left + size - 4, right + size - 4, 4);
    while (size > 8) {
        size -= 8;
        if (memcmp(left + size, right + size, 8) != 0)
            return false;
    }
    return !memcmp(left, right, 8);
}

static inline void short_copy(char *to, const char *from, size_t size)
{
    if (size >= 4 && size < 8) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size) {
        memcpy(to, from, size);
    }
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
