/* table.h - a hash table of pointers to items that hold their own keys.
 *
 * A zeroed table is empty and ready. It owns no item. Its order means nothing, so sort before
 * any use that could reach a decision or an output. */
#ifndef TEPHRA_CORE_BASE_TABLE_H
#define TEPHRA_CORE_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
    uint64_t hash;
    void *item; /* NULL if the slot is free. */
};

struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

typedef bool table_match(const void *item, const void *key);

/* For tables only: the values may change between releases. Chain keys through `seed`. */
uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);
/* Keeps tenants from choosing names that collide. Call it before any table or thread exists. */
void hash_set_secret(uint64_t random);

void *table_find(const struct table *table, uint64_t hash, table_match *match, const void *key);
/* The item's key must not be present. */
void table_insert(struct table *table, uint64_t hash, void *item);
/* The item must be present. */
void table_remove(struct table *table, uint64_t hash, const void *item);
/* Returns the next item at or after *cursor, which starts at 0, or NULL at the end. */
void *table_next(const struct table *table, size_t *cursor);
void table_deinit(struct table *table);

/* The same for items whose first member is their key, a `const char *` or `char *`. */
void *table_find_named(const struct table *table, const char *name);
void table_insert_named(struct table *table, void *item);
void table_remove_named(struct table *table, const void *item);

/* A table as a set of addresses. Adding a member or removing a stranger does nothing. A set that
 * becomes empty holds no memory. */
bool set_has(const struct table *set, const void *item);
void set_add(struct table *set, void *item);
void set_remove(struct table *set, const void *item);

/* Visits every item, as a `type *`. The body may free the item but not change the table. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declarator. */
#define TABLE_EACH(type, entry, table)                                                \
    for (size_t entry##_cursor = 0, entry##_once = 1; entry##_once; entry##_once = 0) \
        for (type * entry; (entry = table_next(table, &entry##_cursor));)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
