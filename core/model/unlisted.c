#include "core/model/unlisted.h"

#include "core/base/text.h"
#include "core/model/limits.h"
#include "core/model/model.h"

/* A namespace in which some object has unlisted names. */
struct unlisted_namespace {
    char *name;
    struct pool names;  /* So it has one thing for each distinct name. */
    struct table users; /* Of struct unlisted_user. */
    bool past_limit;
};

struct unlisted_user {
    struct stored *stored;
    struct interner names;
};

/* The keys of the maps whose resources can become dimensions. */
static bool holds_amounts(const char *key)
{
    static const char *const keys[] = {"requests", "allocatedResources", "overhead",
                                       "minResources"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(key, keys[i]))
            return true;
    return false;
}

/* Adds each once, and stops at one more than the limit. */
static void collect(struct model *model, const struct doc *doc, struct text_list *names)
{
    DOC_EACH_ITEM (item, doc)
        collect(model, item, names);
    DOC_EACH_MEMBER (member, doc) {
        if (!doc_count(&member->value))
            continue;
        if (!holds_amounts(member->key)) {
            collect(model, &member->value, names);
            continue;
        }
        DOC_EACH_MEMBER (amount, &member->value)
            if (names->count <= LIMIT_UNLISTED_RESOURCES &&
                resource_is_unlisted(&model->dimensions, amount->key) &&
                !text_list_has(names, amount->key))
                ARENA_PUSH(&model->scratch, names, amount->key);
    }
}

void unlisted_trim(const struct dimensions *dimensions, struct doc *doc)
{
    for (uint32_t i = 0; doc->type == DOC_LIST && i < doc->count; i++)
        unlisted_trim(dimensions, &doc->items[i]);
    for (uint32_t i = 0; doc->type == DOC_MAP && i < doc->count; i++) {
        struct doc *value = &doc->members[i].value;
        uint32_t kept = 0;

        if (value->type != DOC_MAP || !holds_amounts(doc->members[i].key)) {
            unlisted_trim(dimensions, value);
            continue;
        }
        for (uint32_t j = 0; j < value->count; j++)
            if (!resource_is_unlisted(dimensions, value->members[j].key))
                value->members[kept++] = value->members[j];
        value->count = kept;
    }
}

static bool is_user(const void *item, const void *stored)
{
    return ((const struct unlisted_user *)item)->stored == stored;
}

static uint64_t user_hash(const struct stored *stored)
{
    return hash_text(stored->object.name, stored->object.kind);
}

bool unlisted_are_named_by(const struct model *model, const struct stored *stored)
{
    const struct unlisted_namespace *space =
        table_find_named(&model->unlisted, stored->object.namespace);

    return space && table_find(&space->users, user_hash(stored), is_user, stored);
}

static void set_names(struct unlisted_namespace *space, struct stored *stored,
                      const struct text_list *names)
{
    uint64_t hash = user_hash(stored);
    struct unlisted_user *user = table_find(&space->users, hash, is_user, stored);

    if (user) {
        table_remove(&space->users, hash, user);
        interner_release(&user->names);
        free(user);
    }
    if (!names->count)
        return;
    user = NEW(struct unlisted_user);
    *user = (struct unlisted_user){stored, {.pool = &space->names}};
    ARRAY_EACH (name, names)
        intern_text(&user->names, *name);
    table_insert(&space->users, hash, user);
}

/* Returns whether the object's namespace is past its limit. */
static bool count_in_namespace(struct model *model, struct stored *stored,
                               const struct text_list *names)
{
    struct unlisted_namespace *space = table_find_named(&model->unlisted, stored->object.namespace);

    if (!space && !names->count)
        return false;
    if (!space) {
        space = NEW(struct unlisted_namespace);
        space->name = memory_copy_text(stored->object.namespace);
        table_insert_named(&model->unlisted, space);
    }
    set_names(space, stored, names);

    bool past_limit = space->names.things.count > LIMIT_UNLISTED_RESOURCES;
    if (past_limit != space->past_limit)
        TABLE_EACH (struct unlisted_user, user, &space->users)
            if (user->stored != stored)
                set_add(&model->outdated, user->stored);
    space->past_limit = past_limit;
    if (!space->users.count) {
        table_remove_named(&model->unlisted, space);
        table_deinit(&space->users);
        pool_deinit(&space->names);
        free(space->name);
        free(space);
    }
    return past_limit;
}

bool unlisted_update(struct model *model, struct stored *stored, const struct doc *doc,
                     struct error *error)
{
    struct text_list names = {0};

    collect(model, doc_get(doc, "spec"), &names);
    collect(model, doc_get(doc, "status"), &names);

    bool alone = names.count > LIMIT_UNLISTED_RESOURCES;
    bool together = count_in_namespace(model, stored, alone ? &(struct text_list){0} : &names);
    if (!names.count || (!alone && !together))
        return true;
    return error_set(error, ERROR_INPUT,
                     "it asks for %.100s, which no node or queue lists; %s more than tephra's "
                     "limit of %d such resources",
                     names.items[0], alone ? "it names" : "its namespace names",
                     LIMIT_UNLISTED_RESOURCES);
}

/* This is rare, so a search of the kept bytes serves in place of an index. */
void unlisted_note_change(struct model *model, const char *name)
{
    static const enum kind kinds[] = {KIND_POD_GROUP, KIND_POD};

    model->decoding_revision++;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        TABLE_EACH (struct stored, stored, &model->store.shelves[kinds[i]].by_name)
            if (memmem(stored->object.kept.data, stored->object.kept.size, name, strlen(name)))
                set_add(&model->outdated, stored);
}
