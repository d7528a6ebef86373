#include "core/base/array.h"

#include <string.h>

void *array_grow(struct arena *arena, void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t full = *capacity;

    ASSERT(full < UINT32_MAX / 2);
    *capacity = full ? 2 * full : 2;
    if (!arena)
        return memory_resize(items, *capacity, item_size);

    void *grown = arena_allocate(arena, *capacity, item_size);
    return full ? memcpy(grown, items, full * item_size) : grown;
}
