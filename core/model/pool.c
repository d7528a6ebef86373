#include "core/model/pool.h"

#include <string.h>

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

void *hold_shared(struct holder *holder, const char *type, struct bytes key, size_t size,
                  bool *fresh)
{
    struct pool *pool = holder->pool;
    uint64_t hash = hash_bytes(key.data, key.size, size);
    struct shared *shared = table_find(&pool->things, hash, is_wanted, &(struct lookup){type, key});

    *fresh = !shared;
    if (!shared) {
        char *block = memory_allocate(1, size + key.size + 1);

        if (key.size)
            memcpy(block + size, key.data, key.size);
        shared = (struct shared *)block;
        *shared = (struct shared){.holder.pool = pool,
                                  .serial = ++pool->last_serial,
                                  .hash = hash,
                                  .type = type,
                                  .key = {block + size, key.size}};
        table_insert(&pool->things, hash, shared);
    }
    shared->holds++;
    ARRAY_PUSH(&holder->held, shared);
    return shared;
}

const char *hold_text(struct holder *holder, const char *text)
{
    bool fresh;
    const struct shared *shared =
        hold_shared(holder, TEXT_TYPE, (struct bytes){text, strlen(text)}, sizeof(*shared), &fresh);

    return shared->key.data;
}

void holder_release(struct holder *holder)
{
    for (uint32_t i = 0; i < holder->held.count; i++) {
        struct shared *shared = holder->held.items[i];

        if (--shared->holds)
            continue;
        table_remove(&holder->pool->things, shared->hash, shared);
        holder_release(&shared->holder);
        free(shared);
    }
    ARRAY_DEINIT(&holder->held);
    arena_deinit(&holder->arena);
}

void pool_deinit(struct pool *pool)
{
    ASSERT(!pool->things.count);
    table_deinit(&pool->things);
    buffer_deinit(&pool->key);
}
