#include "core/base/memory.h"

#undef NDEBUG /* panic() reports through libc's assert, so that the core itself does no I/O. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

void panic(const char *what, const char *file, unsigned line)
{
    __assert_fail(what, file, line, "tephra");
}

static void *checked(void *block)
{
    if (!block)
        panic("out of memory", __FILE__, __LINE__);
    return block;
}

void *memory_allocate(size_t count, size_t size)
{
    return checked(calloc(MAXIMUM(count, 1), MAXIMUM(size, 1)));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, MAXIMUM(count, 1), MAXIMUM(size, 1)));
}

void *memory_copy(const void *data, size_t size)
{
    void *copy = checked(malloc(MAXIMUM(size, 1)));

    return size ? memcpy(copy, data, size) : copy;
}

char *memory_copy_text(const char *text)
{
    return memory_copy(text, strlen(text) + 1);
}
