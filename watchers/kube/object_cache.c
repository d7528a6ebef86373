#include "watchers/kube/object_cache.h"

#include <uv.h>

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/record/pack.h"
#include "watchers/kube/scratch_buffer.h"

struct cached_kind {
    struct table objects; /* By UID. */
    int64_t list;
    int64_t asked; /* The number that the list which was last asked for will have. */
    bool listing;
};

struct object_cache {
    const struct settings *settings;
    bool whole;
    struct buffer packed;
    uv_mutex_t lock; /* Held for changes, and for reading from another thread. */
    struct cached_kind kinds[KIND_COUNT];
};

static const bool HELD[KIND_COUNT] = {
    [KIND_QUEUE] = true,     [KIND_NODE] = true,           [KIND_NODE_SHARD] = true,
    [KIND_POD] = true,       [KIND_VOLUME] = true,         [KIND_VOLUME_CLAIM] = true,
    [KIND_POD_GROUP] = true, [KIND_RESOURCE_CLAIM] = true,
};

struct object_cache *object_cache_create(const struct settings *settings)
{
    struct object_cache *object_cache = NEW(struct object_cache);

    object_cache->settings = settings;
    ASSERT(!uv_mutex_init(&object_cache->lock));
    return object_cache;
}

static void deposit_destroy(struct deposit *deposit)
{
    buffer_deinit(&deposit->form);
    free(deposit);
}

void object_cache_destroy(struct object_cache *object_cache)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        TABLE_EACH (struct deposit, deposit, &object_cache->kinds[kind].objects)
            deposit_destroy(deposit);
        table_deinit(&object_cache->kinds[kind].objects);
    }
    buffer_deinit(&object_cache->packed);
    uv_mutex_destroy(&object_cache->lock);
    free(object_cache);
}

void object_cache_set_whole(struct object_cache *object_cache, bool whole)
{
    object_cache->whole = whole;
}

bool object_cache_is_whole(const struct object_cache *object_cache)
{
    return object_cache->whole;
}

uint64_t object_cache_node_mark(const char *name)
{
    return *name ? hash_text(name, 0) | 1 : 0;
}

static bool needs_form(const struct object_cache *object_cache, enum kind kind,
                       const struct doc *object)
{
    if (object_cache->whole)
        return true;
    if (object_cache->settings->dry_run || kind == KIND_NODE)
        return false;
    return kind != KIND_POD || (!*doc_text(doc_path(object, "spec.nodeName")) &&
                                text_list_has(&object_cache->settings->scheduler_names,
                                              doc_text(doc_path(object, "spec.schedulerName"))));
}

static bool is_ending(const struct doc *object)
{
    const char *phase = doc_text(doc_path(object, "status.phase"));

    return doc_path(object, "metadata.deletionTimestamp") || text_equal(phase, "Succeeded") ||
           text_equal(phase, "Failed");
}

static struct deposit *deposit_create(struct cached_kind *cached, const char *uid)
{
    size_t uid_size = strlen(uid) + 1;
    struct deposit *deposit = memory_allocate(1, sizeof(*deposit) + uid_size);

    deposit->uid = memcpy(deposit + 1, uid, uid_size);
    table_insert_named(&cached->objects, deposit);
    return deposit;
}

void object_cache_put(struct object_cache *object_cache, enum kind kind, const struct doc *object)
{
    struct cached_kind *cached = &object_cache->kinds[kind];
    const struct doc *metadata = doc_get(object, "metadata");
    const char *uid = doc_text(doc_get(metadata, "uid"));
    struct buffer form = {0};

    if (!HELD[kind])
        return;
    if (needs_form(object_cache, kind, object)) {
        pack_doc(&object_cache->packed, object);
        form.size = form.capacity = object_cache->packed.size;
        form.data = memory_copy(object_cache->packed.data, form.size);
        scratch_buffer_release(&object_cache->packed);
    }
    uv_mutex_lock(&object_cache->lock);

    struct deposit *deposit = table_find_named(&cached->objects, uid);

    if (!deposit)
        deposit = deposit_create(cached, uid);
    buffer_deinit(&deposit->form);
    deposit->form = form;
    uv_mutex_unlock(&object_cache->lock);
    if (!text_to_integer(doc_text(doc_get(metadata, "resourceVersion")), &deposit->version))
        deposit->version = 0;
    deposit->node = object_cache_node_mark(doc_text(doc_path(object, "spec.nodeName")));
    deposit->ending = is_ending(object);
    deposit->list = cached->list;
}

void object_cache_remove(struct object_cache *object_cache, enum kind kind, const char *uid)
{
    struct table *objects = &object_cache->kinds[kind].objects;
    struct deposit *deposit = table_find_named(objects, uid);

    if (!deposit)
        return;
    uv_mutex_lock(&object_cache->lock);
    table_remove_named(objects, deposit);
    uv_mutex_unlock(&object_cache->lock);
    deposit_destroy(deposit);
}

void object_cache_list_asked(struct object_cache *object_cache, enum kind kind)
{
    object_cache->kinds[kind].asked = object_cache_lists_asked(object_cache, kind) + 1;
}

int64_t object_cache_lists_asked(const struct object_cache *object_cache, enum kind kind)
{
    return MAXIMUM(object_cache->kinds[kind].asked, object_cache->kinds[kind].list);
}

void object_cache_list_begin(struct object_cache *object_cache, enum kind kind)
{
    struct cached_kind *cached = &object_cache->kinds[kind];

    cached->list = MAXIMUM(cached->list + 1, cached->asked);
    cached->listing = true;
}

void object_cache_list_end(struct object_cache *object_cache, enum kind kind)
{
    struct cached_kind *cached = &object_cache->kinds[kind];
    struct text_list gone = {0};

    TABLE_EACH (struct deposit, deposit, &cached->objects)
        if (deposit->list != cached->list)
            ARRAY_PUSH(&gone, deposit->uid);
    ARRAY_EACH (uid, &gone)
        object_cache_remove(object_cache, kind, *uid);
    ARRAY_DEINIT(&gone);
    cached->listing = false;
}

bool object_cache_is_listing(const struct object_cache *object_cache, enum kind kind)
{
    return object_cache->kinds[kind].listing;
}

int64_t object_cache_list_number(const struct object_cache *object_cache, enum kind kind)
{
    return object_cache->kinds[kind].list;
}

const struct deposit *object_cache_find(const struct object_cache *object_cache, enum kind kind,
                                        const char *uid)
{
    return table_find_named(&object_cache->kinds[kind].objects, uid);
}

bool object_cache_form(struct object_cache *object_cache, enum kind kind, const char *uid,
                       struct arena *arena, struct doc *form)
{
    uv_mutex_lock(&object_cache->lock);

    const struct deposit *deposit = object_cache_find(object_cache, kind, uid);
    bool found = deposit && deposit->form.size;

    /* What came from JSON has no binary values, so the document borrows nothing. */
    if (found)
        *form = unpack_trusted(arena, buffer_bytes(&deposit->form));
    uv_mutex_unlock(&object_cache->lock);
    return found;
}

bool object_cache_has_name(const struct object_cache *object_cache, enum kind kind,
                           const char *name)
{
    struct arena arena = {0};
    bool found = false;

    TABLE_EACH (struct deposit, deposit, &object_cache->kinds[kind].objects) {
        if (found || !deposit->form.size)
            continue;

        struct doc form = unpack_trusted(&arena, buffer_bytes(&deposit->form));

        found = text_equal(doc_text(doc_path(&form, "metadata.name")), name);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    return found;
}
