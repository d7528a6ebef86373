#include "watchers/kube/requests.h"

static struct doc *new_body(struct api_request *request, struct arena *arena, const char *kind)
{
    struct doc *body = ARENA_NEW(arena, struct doc);

    doc_add(arena, body, "apiVersion", doc_of_text("v1"));
    doc_add(arena, body, "kind", doc_of_text(kind));
    request->body = body;
    return body;
}

void request_binding(struct api_request *request, struct arena *arena, const struct write *write)
{
    struct doc *body = new_body(request, arena, "Binding");
    const struct doc *annotations = doc_path(&write->changes, "metadata.annotations");

    request->verb = API_CREATE;
    request->target = api_target_of(KIND_POD, write->namespace, write->name);
    request->target.subresource = "binding";
    request->needs_no_body = true;
    *doc_open(arena, body, "metadata.name") = doc_of_text(write->name);
    *doc_open(arena, body, "metadata.uid") = doc_of_text(write->uid);
    if (annotations)
        *doc_open(arena, body, "metadata.annotations") = *annotations;
    *doc_open(arena, body, "target.kind") = doc_of_text("Node");
    *doc_open(arena, body, "target.name") =
        doc_of_text(doc_text(doc_path(&write->changes, "spec.nodeName")));
}

void request_deletion(struct api_request *request, struct arena *arena, const struct write *write)
{
    request->verb = API_DELETE;
    request->target = api_target_of(write->kind, write->namespace, write->name);
    *doc_open(arena, new_body(request, arena, "DeleteOptions"), "preconditions.uid") =
        doc_of_text(write->uid);
}

/* The JSON merge patch that turns one map into another. */
static struct doc difference(struct arena *arena, const struct doc *from, const struct doc *to)
{
    struct doc patch = DOC_EMPTY_MAP;

    DOC_EACH_MEMBER (member, from)
        if (!doc_get(to, member->key))
            doc_add(arena, &patch, member->key, (struct doc){.type = DOC_NULL});
    DOC_EACH_MEMBER (member, to) {
        const struct doc *old = doc_get(from, member->key);

        if (doc_is(&member->value, DOC_NULL) || doc_equal(old, &member->value))
            continue;
        doc_add(arena, &patch, member->key,
                doc_is(old, DOC_MAP) && doc_is(&member->value, DOC_MAP)
                    ? difference(arena, old, &member->value)
                    : member->value);
    }
    return patch;
}

void request_as_patch(struct api_request *request, struct arena *arena, const struct doc *original)
{
    static const char *const preconditions[] = {"metadata.uid", "metadata.resourceVersion"};
    struct doc *patch = ARENA_NEW(arena, struct doc);

    *patch = difference(arena, original, request->body);
    for (size_t i = 0; i < COUNT_OF(preconditions); i++)
        *doc_open(arena, patch, preconditions[i]) =
            doc_of_text(doc_text(doc_path(original, preconditions[i])));
    request->verb = API_PATCH;
    request->body = patch;
}

void request_change(struct api_request *request, struct arena *arena, const struct write *write,
                    const struct doc *original, const struct doc *merged)
{
    request->verb = API_UPDATE;
    request->target = api_target_of(write->kind, write->namespace, write->name);
    request->body = merged;
    if (write->type != WRITE_UPDATE) {
        /* A PodGroup's status is part of the object itself. */
        request->target.subresource = write->kind == KIND_POD_GROUP ? NULL : "status";
    } else if (write->kind == KIND_POD || write->kind == KIND_NODE) {
        request_as_patch(request, arena, original);
    }
}

bool request_may_fetch(enum kind kind)
{
    return kind == KIND_POD || kind == KIND_NODE;
}
