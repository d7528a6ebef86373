#include "watchers/kube/store.h"

#include <uv.h>

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/record/pack.h"

struct shelf {
    struct table objects; /* By UID. */
    int64_t list;
    bool listing;
};

struct store {
    const struct settings *settings;
    bool whole;
    struct buffer packed;
    uv_mutex_t lock; /* Held for changes, and for reading from another thread. */
    struct shelf shelves[KIND_COUNT];
};

static const bool HELD[KIND_COUNT] = {
    [KIND_QUEUE] = true,  [KIND_NODE] = true,         [KIND_NODE_SHARD] = true, [KIND_POD] = true,
    [KIND_VOLUME] = true, [KIND_VOLUME_CLAIM] = true, [KIND_POD_GROUP] = true,
};

struct store *store_create(const struct settings *settings)
{
    struct store *store = NEW(struct store);

    store->settings = settings;
    ASSERT(!uv_mutex_init(&store->lock));
    return store;
}

static void stored_destroy(struct stored *stored)
{
    buffer_deinit(&stored->form);
    free(stored);
}

void store_destroy(struct store *store)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        TABLE_EACH (struct stored, stored, &store->shelves[kind].objects)
            stored_destroy(stored);
        table_deinit(&store->shelves[kind].objects);
    }
    buffer_deinit(&store->packed);
    uv_mutex_destroy(&store->lock);
    free(store);
}

void store_set_whole(struct store *store, bool whole)
{
    store->whole = whole;
}

bool store_is_whole(const struct store *store)
{
    return store->whole;
}

uint64_t store_node_mark(const char *name)
{
    return *name ? hash_text(name, 0) | 1 : 0;
}

static bool needs_form(const struct store *store, enum kind kind, const struct doc *object)
{
    if (store->whole)
        return true;
    if (store->settings->dry_run || kind == KIND_NODE)
        return false;
    return kind != KIND_POD || (!*doc_text(doc_path(object, "spec.nodeName")) &&
                                text_list_has(&store->settings->scheduler_names,
                                              doc_text(doc_path(object, "spec.schedulerName"))));
}

static struct stored *stored_create(struct shelf *shelf, const char *uid)
{
    size_t uid_size = strlen(uid) + 1;
    struct stored *stored = memory_allocate(1, sizeof(*stored) + uid_size);

    stored->uid = memcpy(stored + 1, uid, uid_size);
    table_insert_named(&shelf->objects, stored);
    return stored;
}

void store_put(struct store *store, enum kind kind, const struct doc *object)
{
    struct shelf *shelf = &store->shelves[kind];
    const struct doc *metadata = doc_get(object, "metadata");
    const char *uid = doc_text(doc_get(metadata, "uid"));
    struct buffer form = {0};

    if (!HELD[kind])
        return;
    if (needs_form(store, kind, object)) {
        buffer_clear(&store->packed);
        pack_doc(&store->packed, object);
        form.size = form.capacity = store->packed.size;
        form.data = memory_copy(store->packed.data, form.size);
    }
    uv_mutex_lock(&store->lock);

    struct stored *stored = table_find_named(&shelf->objects, uid);

    if (!stored)
        stored = stored_create(shelf, uid);
    buffer_deinit(&stored->form);
    stored->form = form;
    uv_mutex_unlock(&store->lock);
    if (!text_to_integer(doc_text(doc_get(metadata, "resourceVersion")), &stored->version))
        stored->version = 0;
    stored->node = store_node_mark(doc_text(doc_path(object, "spec.nodeName")));
    stored->deleting = doc_get(metadata, "deletionTimestamp");
    stored->list = shelf->list;
}

void store_remove(struct store *store, enum kind kind, const char *uid)
{
    struct table *objects = &store->shelves[kind].objects;
    struct stored *stored = table_find_named(objects, uid);

    if (!stored)
        return;
    uv_mutex_lock(&store->lock);
    table_remove_named(objects, stored);
    uv_mutex_unlock(&store->lock);
    stored_destroy(stored);
}

void store_list_begin(struct store *store, enum kind kind)
{
    store->shelves[kind].list++;
    store->shelves[kind].listing = true;
}

void store_list_end(struct store *store, enum kind kind)
{
    struct shelf *shelf = &store->shelves[kind];
    struct text_list gone = {0};

    TABLE_EACH (struct stored, stored, &shelf->objects)
        if (stored->list != shelf->list)
            ARRAY_PUSH(&gone, stored->uid);
    ARRAY_EACH (uid, &gone)
        store_remove(store, kind, *uid);
    ARRAY_DEINIT(&gone);
    shelf->listing = false;
}

bool store_is_listing(const struct store *store, enum kind kind)
{
    return store->shelves[kind].listing;
}

int64_t store_list_number(const struct store *store, enum kind kind)
{
    return store->shelves[kind].list;
}

const struct stored *store_find(const struct store *store, enum kind kind, const char *uid)
{
    return table_find_named(&store->shelves[kind].objects, uid);
}

bool store_form(struct store *store, enum kind kind, const char *uid, struct arena *arena,
                struct doc *form)
{
    uv_mutex_lock(&store->lock);

    const struct stored *stored = store_find(store, kind, uid);
    bool found = stored && stored->form.size;

    /* What came from JSON has no binary values, so the document borrows nothing. */
    if (found)
        *form = unpack_trusted(arena, buffer_bytes(&stored->form));
    uv_mutex_unlock(&store->lock);
    return found;
}

bool store_has_name(const struct store *store, enum kind kind, const char *name)
{
    struct arena arena = {0};
    bool found = false;

    TABLE_EACH (struct stored, stored, &store->shelves[kind].objects) {
        if (found || !stored->form.size)
            continue;

        struct doc form = unpack_trusted(&arena, buffer_bytes(&stored->form));

        found = text_equal(doc_text(doc_path(&form, "metadata.name")), name);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    return found;
}
