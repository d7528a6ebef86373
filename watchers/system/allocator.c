#include "watchers/system/allocator.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef TEPHRA_SANITIZED

void allocator_prefer_speed(void)
{
}

void allocator_give_back(void)
{
}

#else

#include <jemalloc/jemalloc.h>

/* One arena for all threads and sizes, since one thread frees most of what the other takes. A
 * thread's own cache also holds a few large blocks, of which libcurl takes several for each call.
 */
const char *malloc_conf = "narenas:1,oversize_threshold:0,tcache_max:131072,tcache_nslots_large:8";

static extent_alloc_t *take_pages;

static void *take_huge_pages(extent_hooks_t *hooks, void *address, size_t size, size_t alignment,
                             bool *zero, bool *commit, unsigned arena)
{
    void *pages = take_pages(hooks, address, size, alignment, zero, commit, arena);

    if (pages)
        madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void allocator_prefer_speed(void)
{
    static extent_hooks_t huge;
    extent_hooks_t *hooks;
    ssize_t never = -1;

    if (take_pages ||
        mallctl("arena.0.extent_hooks", (void *)&hooks, &(size_t){sizeof(void *)}, NULL, 0))
        return;
    take_pages = hooks->alloc;
    huge = *hooks;
    huge.alloc = take_huge_pages;
    hooks = &huge;
    mallctl("arena.0.extent_hooks", NULL, NULL, (void *)&hooks, sizeof(void *));
    mallctl("arena.0.dirty_decay_ms", NULL, NULL, &never, sizeof(never));
}

void allocator_give_back(void)
{
    mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
    mallctl("arena.0.purge", NULL, NULL, NULL, 0);
}

#endif

void *allocator_take_untouched(size_t size)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *block = malloc(size);
    const size_t skipped = -(uintptr_t)block % page_bytes;

    if (block && size >= skipped + page_bytes)
        madvise(block + skipped, (size - skipped) / page_bytes * page_bytes, MADV_DONTNEED);
    return block;
}
