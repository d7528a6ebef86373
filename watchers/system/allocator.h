/* allocator.h - how glibc's malloc is set up, for a process that lasts and for one that does not.
 */
#ifndef TEPHRA_WATCHERS_SYSTEM_ALLOCATOR_H
#define TEPHRA_WATCHERS_SYSTEM_ALLOCATOR_H

#include <stddef.h>

/* For a command that builds a cluster's model and exits. What it frees is used again and never
 * given back, since each fresh page costs a fault. */
void allocator_prefer_speed(void);
/* For the scheduler, before it starts a thread: all that it frees can be given back. */
void allocator_prefer_thrift(void);

/* Like malloc(), for a large block of which little may be used. Its pages take no memory until they
 * are written, even if the block that had them before was full. */
void *allocator_take_untouched(size_t size);

#endif
