#include "core/model/labels.h"

#include "core/base/text.h"
#include "core/record/pack.h"

static int key_order(const void *left, const void *right)
{
    return strcmp(((const struct label *)left)->key, ((const struct label *)right)->key);
}

const struct labels *labels_intern(struct interner *interner, const struct doc *map)
{
    static const char type[] = "labels";
    struct buffer *key = &interner->pool->key;
    bool fresh;

    buffer_clear(key);
    pack_doc(key, map);

    struct labels *labels =
        intern_shared(interner, type, buffer_bytes(key), sizeof(*labels), &fresh);
    if (fresh && doc_count(map)) {
        struct interner *own = &labels->shared.interner;

        labels->items = ARENA_ARRAY(&own->arena, struct label, doc_count(map));
        DOC_EACH_MEMBER (member, map)
            labels->items[labels->count++] = (struct label){
                intern_text(own, member->key), intern_text(own, doc_text(&member->value))};
        ARRAY_SORT(labels, key_order);
    }
    return labels;
}

const struct labels *labels_intern_some(struct interner *interner, struct arena *scratch,
                                        const struct doc *map, bool (*test)(const char *key))
{
    struct doc some = DOC_EMPTY_MAP;

    DOC_EACH_MEMBER (member, map)
        if (test(member->key))
            doc_add(scratch, &some, member->key, member->value);
    return some.count ? labels_intern(interner, &some) : NULL;
}

struct doc labels_doc(struct arena *arena, const struct labels *labels)
{
    struct doc map = DOC_EMPTY_MAP;

    for (uint32_t i = 0; i < labels->count; i++)
        doc_add(arena, &map, labels->items[i].key, doc_of_text(labels->items[i].value));
    return map;
}

const char *labels_get(const struct labels *labels, const char *key)
{
    const struct label *found = labels->count ? bsearch(&(struct label){.key = key}, labels->items,
                                                        labels->count, sizeof(*found), key_order)
                                              : NULL;

    return found ? found->value : NULL;
}

static bool is_sound(struct requirement *requirement)
{
    switch (requirement->operation) {
    case OPERATION_IN:
    case OPERATION_NOT_IN:
        return requirement->values.count > 0;
    case OPERATION_EXISTS:
    case OPERATION_DOES_NOT_EXIST:
        return requirement->values.count == 0;
    case OPERATION_GREATER:
    case OPERATION_LESS:
        return requirement->values.count == 1 &&
               text_to_integer(requirement->values.items[0], &requirement->bound);
    }
    return false;
}

/* Operations after `last` are not allowed here. */
static void read_expressions(struct interner *interner, struct selector *selector,
                             const struct doc *list, enum operation last)
{
    static const char *const names[] = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

    DOC_EACH_ITEM (item, list) {
        struct requirement requirement = {
            .key = intern_text(interner, doc_text(doc_get(item, "key")))};
        const char *name = doc_text(doc_get(item, "operator"));

        while (requirement.operation < last && !text_equal(names[requirement.operation], name))
            requirement.operation++;
        DOC_EACH_ITEM (value, doc_get(item, "values"))
            ARENA_PUSH(&interner->arena, &requirement.values,
                       intern_text(interner, doc_text(value)));
        ARRAY_SORT(&requirement.values, text_list_order);
        selector->never |=
            !text_equal(names[requirement.operation], name) || !is_sound(&requirement);
        ARENA_PUSH(&interner->arena, &selector->requirements, requirement);
    }
}

void selector_require(struct interner *interner, struct selector *selector, const char *key,
                      const char *value)
{
    struct requirement requirement = {.key = intern_text(interner, key), .operation = OPERATION_IN};

    ARENA_PUSH(&interner->arena, &requirement.values, intern_text(interner, value));
    ARENA_PUSH(&interner->arena, &selector->requirements, requirement);
}

void selector_require_all(struct interner *interner, struct selector *selector,
                          const struct doc *map)
{
    DOC_EACH_MEMBER (member, map)
        selector_require(interner, selector, member->key, doc_text(&member->value));
}

struct selector selector_read(struct interner *interner, const struct doc *doc)
{
    struct selector selector = {.never = !doc};

    selector_require_all(interner, &selector, doc_get(doc, "matchLabels"));
    read_expressions(interner, &selector, doc_get(doc, "matchExpressions"),
                     OPERATION_DOES_NOT_EXIST);
    return selector;
}

static bool is_listed(const struct requirement *requirement, const char *atom)
{
    if (requirement->values.count > LABELS_SCAN_LIMIT)
        return atom && text_list_search(&requirement->values, atom);
    ARRAY_EACH (value, &requirement->values)
        if (*value == atom)
            return true;
    return false;
}

static bool holds(const struct requirement *requirement, const char *value)
{
    int64_t number;

    switch (requirement->operation) {
    case OPERATION_IN:
        return is_listed(requirement, value);
    case OPERATION_NOT_IN:
        return !is_listed(requirement, value);
    case OPERATION_EXISTS:
        return value;
    case OPERATION_DOES_NOT_EXIST:
        return !value;
    case OPERATION_GREATER:
        return value && text_to_integer(value, &number) && number > requirement->bound;
    case OPERATION_LESS:
        return value && text_to_integer(value, &number) && number < requirement->bound;
    }
    return false;
}

bool selector_matches(const struct selector *selector, const struct labels *labels)
{
    ARRAY_EACH (requirement, &selector->requirements)
        if (!holds(requirement, labels_find(labels, requirement->key)))
            return false;
    return !selector->never;
}

struct node_term node_term_read(struct interner *interner, const struct doc *doc)
{
    struct node_term term = {0};

    read_expressions(interner, &term.labels, doc_get(doc, "matchExpressions"), OPERATION_LESS);
    read_expressions(interner, &term.fields, doc_get(doc, "matchFields"), OPERATION_NOT_IN);
    ARRAY_EACH (requirement, &term.fields.requirements)
        term.fields.never |= requirement->values.count != 1;
    return term;
}

struct node_terms node_terms_read(struct interner *interner, const struct doc *doc)
{
    struct node_terms terms = {0};

    DOC_EACH_ITEM (item, doc_get(doc, "nodeSelectorTerms"))
        ARENA_PUSH(&interner->arena, &terms, node_term_read(interner, item));
    return terms;
}

bool node_term_is_invalid(const struct node_term *term)
{
    return term->labels.never || term->fields.never;
}

bool node_term_matches(const struct node_term *term, const struct labels *labels, const char *name)
{
    if (node_term_is_invalid(term) ||
        term->labels.requirements.count + term->fields.requirements.count == 0)
        return false;
    ARRAY_EACH (requirement, &term->fields.requirements) {
        const char *field = text_equal(requirement->key, "metadata.name") ? name : "";

        if (name &&
            text_list_has(&requirement->values, field) != (requirement->operation == OPERATION_IN))
            return false;
    }
    return selector_matches(&term->labels, labels);
}

bool node_terms_match(const struct node_terms *terms, const struct labels *labels, const char *name)
{
    ARRAY_EACH (term, terms)
        if (node_term_matches(term, labels, name))
            return true;
    return false;
}
