/* doc.h - a document: the one tree that YAML, JSON and msgpack are read into and written from.
 *
 * A document lives in arenas and is never freed piecewise. Readers are forgiving: each accepts
 * NULL or a value of another type and then yields "nothing", so look-ups chain without tests.
 * Adding to a list or a map moves its children, so pointers to them do not survive it. */
#ifndef TEPHRA_CORE_BASE_DOC_H
#define TEPHRA_CORE_BASE_DOC_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "core/base/quantity.h"

/* Every parser refuses deeper nesting, which makes recursion over a document safe. */
#define DOC_DEPTH_LIMIT 64

enum doc_type {
    DOC_NULL,
    DOC_BOOLEAN,
    DOC_INTEGER,
    DOC_REAL,
    DOC_STRING,
    DOC_BYTES, /* Only in msgpack. */
    DOC_LIST,
    DOC_MAP,
};

struct doc {
    enum doc_type type;
    uint32_t line;     /* In the file that it was read from; 0 if there was none. */
    uint32_t count;    /* Of bytes, items or members. */
    uint32_t capacity; /* Of items or members. */
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *text; /* A string also ends in a NUL. */
        struct doc *items;
        struct doc_member *members; /* In the order written. */
    };
};

struct doc_member {
    const char *key;
    struct doc value;
    size_t key_size; /* Without its NUL. Most keys are told apart by this alone. */
};

/* Reading. */

static inline bool doc_is(const struct doc *doc, enum doc_type type)
{
    return doc && doc->type == type;
}

static inline struct bytes doc_member_key(const struct doc_member *member)
{
    return (struct bytes){member->key, member->key_size};
}

static inline bool doc_member_has_key(const struct doc_member *member, struct bytes key)
{
    return member->key_size == key.size && short_equal(member->key, key.data, key.size);
}

/* NULL if the member is absent or null. */
const struct doc *doc_get_sized(const struct doc *map, struct bytes key);

/* The same. Inline, so that the compiler measures a literal key. */
static inline const struct doc *doc_get(const struct doc *map, const char *key)
{
    return doc_get_sized(map, bytes_of_text(key));
}

/* Follows keys separated by dots: "spec.nodeName". */
const struct doc *doc_path(const struct doc *map, const char *path);
/* The number of items or members. */
static inline uint32_t doc_count(const struct doc *doc)
{
    return doc && (doc->type == DOC_LIST || doc->type == DOC_MAP) ? doc->count : 0;
}

/* "" unless it is a string. */
__attribute__((returns_nonnull)) static inline const char *doc_text(const struct doc *doc)
{
    return doc_is(doc, DOC_STRING) ? doc->text : "";
}

struct bytes doc_bytes(const struct doc *doc);
int64_t doc_integer(const struct doc *doc, int64_t otherwise);
/* Accepts an integer too. */
double doc_real(const struct doc *doc, double otherwise);
bool doc_boolean(const struct doc *doc, bool otherwise);
/* An RFC 3339 string. */
int64_t doc_time_ms(const struct doc *doc, int64_t otherwise);
/* A string or a bare number; absent and null are 0. False if it is no quantity. */
MUST_CHECK bool doc_quantity(const struct doc *doc, struct quantity *quantity);
/* The first item of a list of maps whose `key` is the string `text`. */
const struct doc *doc_find(const struct doc *list, const char *key, const char *text);
/* Ignores lines and the order of members. */
bool doc_equal(const struct doc *left, const struct doc *right);
/* "a string", "a list": for messages. */
const char *doc_type_name(enum doc_type type);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator. */
#define DOC_EACH_ITEM(item, list)                                                            \
    for (const struct doc *item##_list = (list),                                             \
                          *item = doc_is(item##_list, DOC_LIST) ? item##_list->items : NULL; \
         item && item < item##_list->items + item##_list->count; item++)

#define DOC_EACH_MEMBER(member, map)                                                              \
    for (const struct doc_member *member##_end = NULL, *member = doc_members(map, &member##_end); \
         member && member < member##_end; member++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct doc_member *doc_members(const struct doc *map,
                                                   const struct doc_member **end)
{
    if (!map || map->type != DOC_MAP || !map->count)
        return NULL;
    *end = map->members + map->count;
    return map->members;
}

/* For asking a map for many keys, most of which it lacks: a bit for each size of key in it. */
struct doc_sieve {
    const struct doc *map;
    uint64_t sizes;
};

struct doc_sieve doc_sieve_of(const struct doc *map);

static inline const struct doc *doc_sieve_get(struct doc_sieve sieve, struct bytes key)
{
    return sieve.sizes >> key.size % 64 & 1 ? doc_get_sized(sieve.map, key) : NULL;
}

/* Building. Keys and texts are borrowed: copy them into the arena if they may not last. */

#define DOC_EMPTY_MAP ((struct doc){.type = DOC_MAP})
#define DOC_EMPTY_LIST ((struct doc){.type = DOC_LIST})

static inline struct doc doc_of_text(const char *text)
{
    return (struct doc){.type = DOC_STRING, .count = (uint32_t)strlen(text), .text = text};
}

static inline struct doc doc_of_integer(int64_t integer)
{
    return (struct doc){.type = DOC_INTEGER, .integer = integer};
}

struct doc doc_of_real(double real);
struct doc doc_of_boolean(bool boolean);
struct doc doc_of_time(struct arena *arena, int64_t time_ms);

/* Adds or replaces a member, and returns it. Anything that is not a map becomes one. */
struct doc *doc_put(struct arena *arena, struct doc *map, const char *key, struct doc value);
/* Like doc_put() for a key that is known to be new, without the search. */
struct doc *doc_add(struct arena *arena, struct doc *map, const char *key, struct doc value);
/* The value at a dotted path, to be changed; what is missing is added, the last part as null. */
struct doc *doc_open(struct arena *arena, struct doc *map, const char *path);
/* Appends an item, and returns it. Anything that is not a list becomes one. */
struct doc *doc_push(struct arena *arena, struct doc *list, struct doc value);
/* The member to be changed, null or not; NULL if it is absent. */
struct doc *doc_edit(struct doc *map, const char *key);
void doc_remove(struct doc *map, const char *key);
/* A copy that shares nothing with the original. NULL gives null. */
struct doc doc_copy(struct arena *arena, const struct doc *doc);

#endif
