#include "watchers/system/allocator.h"

#include <limits.h>
#include <malloc.h>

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
