#include "core/base/rows.h"

#include <inttypes.h>

#include "core/base/heap.h"
#include "core/base/text.h"

void put_text(struct arena *arena, struct doc *map, const char *key, const char *text)
{
    if (text && *text)
        doc_put(arena, map, key, doc_of_text(arena_copy_text(arena, text)));
}

void put_integer(struct arena *arena, struct doc *map, const char *key, int64_t integer)
{
    doc_put(arena, map, key, doc_of_integer(integer));
}

void put_time(struct arena *arena, struct doc *map, const char *key, int64_t time_ms)
{
    doc_put(arena, map, key, doc_of_time(arena, time_ms));
}

void put_list(struct arena *arena, struct doc *map, const char *key, struct doc list)
{
    if (doc_count(&list))
        doc_put(arena, map, key, list);
}

void put_more(struct arena *arena, struct doc *map, const char *key, int64_t more)
{
    put_integer(arena, map, key, doc_integer(doc_get(map, key), 0) + more);
}

struct doc *row_for(struct arena *arena, struct doc *list, const char *key, const char *text)
{
    const struct doc *found = doc_find(list, key, text);

    if (found)
        return &list->items[found - list->items];

    struct doc *row = doc_push(arena, list, DOC_EMPTY_MAP);

    put_text(arena, row, key, text);
    return row;
}

static int higher_first(const void *key, const void *left, const void *right)
{
    return COMPARE(doc_real(doc_get(right, key), 0), doc_real(doc_get(left, key), 0));
}

void rows_rank(struct doc *list, const char *key, uint32_t limit)
{
    const uint32_t count = doc_count(list);

    if (!count)
        return;

    struct doc *rows = memory_copy(list->items, count * sizeof(*rows));
    const struct doc **order = NEW_ARRAY(const struct doc *, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = &rows[i];
    sort_pointers(order, count, higher_first, key);
    list->count = MINIMUM(count, limit);
    for (uint32_t i = 0; i < list->count; i++)
        list->items[i] = *order[i];
    free(order);
    free(rows);
}

const char *counted(struct arena *arena, int64_t count, const char *noun)
{
    return arena_printf(arena, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

struct time_text duration_rounded(int64_t duration_ms)
{
    return duration_format(duration_ms < SECOND_MS ? MAXIMUM(duration_ms, 0)
                                                   : time_whole_seconds(duration_ms));
}
