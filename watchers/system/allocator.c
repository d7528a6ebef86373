#include "watchers/system/allocator.h"

#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_ON_HEAP_BYTES (32 << 20) /* The most that glibc allows. */
#define GROWTH_BYTES (4 << 20)

void allocator_prefer_speed(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, GROWTH_BYTES);
}

void allocator_prefer_thrift(void)
{
    /* malloc_trim() cannot shrink a heap of another thread's own, which one large event fills. */
    mallopt(M_ARENA_MAX, 1);
}

void *allocator_take_untouched(size_t size)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *block = malloc(size);
    const size_t skipped = -(uintptr_t)block % page_bytes;

    if (block && size >= skipped + page_bytes)
        madvise(block + skipped, (size - skipped) / page_bytes * page_bytes, MADV_DONTNEED);
    return block;
}
