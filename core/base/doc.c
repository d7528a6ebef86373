#include "core/base/doc.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"

/* The member whose key is the text at *key, up to `end` or a NUL, where *key is then left. Keys
 * are short and most differ at once, so a plain loop beats calls to libc. */
static inline struct doc *find_member(const struct doc *map, const char **key, char end)
{
    const char initial = **key == end ? '\0' : **key;

    for (uint32_t i = 0, count = doc_is(map, DOC_MAP) ? map->count : 0; i < count; i++) {
        const char *name = map->members[i].key;
        const char *wanted = *key;

        if (*name != initial)
            continue;
        for (; *name && *name == *wanted && *wanted != end; name++)
            wanted++;
        if (!*name && (!*wanted || *wanted == end)) {
            *key = wanted;
            return &map->members[i].value;
        }
    }
    return NULL;
}

static const struct doc *unless_null(const struct doc *doc)
{
    return doc_is(doc, DOC_NULL) ? NULL : doc;
}

const struct doc *doc_get(const struct doc *map, const char *key)
{
    return unless_null(find_member(map, &key, '\0'));
}

const struct doc *doc_path(const struct doc *map, const char *path)
{
    while ((map = find_member(map, &path, '.')) && *path)
        path++;
    return unless_null(map);
}

uint32_t doc_count(const struct doc *doc)
{
    return doc_is(doc, DOC_LIST) || doc_is(doc, DOC_MAP) ? doc->count : 0;
}

const char *doc_text(const struct doc *doc)
{
    return doc_is(doc, DOC_STRING) ? doc->text : "";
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

const struct doc_member *doc_members(const struct doc *map, const struct doc_member **end)
{
    if (!doc_is(map, DOC_MAP) || !map->count)
        return NULL;
    *end = map->members + map->count;
    return map->members;
}

struct doc doc_of_text(const char *text)
{
    return (struct doc){.type = DOC_STRING, .count = (uint32_t)strlen(text), .text = text};
}

struct doc doc_of_integer(int64_t integer)
{
    return (struct doc){.type = DOC_INTEGER, .integer = integer};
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

struct doc *doc_add(struct arena *arena, struct doc *map, const char *key, struct doc value)
{
    if (map->type != DOC_MAP)
        *map = (struct doc){.type = DOC_MAP, .line = map->line};
    if (!map->members || map->count == map->capacity)
        map->members = array_grow(arena, map->members, &map->capacity, sizeof(*map->members));
    map->members[map->count] = (struct doc_member){key, value};
    return &map->members[map->count++].value;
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
        size_t length = strcspn(path, ".");
        const char *key = path;
        struct doc *child = find_member(map, &key, '.');

        map = child ? child
                    : doc_add(arena, map, arena_copy_span(arena, path, length), (struct doc){0});
        if (!path[length])
            return map;
        path += length + 1;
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
    return find_member(map, &key, '\0');
}

void doc_remove(struct doc *map, const char *key)
{
    if (!doc_is(map, DOC_MAP))
        return;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < map->count; i++)
        if (!text_equal(map->members[i].key, key))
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
            copy.members[i].key = arena_copy_text(arena, copy.members[i].key);
            copy.members[i].value = doc_copy(arena, &copy.members[i].value);
        }
    }
    return copy;
}
