/* scratch_buffer.h - for a buffer that holds one object at a time. */
#ifndef TEPHRA_WATCHERS_KUBE_SCRATCH_BUFFER_H
#define TEPHRA_WATCHERS_KUBE_SCRATCH_BUFFER_H

#include "core/base/buffer.h"

#define SCRATCH_KEPT_BYTES (64 << 10)

/* Empties it. What a large object took is freed at once, since the next may be hours away. */
static inline void scratch_buffer_release(struct buffer *buffer)
{
    if (buffer->capacity > SCRATCH_KEPT_BYTES)
        buffer_deinit(buffer);
    buffer->size = 0;
}

#endif
