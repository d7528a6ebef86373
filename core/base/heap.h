/* heap.h - ordering by comparisons that read live state.
 *
 * Like Volcano's, a heap is not repaired when the key of a waiting item changes, and plugins'
 * orders need not be transitive. So the result depends on the algorithm and on the order of
 * arrival: both are fixed here, where libc's qsort would leave them open. */
#ifndef TEPHRA_CORE_BASE_HEAP_H
#define TEPHRA_CORE_BASE_HEAP_H

#include "core/base/array.h"

typedef int item_order(const void *context, const void *left, const void *right);

struct heap {
    struct arena *arena;
    item_order *order;
    const void *context;
    void **items;
    uint32_t count;
    uint32_t capacity;
};

void heap_push(struct heap *heap, void *item);
/* NULL if it is empty. */
void *heap_pop(struct heap *heap);
struct heap heap_copy(const struct heap *heap, struct arena *arena);

/* A stable sort of an array of pointers. */
void sort_pointers(void *pointers, uint32_t count, item_order *order, const void *context);

#endif
