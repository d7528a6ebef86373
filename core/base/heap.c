#include "core/base/heap.h"

#include <stdbool.h>
#include <string.h>

static bool precedes(const struct heap *heap, const void *left, const void *right)
{
    return heap->order(heap->context, left, right) < 0;
}

void heap_push(struct heap *heap, void *item)
{
    uint32_t at = heap->count;

    ARENA_PUSH(heap->arena, heap, item);
    for (; at > 0 && precedes(heap, item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

void *heap_pop(struct heap *heap)
{
    if (!heap->count)
        return NULL;

    void *first = heap->items[0];
    void *last = heap->items[--heap->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && precedes(heap, heap->items[child + 1], heap->items[child]))
            child++;
        if (!precedes(heap, heap->items[child], last))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return first;
}

struct heap heap_copy(const struct heap *heap, struct arena *arena)
{
    struct heap copy = *heap;

    copy.capacity = heap->count;
    copy.arena = arena;
    copy.items = arena_copy(arena, heap->items, heap->count * sizeof(void *));
    return copy;
}

/* Sorts items, using spare, which is as long. */
static void merge_sort(void **items, void **spare, uint32_t count, item_order *order,
                       const void *context)
{
    uint32_t half = count / 2;

    if (count < 2)
        return;
    merge_sort(items, spare, half, order, context);
    merge_sort(items + half, spare, count - half, order, context);
    if (order(context, items[half - 1], items[half]) <= 0)
        return;
    memcpy(spare, items, half * sizeof(*items));
    for (uint32_t left = 0, right = half, out = 0; left < half; out++)
        items[out] = right < count && order(context, items[right], spare[left]) < 0 ? items[right++]
                                                                                    : spare[left++];
}

void sort_pointers(void *pointers, uint32_t count, item_order *order, const void *context)
{
    void *few[128];

    if (count < 2)
        return;

    /* Copied, because the caller's array is of some other type of pointer. */
    void **items = 2 * (size_t)count <= COUNT_OF(few) ? few : NEW_ARRAY(void *, 2 * (size_t)count);
    memcpy(items, pointers, count * sizeof(*items));
    merge_sort(items, items + count, count, order, context);
    memcpy(pointers, items, count * sizeof(*items));
    if (items != few)
        free(items);
}
