#include "watchers/sim/fields.h"

#include "core/base/timestamp.h"

const char *field_text(const struct doc *object, const char *path)
{
    return doc_text(doc_path(object, path));
}

int64_t field_integer(const struct doc *object, const char *path, int64_t otherwise)
{
    return doc_integer(doc_path(object, path), otherwise);
}

struct doc *field_edit(struct doc *object, const char *path)
{
    return (struct doc *)doc_path(object, path);
}

void field_set(struct arena *arena, struct doc *object, const char *path, struct doc value)
{
    *doc_open(arena, object, path) = value;
}

void field_set_text(struct arena *arena, struct doc *object, const char *path, const char *text)
{
    field_set(arena, object, path, doc_of_text(text));
}

void field_default(struct arena *arena, struct doc *object, const char *path, struct doc value)
{
    struct doc *field = doc_open(arena, object, path);

    if (field->type == DOC_NULL || (field->type == DOC_STRING && !field->count))
        *field = value;
}

void field_copy(struct arena *arena, struct doc *object, const char *path, const struct doc *from)
{
    if (from)
        field_set(arena, object, path, doc_copy(arena, from));
}

const char *annotation_get(const struct doc *object, const char *key)
{
    return doc_text(doc_get(doc_path(object, "metadata.annotations"), key));
}

void annotation_set(struct arena *arena, struct doc *object, const char *key, const char *text)
{
    doc_put(arena, doc_open(arena, object, "metadata.annotations"), key, doc_of_text(text));
}

const char *label_get(const struct doc *object, const char *key)
{
    return doc_text(doc_get(doc_path(object, "metadata.labels"), key));
}

void label_set(struct arena *arena, struct doc *object, const char *key, const char *text)
{
    doc_put(arena, doc_open(arena, object, "metadata.labels"), key, doc_of_text(text));
}

void condition_set(struct arena *arena, struct doc *object, const char *type, bool status,
                   int64_t time_ms)
{
    struct doc *conditions = doc_open(arena, object, "status.conditions");
    struct doc *existing = (struct doc *)doc_find(conditions, "type", type);
    struct doc condition = DOC_EMPTY_MAP;

    doc_add(arena, &condition, "type", doc_of_text(type));
    doc_add(arena, &condition, "status", doc_of_text(status ? "True" : "False"));
    doc_add(arena, &condition, "lastTransitionTime",
            doc_of_time(arena, time_whole_seconds(time_ms)));
    if (existing)
        *existing = condition;
    else
        doc_push(arena, conditions, condition);
}

struct doc object_named(struct arena *arena, const char *namespace, const char *name)
{
    struct doc object = DOC_EMPTY_MAP;

    field_set_text(arena, &object, "metadata.name", name);
    if (*namespace)
        field_set_text(arena, &object, "metadata.namespace", namespace);
    return object;
}

const struct doc *controller_get(const struct doc *object)
{
    DOC_EACH_ITEM (reference, doc_path(object, "metadata.ownerReferences"))
        if (doc_boolean(doc_get(reference, "controller"), false))
            return reference;
    return NULL;
}

void controller_set(struct arena *arena, struct doc *object, const struct sim_object *owner)
{
    const struct kind_info *info = sim_kind_info(owner->kind);
    struct doc reference = DOC_EMPTY_MAP;
    struct doc references = DOC_EMPTY_LIST;

    doc_add(arena, &reference, "apiVersion", doc_of_text(info->api_version));
    doc_add(arena, &reference, "kind", doc_of_text(info->name));
    doc_add(arena, &reference, "name", doc_of_text(owner->name));
    doc_add(arena, &reference, "uid", doc_of_text(owner->uid));
    doc_add(arena, &reference, "controller", doc_of_boolean(true));
    doc_push(arena, &references, reference);
    field_set(arena, object, "metadata.ownerReferences", references);
}
