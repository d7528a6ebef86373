#include "core/record/schema.h"

#include "core/base/text.h"
#include "core/record/kind.h"

/* The layout of every ARRAY_OF. */
struct any_list ARRAY_OF(char);

static struct any_list list_at(const void *member)
{
    struct any_list list;

    memcpy(&list, member, sizeof(list));
    return list;
}

static bool is_all_zero(const struct schema *schema, const char *value);

/* The commonest types come before the switch, whose jump is hard to predict. */
__attribute__((always_inline)) static inline bool is_zero(const struct field *field,
                                                          const void *member)
{
    if (field->type == FIELD_TEXT)
        return !*(const char *const *)member || !**(const char *const *)member;
    if (field->type == FIELD_INTEGER)
        return !*(const int64_t *)member;
    switch (field->type) {
    case FIELD_BOOLEAN:
        return !*(const bool *)member;
    case FIELD_BYTES:
        return !((const struct bytes *)member)->size;
    case FIELD_DOC:
        return doc_is(member, DOC_NULL);
    case FIELD_ENUM:
    case FIELD_KIND:
        return !*(const unsigned *)member;
    case FIELD_TEXT_LIST:
    case FIELD_LIST:
        return !list_at(member).count;
    case FIELD_STRUCT:
        return is_all_zero(field->schema, member);
    default:
        return true;
    }
}

static bool is_all_zero(const struct schema *schema, const char *value)
{
    for (size_t i = 0; i < schema->field_count; i++)
        if (!is_zero(&schema->fields[i], value + schema->fields[i].offset))
            return false;
    return true;
}

static void pack_member(struct buffer *out, const struct field *field, const void *member)
{
    switch (field->type) {
    case FIELD_TEXT:
        pack_text(out, *(const char *const *)member);
        break;
    case FIELD_INTEGER:
        pack_integer(out, *(const int64_t *)member);
        break;
    case FIELD_BOOLEAN:
        pack_boolean(out, *(const bool *)member);
        break;
    case FIELD_BYTES:
        pack_bytes(out, *(const struct bytes *)member);
        break;
    case FIELD_DOC:
        pack_doc(out, member);
        break;
    case FIELD_ENUM:
        pack_text(out, field->names[*(const unsigned *)member]);
        break;
    case FIELD_KIND:
        pack_text(out, kind_info(*(const enum kind *)member)->name);
        break;
    case FIELD_TEXT_LIST:
        pack_list_header(out, list_at(member).count);
        ARRAY_EACH (text, (const struct text_list *)member)
            pack_text(out, *text);
        break;
    case FIELD_STRUCT:
        schema_pack(out, field->schema, member);
        break;
    case FIELD_LIST:
        pack_list_header(out, list_at(member).count);
        for (uint32_t i = 0; i < list_at(member).count; i++)
            schema_pack(out, field->schema, list_at(member).items + i * field->schema->size);
        break;
    }
}

void schema_pack(struct buffer *out, const struct schema *schema, const void *value)
{
    size_t begun = pack_map_begin(out);
    size_t count = 0;

    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        const void *member = (const char *)value + field->offset;
        const struct bytes key = {field->key, field->key_size};

        if (is_zero(field, member))
            continue;
        count++;
        if (field->type == FIELD_TEXT) { /* Most are, and this spares them a call. */
            pack_text_member(out, key, *(const char *const *)member);
            continue;
        }
        pack_sized_text(out, key);
        pack_member(out, field, member);
    }
    pack_map_end(out, begun, count);
}

static bool read_list(struct arena *arena, const struct schema *schema, const struct doc *doc,
                      void *member, struct error *error)
{
    struct any_list list = {arena_allocate(arena, doc_count(doc), schema->size), 0, doc_count(doc)};

    DOC_EACH_ITEM (item, doc)
        if (!schema_read(arena, schema, item, list.items + list.count++ * schema->size, error))
            return false;
    memcpy(member, &list, sizeof(list));
    return true;
}

static inline bool read_member(struct arena *arena, const struct field *field,
                               const struct doc *doc, void *member, struct error *error)
{
    static const enum doc_type expected[] = {
        [FIELD_TEXT] = DOC_STRING, [FIELD_INTEGER] = DOC_INTEGER, [FIELD_BOOLEAN] = DOC_BOOLEAN,
        [FIELD_BYTES] = DOC_BYTES, [FIELD_TEXT_LIST] = DOC_LIST,  [FIELD_ENUM] = DOC_STRING,
        [FIELD_KIND] = DOC_STRING, [FIELD_STRUCT] = DOC_MAP,      [FIELD_LIST] = DOC_LIST,
    };

    if (field->type != FIELD_DOC && doc->type != expected[field->type])
        return error_set(error, ERROR_CORRUPT, "must be %s", doc_type_name(expected[field->type]));
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)member = doc_text(doc);
        break;
    case FIELD_INTEGER:
        *(int64_t *)member = doc->integer;
        break;
    case FIELD_BOOLEAN:
        *(bool *)member = doc->boolean;
        break;
    case FIELD_BYTES:
        *(struct bytes *)member = doc_bytes(doc);
        break;
    case FIELD_DOC:
        *(struct doc *)member = *doc;
        break;
    case FIELD_ENUM:
        for (unsigned i = 0; i < field->name_count; i++)
            if (text_equal(field->names[i], doc->text))
                *(unsigned *)member = i;
        break;
    case FIELD_KIND:
        *(enum kind *)member = kind_named(doc_text(doc));
        break;
    case FIELD_TEXT_LIST:
        DOC_EACH_ITEM (item, doc)
            ARENA_PUSH(arena, (struct text_list *)member, doc_text(item));
        break;
    case FIELD_STRUCT:
        return schema_read(arena, field->schema, doc, member, error);
    case FIELD_LIST:
        return read_list(arena, field->schema, doc, member, error);
    }
    return true;
}

/* Of a zeroed value, only the texts need setting. */
static inline void read_absent(const struct field *field, char *member)
{
    if (field->type == FIELD_TEXT)
        *(const char **)member = "";
    for (size_t i = 0; field->type == FIELD_STRUCT && i < field->schema->field_count; i++)
        read_absent(&field->schema->fields[i], member + field->schema->fields[i].offset);
}

bool schema_read(struct arena *arena, const struct schema *schema, const struct doc *map,
                 void *value, struct error *error)
{
    const struct doc_sieve sieve = doc_sieve_of(map);

    if (map && map->type != DOC_MAP)
        return error_set(error, ERROR_CORRUPT, "must be a map");
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        const struct doc *doc = doc_sieve_get(sieve, (struct bytes){field->key, field->key_size});
        char *member = (char *)value + field->offset;

        if (!doc)
            read_absent(field, member);
        else if (!read_member(arena, field, doc, member, error))
            return error_wrap(error, "%s", field->key);
    }
    return true;
}

bool schema_unpack(struct arena *arena, const struct schema *schema, struct bytes bytes,
                   void *value, struct error *error)
{
    struct doc doc;

    return unpack_doc(arena, bytes, &doc, error) && schema_read(arena, schema, &doc, value, error);
}
