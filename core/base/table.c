/* Open addressing with linear probing; a removal shifts its followers back, so there are no
 * tombstones and a table with steady churn does not grow. One that has emptied shrinks. */
#include "core/base/table.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

static uint64_t secret;

void hash_set_secret(uint64_t random)
{
    secret = random;
}

static uint64_t mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return state ^ (state >> 29);
}

static uint64_t half_word(const unsigned char *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Of fewer than eight bytes, the first lowest. Pieces overlap, so that no loop is needed. */
static uint64_t last_word(const unsigned char *bytes, size_t size)
{
    if (size >= 4)
        return half_word(bytes) | half_word(bytes + size - 4) << 8 * (size - 4);
    if (!size)
        return 0;
    return bytes[0] | (uint64_t)bytes[size / 2] << 8 * (size / 2) |
           (uint64_t)bytes[size - 1] << 8 * (size - 1);
}

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    const unsigned char *bytes = data;
    uint64_t state = mix(seed ^ secret, size);
    uint64_t word;

    for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
        memcpy(&word, bytes, sizeof(word));
        state = mix(state, word);
    }
    return mix(mix(state, last_word(bytes, size)), 0);
}

uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, strlen(text), seed);
}

void *table_find(const struct table *table, uint64_t hash, table_match *match, const void *key)
{
    if (!table->count)
        return NULL;
    for (size_t mask = table->capacity - 1, at = hash & mask; table->slots[at].item;
         at = (at + 1) & mask)
        if (table->slots[at].hash == hash && match(table->slots[at].item, key))
            return table->slots[at].item;
    return NULL;
}

static void place(struct table *table, struct table_slot slot)
{
    size_t mask = table->capacity - 1;
    size_t at = slot.hash & mask;

    while (table->slots[at].item)
        at = (at + 1) & mask;
    table->slots[at] = slot;
}

static void resize(struct table *table, size_t capacity)
{
    const struct table old = *table;

    table->capacity = capacity;
    /* A fresh page that is read before it is written faults twice, so calloc() will not do. */
    table->slots = memory_resize(NULL, capacity, sizeof(*table->slots));
    memset(table->slots, 0, capacity * sizeof(*table->slots));
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at].item)
            place(table, old.slots[at]);
    free(old.slots);
}

void table_insert(struct table *table, uint64_t hash, void *item)
{
    if (4 * (table->count + 1) > 3 * table->capacity)
        resize(table, table->capacity ? 2 * table->capacity : 8);
    place(table, (struct table_slot){hash, item});
    table->count++;
}

void table_remove(struct table *table, uint64_t hash, const void *item)
{
    size_t mask = table->capacity - 1;
    size_t gap = hash & mask;

    for (; table->slots[gap].item != item; gap = (gap + 1) & mask)
        ASSERT(table->slots[gap].item);
    for (size_t at = (gap + 1) & mask; table->slots[at].item; at = (at + 1) & mask) {
        size_t home = table->slots[at].hash & mask;

        if (((at - home) & mask) >= ((at - gap) & mask)) {
            table->slots[gap] = table->slots[at];
            gap = at;
        }
    }
    table->slots[gap].item = NULL;
    table->count--;
    if (table->capacity > 256 && table->count < table->capacity / 8)
        resize(table, table->capacity / 4);
}

void *table_next(const struct table *table, size_t *cursor)
{
    while (*cursor < table->capacity) {
        void *item = table->slots[(*cursor)++].item;

        if (item)
            return item;
    }
    return NULL;
}

void table_deinit(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}

static const char *name_of(const void *item)
{
    return *(const char *const *)item;
}

static bool has_name(const void *item, const void *name)
{
    return !strcmp(name_of(item), name);
}

void *table_find_named(const struct table *table, const char *name)
{
    return table_find(table, hash_text(name, 0), has_name, name);
}

void table_insert_named(struct table *table, void *item)
{
    table_insert(table, hash_text(name_of(item), 0), item);
}

void table_remove_named(struct table *table, const void *item)
{
    table_remove(table, hash_text(name_of(item), 0), item);
}

static uint64_t address_hash(const void *item)
{
    uintptr_t address = (uintptr_t)item;

    return hash_bytes(&address, sizeof(address), 0);
}

static bool is_itself(const void *item, const void *key)
{
    return item == key;
}

bool set_has(const struct table *set, const void *item)
{
    return table_find(set, address_hash(item), is_itself, item);
}

void set_add(struct table *set, void *item)
{
    if (!set_has(set, item))
        table_insert(set, address_hash(item), item);
}

void set_remove(struct table *set, const void *item)
{
    if (!set_has(set, item))
        return;
    table_remove(set, address_hash(item), item);
    if (!set->count)
        table_deinit(set);
}
