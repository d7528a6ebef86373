#include "replay/remedy/edits.h"

#include "core/record/kept.h"
#include "core/record/pack.h"

struct doc edits_read(struct edits *edits, enum kind kind, const char *namespace, const char *name)
{
    const struct object *object = core_find(edits->core, kind, namespace, name);

    if (!object)
        return (struct doc){0};

    /* The document borrows from the bytes, which the next edit may free. */
    const char *kept = arena_copy(&edits->arena, object->kept.data, object->kept.size);

    return unpack_trusted(&edits->arena, (struct bytes){kept, object->kept.size});
}

/* Empty bytes delete the object. They are our own encoding, so applying them cannot fail. */
static void set(struct edits *edits, const struct edit *edit, struct bytes kept)
{
    const struct object *present = core_find(edits->core, edit->kind, edit->namespace, edit->name);
    struct record record = {RECORD_OBJECT, .object = {present ? OBJECT_MODIFIED : OBJECT_ADDED,
                                                      edit->kind, "", "", "", "", .kept = kept}};
    struct error error;

    if (!kept.size && !present)
        return;
    if (!kept.size)
        record.object = (struct object_record){OBJECT_DELETED,
                                               edit->kind,
                                               edit->namespace,
                                               edit->name,
                                               arena_copy_text(&edits->arena, present->uid),
                                               .version = ""};
    ASSERT(core_apply(edits->core, &record, &error));
}

static void change(struct edits *edits, enum kind kind, const char *namespace, const char *name,
                   struct bytes kept)
{
    struct arena *arena = &edits->arena;
    const struct object *present = core_find(edits->core, kind, namespace, name);
    struct edit edit = {kind, arena_copy_text(arena, namespace),
                        .name = arena_copy_text(arena, name)};

    if (present)
        edit.before = (struct bytes){arena_copy(arena, present->kept.data, present->kept.size),
                                     present->kept.size};
    ARENA_PUSH(arena, &edits->log, edit);
    set(edits, &edit, kept);
}

void edits_put(struct edits *edits, enum kind kind, const struct doc *object)
{
    struct buffer kept = {0};

    kept_pack(&kept, kind, object);
    change(edits, kind, doc_text(doc_path(object, "metadata.namespace")),
           doc_text(doc_path(object, "metadata.name")), buffer_bytes(&kept));
    buffer_deinit(&kept);
}

void edits_delete(struct edits *edits, enum kind kind, const char *namespace, const char *name)
{
    change(edits, kind, namespace, name, (struct bytes){0});
}

void edits_undo(struct edits *edits)
{
    for (uint32_t index = edits->log.count; index-- > 0;)
        set(edits, &edits->log.items[index], edits->log.items[index].before);
    arena_deinit(&edits->arena);
    *edits = (struct edits){.core = edits->core};
}
