/* kept_fields.h - the table that says which fields of each kind are kept, and their types. */
#ifndef TEPHRA_CORE_RECORD_KEPT_FIELDS_H
#define TEPHRA_CORE_RECORD_KEPT_FIELDS_H

#include "core/base/doc.h"
#include "core/record/kind.h"

enum kept_type {
    KEPT_TEXT,
    KEPT_INTEGER,
    KEPT_BOOLEAN,
    KEPT_TIME,
    KEPT_QUANTITY,
    KEPT_STRUCT,
    KEPT_ANY, /* Kept whole, and not checked. */
};

enum kept_form {
    KEPT_ONE,
    KEPT_LIST,
    KEPT_MAP, /* With keys of the user's, which are kept sorted. */
};

/* A table ends with a row without a key. */
struct kept_field {
    const char *key;
    size_t key_size;
    enum kept_type type;
    enum kept_form form;
    const struct kept_field *fields;            /* Of a struct. */
    bool even_if_empty;                         /* Empty and absent mean different things. */
    bool (*keeps_item)(const struct doc *item); /* NULL: all of them. */
    bool (*keeps_key)(const char *key);
};

const struct kept_field *kept_fields(enum kind kind);

#endif
