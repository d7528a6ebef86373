#include "core/search/searcher.h"

#include <string.h>

#include "core/search/node_index.h"
#include "core/search/shortlist.h"

struct candidates candidates_of(const struct node_list *nodes, struct arena *arena)
{
    struct candidates candidates = {*nodes, .indexes = ARENA_ARRAY(arena, uint32_t, nodes->count)};

    for (uint32_t i = 0; i < nodes->count; i++)
        candidates.indexes[i] = nodes->items[i]->index;
    return candidates;
}

static void candidates_init(struct candidates *candidates, uint32_t capacity)
{
    *candidates = (struct candidates){{NEW_ARRAY(struct node *, capacity), 0, capacity},
                                      .indexes = NEW_ARRAY(uint32_t, capacity)};
}

static void candidates_deinit(struct candidates *candidates)
{
    ARRAY_DEINIT(&candidates->nodes);
    free(candidates->indexes);
}

struct searcher *searcher_create(void)
{
    return NEW(struct searcher);
}

void searcher_clear(struct searcher *searcher)
{
    cache_clear(&searcher->rankings);
    cache_clear(&searcher->notes);
    shortlists_destroy(searcher->shortlists);
    node_index_destroy(searcher->node_index);
    table_deinit(&searcher->shortages);
    candidates_deinit(&searcher->passing);
    candidates_deinit(&searcher->group);
    free(searcher->indexes);
    free(searcher->complaints);
    free(searcher->scores.node);
    free(searcher->scores.batch);
    *searcher = (struct searcher){0};
}

void searcher_open(struct searcher *searcher, const struct columns *columns)
{
    searcher->cycles++;
    searcher->failures = NULL;
    table_deinit(&searcher->shortages);
    searcher->shortages = (struct table){0};
    if (searcher->epoch == columns->epoch)
        return;
    searcher_clear(searcher);
    searcher->epoch = columns->epoch;
    candidates_init(&searcher->passing, columns->padded_count);
    candidates_init(&searcher->group, columns->padded_count);
    searcher->indexes = NEW_ARRAY(uint32_t, columns->padded_count);
    searcher->complaints = NEW_ARRAY(const struct complaint *, columns->padded_count);
    searcher->scores.node = NEW_ARRAY(double, columns->padded_count);
    searcher->scores.batch = NEW_ARRAY(double, columns->padded_count);
}

void searcher_destroy(struct searcher *searcher)
{
    searcher_clear(searcher);
    free(searcher);
}

void *searcher_note(struct searcher *searcher, const void *owner, uint64_t serial, size_t size,
                    bool *fresh)
{
    struct cache_key key = {owner, serial, size};
    void *note = cache_get(&searcher->notes, key, size, fresh)->data;

    return *fresh ? memset(note, 0, size) : note;
}
