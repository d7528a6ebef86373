#include "core/cycle/cache.h"

/* The budget gives way to the minimum, so that a huge cluster still has a working set. */
enum {
    BUDGET_BYTES = 16 << 20,
    FEWEST_ENTRIES = 64,
    MOST_ENTRIES = 512,
};

static uint64_t key_hash(const struct cache_key *key)
{
    return hash_bytes(key, sizeof(*key), 0);
}

static bool has_key(const void *item, const void *wanted)
{
    const struct cache_key *left = &((const struct cache_entry *)item)->key;
    const struct cache_key *right = wanted;

    return left->owner == right->owner && left->serial == right->serial &&
           left->variant == right->variant;
}

static void entry_destroy(struct cache_entry *entry)
{
    arena_deinit(&entry->extras);
    free(entry->data);
    free(entry);
}

static void drop_oldest(struct cache *cache)
{
    struct cache_entry *oldest = cache->recent;

    TABLE_EACH (struct cache_entry, entry, &cache->entries)
        if (entry->last_use < oldest->last_use)
            oldest = entry;
    table_remove(&cache->entries, key_hash(&oldest->key), oldest);
    cache->bytes -= oldest->size;
    entry_destroy(oldest);
}

struct cache_entry *cache_get(struct cache *cache, struct cache_key key, size_t size, bool *fresh)
{
    struct cache_entry *entry = cache->recent && has_key(cache->recent, &key)
                                    ? cache->recent
                                    : table_find(&cache->entries, key_hash(&key), has_key, &key);

    *fresh = !entry;
    if (!entry) {
        while (cache->entries.count >= MOST_ENTRIES ||
               (cache->entries.count >= FEWEST_ENTRIES && cache->bytes + size > BUDGET_BYTES))
            drop_oldest(cache);
        entry = NEW(struct cache_entry);
        *entry =
            (struct cache_entry){.key = key, .size = size, .data = memory_resize(NULL, size, 1)};
        table_insert(&cache->entries, key_hash(&key), entry);
        cache->bytes += size;
    }
    entry->last_use = ++cache->uses;
    return cache->recent = entry;
}

void cache_clear(struct cache *cache)
{
    TABLE_EACH (struct cache_entry, entry, &cache->entries)
        entry_destroy(entry);
    table_deinit(&cache->entries);
    *cache = (struct cache){0};
}
