#include "replay/decide/what_if.h"

#include "core/base/text.h"
#include "core/record/kept.h"
#include "core/record/pack.h"

bool what_if_is_set(const struct what_if *what_if)
{
    return what_if->conf || what_if->objects.count;
}

bool conf_is_same(const struct config_record *left, const struct config_record *right)
{
    if (!right || left->files.count != right->files.count)
        return false;
    for (uint32_t index = 0; index < left->files.count; index++)
        if (!text_equal(left->files.items[index].name, right->files.items[index].name) ||
            !text_equal(left->files.items[index].text, right->files.items[index].text))
            return false;
    return true;
}

/* Through the encoding, so that the core sees what it would see in a journal. */
static bool apply(struct arena *arena, struct core *core, const struct record *record,
                  struct error *error)
{
    struct buffer packed = {0};
    struct record decoded;

    record_pack(&packed, record);

    const bool ok = record_unpack(arena, buffer_bytes(&packed), &decoded, error) &&
                    core_apply(core, &decoded, error);

    buffer_deinit(&packed);
    return ok;
}

static void fill(struct arena *arena, struct doc *object, const char *path, const struct doc *value)
{
    if (value && !doc_path(object, path))
        *doc_open(arena, object, path) = doc_copy(arena, value);
}

static void complete(struct arena *arena, enum kind kind, struct doc *object,
                     const struct object *recorded, int64_t time_ms)
{
    const struct doc before = recorded ? unpack_trusted(arena, recorded->kept) : DOC_EMPTY_MAP;
    const struct doc now = doc_of_time(arena, time_ms);
    const struct doc uid =
        doc_of_text(arena_printf(arena, "what-if/%s/%s/%s", kind_info(kind)->name,
                                 doc_text(doc_path(object, "metadata.namespace")),
                                 doc_text(doc_path(object, "metadata.name"))));

    fill(arena, object, "metadata.uid", doc_path(&before, "metadata.uid"));
    fill(arena, object, "metadata.uid", &uid);
    fill(arena, object, "metadata.creationTimestamp",
         doc_path(&before, "metadata.creationTimestamp"));
    if (!recorded)
        fill(arena, object, "metadata.creationTimestamp", &now);
    DOC_EACH_MEMBER (member, doc_get(&before, "status"))
        if (!doc_get(doc_get(object, "status"), member->key))
            doc_put(arena, doc_open(arena, object, "status"), member->key, member->value);
    if (kind == KIND_QUEUE) {
        const struct doc open = doc_of_text("Open");

        fill(arena, object, "status.state", &open);
    }
}

static bool impose_object(struct arena *arena, const struct replacement *replacement,
                          struct core *core, int64_t time_ms, struct error *error)
{
    const enum kind kind = replacement->kind;
    const char *namespace = doc_text(doc_path(&replacement->object, "metadata.namespace"));
    const char *name = doc_text(doc_path(&replacement->object, "metadata.name"));
    const struct object *recorded = core_find(core, kind, namespace, name);
    struct doc object = doc_copy(arena, &replacement->object);
    struct buffer kept = {0};

    complete(arena, kind, &object, recorded, time_ms);
    kept_pack(&kept, kind, &object);

    const struct record record = {.type = RECORD_OBJECT,
                                  .time_ms = time_ms,
                                  .object = {.change = recorded ? OBJECT_MODIFIED : OBJECT_ADDED,
                                             .kind = kind,
                                             .kept = buffer_bytes(&kept)}};
    const bool ok = (recorded && bytes_equal(recorded->kept, record.object.kept)) ||
                    apply(arena, core, &record, error);
    const struct object *imposed = core_find(core, kind, namespace, name);

    buffer_deinit(&kept);
    if (ok && imposed && imposed->fault)
        return error_set(error, ERROR_INPUT, "%s %s: %s", kind_info(kind)->name, name,
                         imposed->fault);
    return ok;
}

bool what_if_impose(const struct what_if *what_if, struct core *core, int64_t time_ms,
                    struct error *error)
{
    struct arena arena = {0};
    bool ok = true;

    if (what_if->conf && !conf_is_same(what_if->conf, core_status(core).config)) {
        const struct record record = {
            .type = RECORD_CONFIG, .time_ms = time_ms, .config = *what_if->conf};

        ok = apply(&arena, core, &record, error);
    }
    for (uint32_t index = 0; ok && index < what_if->objects.count; index++) {
        arena_reset(&arena);
        ok = impose_object(&arena, &what_if->objects.items[index], core, time_ms, error);
    }
    arena_deinit(&arena);
    return ok;
}
