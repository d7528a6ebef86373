#include "core/record/kept.h"

#include <stdio.h>

#include "core/base/heap.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/record/kept_fields.h"
#include "core/record/pack.h"

static struct bytes key_of(const struct kept_field *field)
{
    return (struct bytes){field->key, field->key_size};
}

/* Packing. Each function returns how much it kept, so that its caller can take back nothing. */

static size_t pack_struct(struct buffer *out, const struct kept_field *fields,
                          const struct doc *map);

static size_t pack_one(struct buffer *out, const struct kept_field *field, const struct doc *value)
{
    if (field->type == KEPT_STRUCT && value->type == DOC_MAP)
        return pack_struct(out, field->fields, value);
    pack_doc(out, value);
    return field->type != KEPT_TEXT || value->type != DOC_STRING || value->count;
}

static bool keeps_item(const struct kept_field *field, const struct doc *item)
{
    return !field->keeps_item || field->keeps_item(item);
}

static bool keeps_key(const struct kept_field *field, const char *key)
{
    return !field->keeps_key || field->keeps_key(key);
}

static size_t pack_list(struct buffer *out, const struct kept_field *field, const struct doc *list)
{
    size_t count = 0;

    DOC_EACH_ITEM (item, list)
        count += keeps_item(field, item);
    pack_list_header(out, count);
    DOC_EACH_ITEM (item, list)
        if (keeps_item(field, item))
            pack_one(out, field, item);
    return count;
}

static int member_order(const void *context, const void *left, const void *right)
{
    const struct doc_member *first = left;
    const struct doc_member *second = right;
    int order = strcmp(first->key, second->key);

    (void)context;
    return order ? order : COMPARE(first, second);
}

static size_t pack_map(struct buffer *out, const struct kept_field *field, const struct doc *map)
{
    const struct doc_member *few[16];
    struct ARRAY_OF(const struct doc_member *) members = {
        map->count <= COUNT_OF(few) ? few : NEW_ARRAY(const struct doc_member *, map->count), 0, 0};

    DOC_EACH_MEMBER (member, map)
        if (keeps_key(field, member->key))
            members.items[members.count++] = member;
    sort_pointers(members.items, members.count, member_order, NULL);

    size_t begun = pack_map_begin(out);
    size_t count = 0;
    for (uint32_t i = 0; i < members.count; i++) {
        const struct doc_member *member = members.items[i];

        if (i + 1 < members.count &&
            doc_member_has_key(members.items[i + 1], doc_member_key(member)))
            continue; /* The last of equal keys wins. */
        pack_sized_text(out, doc_member_key(member));
        pack_one(out, field, &member->value);
        count++;
    }
    pack_map_end(out, begun, count);
    if (members.items != few)
        free(members.items);
    return count;
}

static size_t pack_field(struct buffer *out, const struct kept_field *field,
                         const struct doc *value)
{
    if (field->form == KEPT_ONE)
        return pack_one(out, field, value);
    if (field->form == KEPT_LIST && value->type == DOC_LIST)
        return pack_list(out, field, value);
    if (field->form == KEPT_MAP && value->type == DOC_MAP)
        return pack_map(out, field, value);
    pack_doc(out, value);
    return 1;
}

static size_t pack_struct(struct buffer *out, const struct kept_field *fields,
                          const struct doc *map)
{
    size_t begun = pack_map_begin(out);
    uint32_t unseen = doc_count(map);
    const struct doc_sieve sieve = doc_sieve_of(map);
    size_t count = 0;

    for (const struct kept_field *field = fields; field->key && unseen; field++) {
        const struct doc *value = doc_sieve_get(sieve, key_of(field));
        size_t before = out->size;

        if (!value)
            continue;
        unseen--;
        pack_sized_text(out, key_of(field));
        if (pack_field(out, field, value) || field->even_if_empty)
            count++;
        else
            out->size = before;
    }
    pack_map_end(out, begun, count);
    return count;
}

void kept_pack(struct buffer *out, enum kind kind, const struct doc *object)
{
    pack_struct(out, kept_fields(kind), object);
}

/* Checking. The path is built on the way back from a fault, so a sound object costs none. */

struct check {
    uint32_t line;
    struct error fault;
    char path[200];
};

static bool fail(struct check *check, const struct doc *value, const char *expected)
{
    check->line = value->line;
    if (value->type == DOC_STRING)
        return error_set(&check->fault, ERROR_INPUT, "\"%.80s\" is not %s", value->text, expected);
    return error_set(&check->fault, ERROR_INPUT, "must be %s, not %s", expected,
                     doc_type_name(value->type));
}

static bool fail_within(struct check *check, const char *step)
{
    char inner[sizeof(check->path)];

    memcpy(inner, check->path, sizeof(inner));
    snprintf(check->path, sizeof(check->path), "%.64s%s%.130s", step,
             inner[0] && inner[0] != '[' ? "." : "", inner);
    return false;
}

static bool check_struct(struct check *check, const struct kept_field *fields,
                         const struct doc *map);

static bool check_one(struct check *check, const struct kept_field *field, const struct doc *value)
{
    struct quantity quantity;
    int64_t time_ms;

    if (value->type == DOC_NULL)
        return true;
    switch (field->type) {
    case KEPT_TEXT:
        return value->type == DOC_STRING || fail(check, value, "a string");
    case KEPT_INTEGER:
        return value->type == DOC_INTEGER || fail(check, value, "an integer");
    case KEPT_BOOLEAN:
        return value->type == DOC_BOOLEAN || fail(check, value, "true or false");
    case KEPT_TIME:
        return time_parse(doc_text(value), &time_ms) || fail(check, value, "an RFC 3339 time");
    case KEPT_QUANTITY:
        return doc_quantity(value, &quantity) || fail(check, value, "a quantity");
    case KEPT_ANY:
        return true;
    default:
        return check_struct(check, field->fields, value);
    }
}

static bool check_field(struct check *check, const struct kept_field *field,
                        const struct doc *value)
{
    if (field->form == KEPT_ONE)
        return check_one(check, field, value);
    if (value->type != (field->form == KEPT_LIST ? DOC_LIST : DOC_MAP))
        return fail(check, value, field->form == KEPT_LIST ? "a list" : "a map");
    DOC_EACH_MEMBER (member, value)
        if (keeps_key(field, member->key) && !check_one(check, field, &member->value))
            return fail_within(check, member->key);
    DOC_EACH_ITEM (item, value)
        if (keeps_item(field, item) && !check_one(check, field, item)) {
            char index[24];

            snprintf(index, sizeof(index), "[%td]", item - value->items);
            return fail_within(check, index);
        }
    return true;
}

static bool check_struct(struct check *check, const struct kept_field *fields,
                         const struct doc *map)
{
    if (map->type != DOC_MAP)
        return fail(check, map, "a map");

    uint32_t unseen = map->count;
    const struct doc_sieve sieve = doc_sieve_of(map);
    for (const struct kept_field *field = fields; field->key && unseen; field++) {
        const struct doc *value = doc_sieve_get(sieve, key_of(field));

        unseen -= value != NULL;

        if (value && !check_field(check, field, value))
            return fail_within(check, field->key);
    }
    return true;
}

bool kept_check(enum kind kind, const struct doc *object, uint32_t *line, struct error *error)
{
    struct check check;

    check.path[0] = '\0';
    if (check_struct(&check, kept_fields(kind), object))
        return true;
    *line = check.line;
    return error_set(error, ERROR_INPUT, "%s: %s", check.path, check.fault.message);
}
