/* array.h - growable typed arrays, on the heap or in an arena. A zeroed array is empty and ready.
 *
 *     struct task_list ARRAY_OF(struct task *);
 *     ARRAY_PUSH(&list, task);
 *     ARRAY_EACH (entry, &list)
 *         visit(*entry);
 *
 * One array stays on the heap (ARRAY_PUSH, ARRAY_DEINIT) or in one arena (ARENA_PUSH) for life. */
#ifndef TEPHRA_CORE_BASE_ARRAY_H
#define TEPHRA_CORE_BASE_ARRAY_H

#include <stdint.h>
#include <stdlib.h>

#include "core/base/arena.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators. */
#define ARRAY_OF(type)     \
    {                      \
        type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

#define ARRAY_EACH(entry, array)                                \
    for (__typeof__((array)->items[0]) *entry = (array)->items; \
         entry && entry < (array)->items + (array)->count; entry++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The value is taken before the array grows, so it may be read from the array. */
#define ARENA_PUSH(arena, array, ...)                                                   \
    do {                                                                                \
        __typeof__((array)->items[0]) pushed_ = __VA_ARGS__;                            \
        if (!(array)->items || (array)->count == (array)->capacity)                     \
            (array)->items =                                                            \
                array_grow(arena, (array)->items, &(array)->capacity, sizeof(pushed_)); \
        (array)->items[(array)->count++] = pushed_;                                     \
    } while (0)

#define ARRAY_PUSH(array, ...) ARENA_PUSH(NULL, array, __VA_ARGS__)

/* Gives an empty array room on the heap. Room that is never used costs nothing, whereas growing
 * by copies touches twice the memory. */
#define ARRAY_RESERVE(array, room)                                            \
    ((array)->capacity = (uint32_t)MINIMUM(MAXIMUM(room, 1), UINT32_MAX / 4), \
     (void)((array)->items = memory_resize(NULL, (array)->capacity, sizeof((array)->items[0]))))

/* Moves the last item into the gap, so order is lost. */
#define ARRAY_SWAP_REMOVE(array, index) \
    ((array)->items[index] = (array)->items[(array)->count - 1], (void)(array)->count--)

/* `compare` must be a total order: qsort is not stable. */
#define ARRAY_SORT(array, compare)                                                   \
    ((array)->count > 1                                                              \
         ? qsort((array)->items, (array)->count, sizeof((array)->items[0]), compare) \
         : (void)0)

#define ARRAY_DEINIT(array) \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))

struct text_list ARRAY_OF(const char *);

/* Doubles a full array. A NULL arena means the heap. */
void *array_grow(struct arena *arena, void *items, uint32_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#endif
