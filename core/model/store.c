#include "core/model/store.h"

#include <xxhash.h>

#include "core/base/text.h"
#include "core/record/pack.h"

uint64_t digest_of(struct bytes bytes, const char *label)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, XXH3_64bits(label, strlen(label)));
}

static uint64_t name_hash(const char *namespace, const char *name)
{
    return hash_text(name, hash_text(namespace, 0));
}

static bool has_name(const void *item, const void *key)
{
    const struct object *object = item;
    const struct object *wanted = key;

    return text_equal(object->name, wanted->name) &&
           text_equal(object->namespace, wanted->namespace);
}

struct stored *store_find(const struct store *store, enum kind kind, const char *namespace,
                          const char *name)
{
    return table_find(&store->shelves[kind].by_name, name_hash(namespace, name), has_name,
                      &(struct object){.namespace = namespace, .name = name});
}

const struct doc *store_doc(const struct store *store, enum kind kind, const char *namespace,
                            const char *name)
{
    const struct stored *stored = store_find(store, kind, namespace, name);

    return stored && !stored->object.fault ? stored->doc : NULL;
}

int stored_order(const void *left, const void *right)
{
    const struct object *first = *(const struct object *const *)left;
    const struct object *second = *(const struct object *const *)right;
    int order = strcmp(first->namespace, second->namespace);

    return order ? order : strcmp(first->name, second->name);
}

/* How many objects have a namespace that compares below `limit` with this one. */
static uint32_t count_before(const struct stored_list *list, const char *namespace, int limit)
{
    uint32_t low = 0;

    for (uint32_t high = list->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (strcmp(list->items[middle]->object.namespace, namespace) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct stored_list store_sorted(struct store *store, enum kind kind, const char *namespace)
{
    struct shelf *shelf = &store->shelves[kind];

    if (!shelf->is_sorted) {
        shelf->sorted.count = 0;
        TABLE_EACH (struct stored, stored, &shelf->by_name)
            if (!stored->object.fault)
                ARRAY_PUSH(&shelf->sorted, stored);
        ARRAY_SORT(&shelf->sorted, stored_order);
        shelf->is_sorted = true;
    }
    if (!namespace || !shelf->sorted.count)
        return shelf->sorted;

    uint32_t first = count_before(&shelf->sorted, namespace, 0);
    uint32_t count = count_before(&shelf->sorted, namespace, 1) - first;
    return (struct stored_list){shelf->sorted.items + first, count, count};
}

struct doc stored_unpack(const struct stored *stored, struct arena *arena)
{
    return unpack_trusted(arena, stored->object.kept);
}

struct stored *store_add(struct store *store, enum kind kind, const char *namespace,
                         const char *name, const char *uid)
{
    struct stored *stored =
        memory_allocate(1, sizeof(*stored) + strlen(namespace) + strlen(name) + strlen(uid) + 3);
    char *room = (char *)(stored + 1);

    stored->object.kind = kind;
    stored->object.namespace = text_put(&room, namespace);
    stored->object.name = text_put(&room, name);
    stored->object.uid = text_put(&room, uid);
    table_insert(&store->shelves[kind].by_name, name_hash(namespace, name), stored);
    store->count++;
    return stored;
}

static uint64_t kept_digest(const struct object *object)
{
    return object->kept.size ? digest_of(object->kept, kind_info(object->kind)->name) : 0;
}

void store_set_kept(struct store *store, struct stored *stored, struct bytes kept)
{
    struct object *object = &stored->object;
    struct shelf *shelf = &store->shelves[object->kind];
    char *copy = kept.size ? memory_copy(kept.data, kept.size) : NULL;

    store->digest -= kept_digest(object);
    store->bytes += kept.size - object->kept.size;
    free((char *)object->kept.data);
    object->kept = (struct bytes){copy, kept.size};
    store->digest += kept_digest(object);
    shelf->is_sorted = false;
    shelf->revision++;
}

void store_remove(struct store *store, struct stored *stored)
{
    const struct object *object = &stored->object;

    store_set_kept(store, stored, (struct bytes){0});
    table_remove(&store->shelves[object->kind].by_name, name_hash(object->namespace, object->name),
                 stored);
    store->count--;
    interner_release(&stored->interner);
    free(stored);
}

void store_deinit(struct store *store)
{
    ASSERT(!store->count);
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        table_deinit(&store->shelves[kind].by_name);
        ARRAY_DEINIT(&store->shelves[kind].sorted);
    }
}

struct object_list store_list(const struct store *store, enum kind kind, struct arena *arena)
{
    struct object_list list = {0};

    TABLE_EACH (const struct stored, stored, &store->shelves[kind].by_name)
        ARENA_PUSH(arena, &list, &stored->object);
    ARRAY_SORT(&list, stored_order);
    return list;
}
