#include "core/base/doc.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"

__attribute__((always_inline)) static inline struct doc *find_member(const struct doc *map,
                                                                     struct bytes key)
{
    if (!doc_is(map, DOC_MAP) || !map->count)
        return NULL;
    for (struct doc_member *member = map->members, *end = member + map->count; member < end;
         member++)
        if (doc_member_has_key(member, key))
            return &member->value;
    return NULL;
}

static struct bytes first_key(const char *path)
{
    return (struct bytes){path, (size_t)(strchrnul(path, '.') - path)};
}

static const struct doc *unless_null(const struct doc *doc)
{
    return doc_is(doc, DOC_NULL) ? NULL : doc;
}

const struct doc *doc_get_sized(const struct doc *map, struct bytes key)
{
    return unless_null(find_member(map, key));
}

struct doc_sieve doc_sieve_of(const struct doc *map)
{
    struct doc_sieve sieve = {map, 0};

    DOC_EACH_MEMBER (member, map)
        sieve.sizes |= UINT64_C(1) << member->key_size % 64;
    return sieve;
}

const struct doc *doc_path(const struct doc *map, const char *path)
{
    for (;;) {
        const struct bytes key = first_key(path);

        map = find_member(map, key);
        if (!map || !path[key.size])
            return unless_null(map);
        path += key.size + 1;
    }
}

struct bytes doc_bytes(const struct doc *doc)
{
    if (doc_is(doc, DOC_STRING) || doc_is(doc, DOC_BYTES))
        return (struct bytes){doc->text, doc->count};
    return (struct bytes){0};
}

int64_t doc_integer(const struct doc *doc, int64_t otherwise)
{
    return doc_is(doc, DOC_INTEGER) ? doc->integer : otherwise;
}

double doc_real(const struct doc *doc, double otherwise)
{
    if (doc_is(doc, DOC_INTEGER))
        return (double)doc->integer;
    return doc_is(doc, DOC_REAL) ? doc->real : otherwise;
}

bool doc_boolean(const struct doc *doc, bool otherwise)
{
    return doc_is(doc, DOC_BOOLEAN) ? doc->boolean : otherwise;
}

int64_t doc_time_ms(const struct doc *doc, int64_t otherwise)
{
    int64_t time_ms;

    return time_parse(doc_text(doc), &time_ms) ? time_ms : otherwise;
}

bool doc_quantity(const struct doc *doc, struct quantity *quantity)
{
    char text[32];

    switch (doc ? doc->type : DOC_NULL) {
    case DOC_NULL:
    case DOC_INTEGER:
        quantity->milli = (int128)doc_integer(doc, 0) * 1000;
        return true;
    case DOC_REAL: /* 15 digits give back the decimal that was written. */
        snprintf(text, sizeof(text), "%.15g", doc->real);
        return quantity_parse(text, quantity);
    default:
        return quantity_parse(doc_text(doc), quantity);
    }
}

const struct doc *doc_find(const struct doc *list, const char *key, const char *text)
{
    DOC_EACH_ITEM (item, list)
        if (text_equal(doc_text(doc_get(item, key)), text))
            return item;
    return NULL;
}

/* Large maps come from the API server, which sorts them, so the same place is tried first. */
static const struct doc *counterpart(const struct doc *left, const struct doc *right,
                                     uint32_t index)
{
    const char *key = left->members[index].key;

    return text_equal(key, right->members[index].key) ? &right->members[index].value
                                                      : doc_get(right, key);
}

static bool children_equal(const struct doc *left, const struct doc *right)
{
    if (left->count != right->count)
        return false;
    for (uint32_t i = 0; i < left->count; i++) {
        bool equal = left->type == DOC_LIST
                         ? doc_equal(&left->items[i], &right->items[i])
                         : doc_equal(&left->members[i].value, counterpart(left, right, i));
        if (!equal)
            return false;
    }
    return true;
}

bool doc_equal(const struct doc *left, const struct doc *right)
{
    left = unless_null(left);
    right = unless_null(right);
    if (!left || !right || left->type != right->type)
        return !left && !right;
    switch (left->type) {
    case DOC_BOOLEAN:
        return left->boolean == right->boolean;
    case DOC_INTEGER:
        return left->integer == right->integer;
    case DOC_REAL:
        return left->real == right->real;
    case DOC_LIST:
    case DOC_MAP:
        return children_equal(left, right);
    default:
        return bytes_equal(doc_bytes(left), doc_bytes(right));
    }
}

