#include "watchers/kube/depot.h"

#include <uv.h>

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/record/pack.h"

struct shelf {
    struct table objects; /* By UID. */
    int64_t list;
    bool listing;
};

struct depot {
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

struct depot *depot_create(const struct settings *settings)
{
    struct depot *depot = NEW(struct depot);

    depot->settings = settings;
    ASSERT(!uv_mutex_init(&depot->lock));
    return depot;
}

static void deposit_destroy(struct deposit *deposit)
{
    buffer_deinit(&deposit->form);
    free(deposit);
}

void depot_destroy(struct depot *depot)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        TABLE_EACH (struct deposit, deposit, &depot->shelves[kind].objects)
            deposit_destroy(deposit);
        table_deinit(&depot->shelves[kind].objects);
    }
    buffer_deinit(&depot->packed);
    uv_mutex_destroy(&depot->lock);
    free(depot);
}

void depot_set_whole(struct depot *depot, bool whole)
{
    depot->whole = whole;
}

bool depot_is_whole(const struct depot *depot)
{
    return depot->whole;
}

uint64_t depot_node_mark(const char *name)
{
    return *name ? hash_text(name, 0) | 1 : 0;
}

static bool needs_form(const struct depot *depot, enum kind kind, const struct doc *object)
{
    if (depot->whole)
        return true;
    if (depot->settings->dry_run || kind == KIND_NODE)
        return false;
    return kind != KIND_POD || (!*doc_text(doc_path(object, "spec.nodeName")) &&
                                text_list_has(&depot->settings->scheduler_names,
                                              doc_text(doc_path(object, "spec.schedulerName"))));
}

static bool is_ending(const struct doc *object)
{
    const char *phase = doc_text(doc_path(object, "status.phase"));

    return doc_path(object, "metadata.deletionTimestamp") || text_equal(phase, "Succeeded") ||
           text_equal(phase, "Failed");
}

static struct deposit *deposit_create(struct shelf *shelf, const char *uid)
{
    size_t uid_size = strlen(uid) + 1;
    struct deposit *deposit = memory_allocate(1, sizeof(*deposit) + uid_size);

    deposit->uid = memcpy(deposit + 1, uid, uid_size);
    table_insert_named(&shelf->objects, deposit);
    return deposit;
}

void depot_put(struct depot *depot, enum kind kind, const struct doc *object)
{
    struct shelf *shelf = &depot->shelves[kind];
    const struct doc *metadata = doc_get(object, "metadata");
    const char *uid = doc_text(doc_get(metadata, "uid"));
    struct buffer form = {0};

    if (!HELD[kind])
        return;
    if (needs_form(depot, kind, object)) {
        buffer_clear(&depot->packed);
        pack_doc(&depot->packed, object);
        form.size = form.capacity = depot->packed.size;
        form.data = memory_copy(depot->packed.data, form.size);
    }
    uv_mutex_lock(&depot->lock);

    struct deposit *deposit = table_find_named(&shelf->objects, uid);

    if (!deposit)
        deposit = deposit_create(shelf, uid);
    buffer_deinit(&deposit->form);
    deposit->form = form;
    uv_mutex_unlock(&depot->lock);
    if (!text_to_integer(doc_text(doc_get(metadata, "resourceVersion")), &deposit->version))
        deposit->version = 0;
    deposit->node = depot_node_mark(doc_text(doc_path(object, "spec.nodeName")));
    deposit->ending = is_ending(object);
    deposit->list = shelf->list;
}

void depot_remove(struct depot *depot, enum kind kind, const char *uid)
{
    struct table *objects = &depot->shelves[kind].objects;
    struct deposit *deposit = table_find_named(objects, uid);

    if (!deposit)
        return;
    uv_mutex_lock(&depot->lock);
    table_remove_named(objects, deposit);
    uv_mutex_unlock(&depot->lock);
    deposit_destroy(deposit);
}

void depot_list_begin(struct depot *depot, enum kind kind)
{
    depot->shelves[kind].list++;
    depot->shelves[kind].listing = true;
}

void depot_list_end(struct depot *depot, enum kind kind)
{
    struct shelf *shelf = &depot->shelves[kind];
    struct text_list gone = {0};

    TABLE_EACH (struct deposit, deposit, &shelf->objects)
        if (deposit->list != shelf->list)
            ARRAY_PUSH(&gone, deposit->uid);
    ARRAY_EACH (uid, &gone)
        depot_remove(depot, kind, *uid);
    ARRAY_DEINIT(&gone);
    shelf->listing = false;
}

bool depot_is_listing(const struct depot *depot, enum kind kind)
{
    return depot->shelves[kind].listing;
}

int64_t depot_list_number(const struct depot *depot, enum kind kind)
{
    return depot->shelves[kind].list;
}

const struct deposit *depot_find(const struct depot *depot, enum kind kind, const char *uid)
{
    return table_find_named(&depot->shelves[kind].objects, uid);
}

bool depot_form(struct depot *depot, enum kind kind, const char *uid, struct arena *arena,
                struct doc *form)
{
    uv_mutex_lock(&depot->lock);

    const struct deposit *deposit = depot_find(depot, kind, uid);
    bool found = deposit && deposit->form.size;

    /* What came from JSON has no binary values, so the document borrows nothing. */
    if (found)
        *form = unpack_trusted(arena, buffer_bytes(&deposit->form));
    uv_mutex_unlock(&depot->lock);
    return found;
}

bool depot_has_name(const struct depot *depot, enum kind kind, const char *name)
{
    struct arena arena = {0};
    bool found = false;

    TABLE_EACH (struct deposit, deposit, &depot->shelves[kind].objects) {
        if (found || !deposit->form.size)
            continue;

        struct doc form = unpack_trusted(&arena, buffer_bytes(&deposit->form));

        found = text_equal(doc_text(doc_path(&form, "metadata.name")), name);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    return found;
}
