/* schema.h - structs to and from msgpack maps, by table. A new field is a new row.
 *
 * A zero field is not written and an absent one reads as zero; unknown keys are skipped. */
#ifndef TEPHRA_CORE_RECORD_SCHEMA_H
#define TEPHRA_CORE_RECORD_SCHEMA_H

#include <stddef.h>

#include "core/base/array.h"
#include "core/record/pack.h"

enum field_type {
    FIELD_TEXT,
    FIELD_INTEGER,
    FIELD_BOOLEAN,
    FIELD_BYTES,
    FIELD_DOC,
    FIELD_TEXT_LIST,
    FIELD_ENUM, /* By name. An unknown name reads as 0. */
    FIELD_KIND,
    FIELD_STRUCT,
    FIELD_LIST, /* An ARRAY_OF structs. */
};

struct field {
    const char *key;
    size_t key_size;
    size_t offset;
    enum field_type type;
    const struct schema *schema;
    const char *const *names;
    size_t name_count;
};

struct schema {
    const struct field *fields;
    size_t field_count;
    size_t size;
};

/* The member's type picks the encoding, so the two cannot disagree. */
/* clang-format off */
#define FIELD_AS(owner, member, name)                            \
    {name, sizeof(name) - 1, offsetof(owner, member),            \
     .type = _Generic(((owner *)0)->member,                      \
                      const char *: FIELD_TEXT,                  \
                      int64_t: FIELD_INTEGER,                    \
                      bool: FIELD_BOOLEAN,                       \
                      struct bytes: FIELD_BYTES,                 \
                      struct doc: FIELD_DOC,                     \
                      struct text_list: FIELD_TEXT_LIST)}
#define FIELD(owner, member) FIELD_AS(owner, member, #member)
#define ENUM_FIELD(owner, member, table) \
    {#member, sizeof(#member) - 1, offsetof(owner, member), FIELD_ENUM, NULL, table, COUNT_OF(table)}
#define KIND_FIELD(owner, member) \
    {#member, sizeof(#member) - 1, offsetof(owner, member), FIELD_KIND, NULL, NULL, 0}
#define STRUCT_FIELD(owner, member, inner) \
    {#member, sizeof(#member) - 1, offsetof(owner, member), FIELD_STRUCT, &(inner), NULL, 0}
#define LIST_FIELD(owner, member, inner) \
    {#member, sizeof(#member) - 1, offsetof(owner, member), FIELD_LIST, &(inner), NULL, 0}
#define SCHEMA(owner, table) {table, COUNT_OF(table), sizeof(owner)}
/* clang-format on */

void schema_pack(struct buffer *out, const struct schema *schema, const void *value);
/* Fills a zeroed value, which borrows from the document. Absent texts become "". */
MUST_CHECK bool schema_read(struct arena *arena, const struct schema *schema, const struct doc *map,
                            void *value, struct error *error);
/* unpack_doc(), then schema_read(). */
MUST_CHECK bool schema_unpack(struct arena *arena, const struct schema *schema, struct bytes bytes,
                              void *value, struct error *error);

extern const struct schema decision_schema;
extern const struct schema settings_schema;

#endif