const char *doc_type_name(enum doc_type type)
{
    static const char *const names[] = {
        [DOC_NULL] = "null",     [DOC_BOOLEAN] = "a boolean", [DOC_INTEGER] = "an integer",
        [DOC_REAL] = "a number", [DOC_STRING] = "a string",   [DOC_BYTES] = "binary data",
        [DOC_LIST] = "a list",   [DOC_MAP] = "a map",
    };

    return names[type];
}

struct doc doc_of_real(double real)
{
    return (struct doc){.type = DOC_REAL, .real = real};
}

struct doc doc_of_boolean(bool boolean)
{
    return (struct doc){.type = DOC_BOOLEAN, .boolean = boolean};
}

struct doc doc_of_time(struct arena *arena, int64_t time_ms)
{
    return doc_of_text(arena_copy_text(arena, time_format(time_ms).text));
}

static struct doc *add_member(struct arena *arena, struct doc *map, struct bytes key,
                              struct doc value)
{
    if (map->type != DOC_MAP)
        *map = (struct doc){.type = DOC_MAP, .line = map->line};
    if (!map->members || map->count == map->capacity)
        map->members = array_grow(arena, map->members, &map->capacity, sizeof(*map->members));
    map->members[map->count] = (struct doc_member){key.data, value, key.size};
    return &map->members[map->count++].value;
}

struct doc *doc_add(struct arena *arena, struct doc *map, const char *key, struct doc value)
{
    return add_member(arena, map, bytes_of_text(key), value);
}

struct doc *doc_put(struct arena *arena, struct doc *map, const char *key, struct doc value)
{
    struct doc *existing = doc_edit(map, key);

    if (!existing)
        return doc_add(arena, map, key, value);
    *existing = value;
    return existing;
}

struct doc *doc_open(struct arena *arena, struct doc *map, const char *path)
{
    for (;;) {
        struct bytes key = first_key(path);
        struct doc *child = find_member(map, key);

        if (!child) {
            key.data = arena_copy_span(arena, key.data, key.size);
            child = add_member(arena, map, key, (struct doc){0});
        }
        if (!path[key.size])
            return child;
        map = child;
        path += key.size + 1;
    }
}

struct doc *doc_push(struct arena *arena, struct doc *list, struct doc value)
{
    if (list->type != DOC_LIST)
        *list = (struct doc){.type = DOC_LIST, .line = list->line};
    if (!list->items || list->count == list->capacity)
        list->items = array_grow(arena, list->items, &list->capacity, sizeof(*list->items));
    list->items[list->count] = value;
    return &list->items[list->count++];
}

struct doc *doc_edit(struct doc *map, const char *key)
{
    return find_member(map, bytes_of_text(key));
}

void doc_remove(struct doc *map, const char *key)
{
    if (!doc_is(map, DOC_MAP))
        return;

    const struct bytes unwanted = bytes_of_text(key);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < map->count; i++)
        if (!doc_member_has_key(&map->members[i], unwanted))
            map->members[kept++] = map->members[i];
    map->count = kept;
}

struct doc doc_copy(struct arena *arena, const struct doc *doc)
{
    struct doc copy = doc ? *doc : (struct doc){0};

    if (copy.type == DOC_STRING || copy.type == DOC_BYTES) {
        copy.text = arena_copy_span(arena, copy.text, copy.count);
    } else if (copy.type == DOC_LIST) {
        copy.capacity = copy.count;
        copy.items = arena_copy(arena, copy.items, copy.count * sizeof(*copy.items));
        for (uint32_t i = 0; i < copy.count; i++)
            copy.items[i] = doc_copy(arena, &copy.items[i]);
    } else if (copy.type == DOC_MAP) {
        copy.capacity = copy.count;
        copy.members = arena_copy(arena, copy.members, copy.count * sizeof(*copy.members));
        for (uint32_t i = 0; i < copy.count; i++) {
            copy.members[i].key =
                arena_copy_span(arena, copy.members[i].key, copy.members[i].key_size);
            copy.members[i].value = doc_copy(arena, &copy.members[i].value);
        }
    }
    return copy;
}
