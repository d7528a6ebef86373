#include "core/model/plugin_memory.h"

#include "core/base/text.h"
#include "core/model/store.h"
#include "core/record/pack.h"

struct entry {
    const char *key;
    struct doc value;
    uint64_t digest;
    struct arena arena;
};

const struct doc *plugin_memory_get(const struct plugin_memory *memory, const char *key)
{
    const struct entry *entry = table_find_named(&memory->by_key, key);

    return entry ? &entry->value : NULL;
}

static void entry_destroy(struct entry *entry)
{
    arena_deinit(&entry->arena);
    free(entry);
}

void plugin_memory_change(struct plugin_memory *memory, const struct doc *changes)
{
    struct buffer packed = {0};

    DOC_EACH_MEMBER (change, changes) {
        struct entry *entry = table_find_named(&memory->by_key, change->key);

        if (entry) {
            memory->digest -= entry->digest;
            table_remove_named(&memory->by_key, entry);
            entry_destroy(entry);
        }
        if (change->value.type == DOC_NULL)
            continue;
        buffer_clear(&packed);
        pack_doc(&packed, &change->value);
        entry = NEW(struct entry);
        entry->key = arena_copy_text(&entry->arena, change->key);
        entry->value = doc_copy(&entry->arena, &change->value);
        entry->digest = digest_of(buffer_bytes(&packed), change->key);
        memory->digest += entry->digest;
        table_insert_named(&memory->by_key, entry);
    }
    buffer_deinit(&packed);
}

struct text_list plugin_memory_keys(const struct plugin_memory *memory, const char *prefix,
                                    struct arena *arena)
{
    struct text_list keys = {0};

    TABLE_EACH (const struct entry, entry, &memory->by_key)
        if (text_starts_with(entry->key, prefix))
            ARENA_PUSH(arena, &keys, entry->key);
    ARRAY_SORT(&keys, text_list_order);
    return keys;
}

void plugin_memory_deinit(struct plugin_memory *memory)
{
    TABLE_EACH (struct entry, entry, &memory->by_key)
        entry_destroy(entry);
    table_deinit(&memory->by_key);
}
