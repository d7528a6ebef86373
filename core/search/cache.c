#include "core/search/cache.h"

/* The budget gives way to the minimum, so that a huge cluster still has a working set. */
enum {
    BUDGET_BYTES = 16 << 20,
    FEWEST_ENTRIES = 64,
    MOST_ENTRIES = 512,
    KEPT_THOUGH_RETIRED = 16,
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

static struct cache_entry *find(const struct cache *cache, const struct cache_key *key)
{
    return cache->recent && has_key(cache->recent, key)
               ? cache->recent
               : table_find(&cache->entries, key_hash(key), has_key, key);
}

/* The entry that should make way for one of this size, or NULL. */
static struct cache_entry *choose_loser(const struct cache *cache, size_t size)
{
    struct cache_entry *oldest = cache->recent;

    if (cache->retired && cache->entries.count >= KEPT_THOUGH_RETIRED)
        return cache->retired;
    if (cache->entries.count < MOST_ENTRIES &&
        (cache->entries.count < FEWEST_ENTRIES || cache->bytes + size <= BUDGET_BYTES))
        return NULL;
    TABLE_EACH (struct cache_entry, entry, &cache->entries)
        if (entry->last_use < oldest->last_use)
            oldest = entry;
    return oldest;
}

static struct cache_entry *add(struct cache *cache, struct cache_key key, size_t size)
{
    struct cache_entry *entry = choose_loser(cache, size);

    if (entry)
        table_remove(&cache->entries, key_hash(&entry->key), entry);
    else
        entry = NEW(struct cache_entry);
    if (!entry->data || entry->size != size)
        entry->data = memory_resize(entry->data, size, 1);
    cache->bytes += size - entry->size;
    entry->key = key;
    entry->size = size;
    table_insert(&cache->entries, key_hash(&key), entry);
    return entry;
}

struct cache_entry *cache_get(struct cache *cache, struct cache_key key, size_t size, bool *fresh)
{
    struct cache_entry *entry = find(cache, &key);

    *fresh = !entry;
    if (!entry)
        entry = add(cache, key, size);
    if (entry == cache->retired)
        cache->retired = NULL;
    entry->last_use = ++cache->uses;
    return cache->recent = entry;
}

void cache_retire(struct cache *cache, struct cache_key key)
{
    cache->retired = find(cache, &key);
}

void cache_clear(struct cache *cache)
{
    TABLE_EACH (struct cache_entry, entry, &cache->entries)
        entry_destroy(entry);
    table_deinit(&cache->entries);
    *cache = (struct cache){0};
}
