/* allocator.h - how malloc is set up, for a process that lasts and for one that does not.
 *
 * It is jemalloc, which keeps blocks of one size together. A cycle passes over thousands of jobs
 * and tasks, and is much quicker if those lie side by side. A sanitizer brings its own malloc, and
 * then the first two functions do nothing. */
#ifndef TEPHRA_WATCHERS_SYSTEM_ALLOCATOR_H
#define TEPHRA_WATCHERS_SYSTEM_ALLOCATOR_H

#include <stddef.h>

/* For a command that builds a cluster's model and exits. Each fresh page costs a fault, so it takes
 * huge pages where the kernel has them, and what it frees is used again and never given back. */
void allocator_prefer_speed(void);
/* Returns to the kernel what has been freed, which a pod's memory limit would still count. Each
 * thread calls it for itself, since no other can empty its cache. */
void allocator_give_back(void);

/* Like malloc(), for a large block of which little may be used. Its pages take no memory until they
 * are written, even if the block that had them before was full. */
void *allocator_take_untouched(size_t size);

#endif
