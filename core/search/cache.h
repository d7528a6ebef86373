/* cache.h - results that are kept between searches, within a budget; the least used go first. */
#ifndef TEPHRA_CORE_SEARCH_CACHE_H
#define TEPHRA_CORE_SEARCH_CACHE_H

#include "core/base/array.h"
#include "core/base/table.h"

struct cache_key {
    const void *owner;
    uint64_t serial;
    uint64_t variant;
};

struct cache_entry {
    struct cache_key key;
    uint64_t last_use;
    size_t size;
    struct arena extras; /* For the user to fill and reset. */
    void *data;
};

struct cache {
    struct table entries;
    struct cache_entry *recent;
    struct cache_entry *retired;
    size_t bytes;
    uint64_t uses;
};

/* If *fresh, the data is `size` bytes of anything. It is valid until the next call. */
struct cache_entry *cache_get(struct cache *cache, struct cache_key key, size_t size, bool *fresh);
/* Says that the entry is unlikely to be wanted soon, so that the next new one may take its memory
 * while that is still warm. */
void cache_retire(struct cache *cache, struct cache_key key);
/* Leaves it empty and ready. */
void cache_clear(struct cache *cache);

#endif
