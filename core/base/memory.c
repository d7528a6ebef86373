#include "core/base/memory.h"

#undef NDEBUG /* panic() reports through libc's assert, so that the core itself does no I/O. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

void panic(const char *what, const char *file, unsigned line)
{
    __assert_fail(what, file, line, "tephra");
}

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void *memory_checked(void *block)
{
    if (!block && on_exhaustion)
        on_exhaustion();
    if (!block)
        panic("out of memory", __FILE__, __LINE__);
    return block;
}

void *memory_allocate(size_t count, size_t size)
{
    return memory_checked(calloc(MAXIMUM(count, 1), MAXIMUM(size, 1)));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(MAXIMUM(count, 1), MAXIMUM(size, 1), &bytes))
        return memory_checked(NULL);
    return memory_checked(block ? realloc(block, bytes) : malloc(bytes));
}

void *memory_copy(const void *data, size_t size)
{
    void *copy = memory_checked(malloc(MAXIMUM(size, 1)));

    return size ? memcpy(copy, data, size) : copy;
}

char *memory_copy_text(const char *text)
{
    return memory_copy(text, strlen(text) + 1);
}
