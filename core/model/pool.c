#include "core/model/pool.h"

#include <string.h>

#define USUAL_HOLDS 7

static const char TEXT_TYPE[] = "text";

struct lookup {
    const char *type;
    struct bytes key;
};

static bool is_wanted(const void *item, const void *key)
{
    const struct shared *shared = item;
    const struct lookup *lookup = key;

    return shared->type == lookup->type && bytes_equal(shared->key, lookup->key);
}

static struct shared *hold(struct interner *interner, struct shared *shared)
{
    if (!interner->held.items)
        ARRAY_RESERVE(&interner->held, USUAL_HOLDS);
    shared->holds++;
    ARRAY_PUSH(&interner->held, shared);
    return shared;
}

void *intern_existing(struct interner *interner, const char *type, struct bytes key, size_t size)
{
    struct shared *shared =
        table_find(&interner->pool->things, hash_bytes(key.data, key.size, size), is_wanted,
                   &(struct lookup){type, key});

    return shared ? hold(interner, shared) : NULL;
}

void *intern_shared(struct interner *interner, const char *type, struct bytes key, size_t size,
                    bool *fresh)
{
    struct pool *pool = interner->pool;
    uint64_t hash = hash_bytes(key.data, key.size, size);
    struct shared *shared = table_find(&pool->things, hash, is_wanted, &(struct lookup){type, key});

    *fresh = !shared;
    if (!shared) {
        char *block = memory_allocate(1, size + key.size + 1);

        if (key.size)
            memcpy(block + size, key.data, key.size);
        shared = (struct shared *)block;
        *shared = (struct shared){.interner.pool = pool,
                                  .serial = ++pool->last_serial,
                                  .hash = hash,
                                  .type = type,
                                  .key = {block + size, key.size}};
        table_insert(&pool->things, hash, shared);
    }
    return hold(interner, shared);
}

const char *intern_text(struct interner *interner, const char *text)
{
    bool fresh;
    const struct shared *shared = intern_shared(
        interner, TEXT_TYPE, (struct bytes){text, strlen(text)}, sizeof(*shared), &fresh);

    return shared->key.data;
}

void interner_release(struct interner *interner)
{
    for (uint32_t i = 0; i < interner->held.count; i++) {
        struct shared *shared = interner->held.items[i];

        if (--shared->holds)
            continue;
        table_remove(&interner->pool->things, shared->hash, shared);
        interner_release(&shared->interner);
        free(shared);
    }
    ARRAY_DEINIT(&interner->held);
    arena_deinit(&interner->arena);
}

void pool_deinit(struct pool *pool)
{
    ASSERT(!pool->things.count);
    table_deinit(&pool->things);
    buffer_deinit(&pool->key);
}
