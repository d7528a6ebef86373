#include "conf/manifests.h"

#include "conf/encoding.h"
#include "conf/file.h"
#include "conf/yaml.h"
#include "core/base/text.h"

#define LIST_SUFFIX "List"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define KIND_CHARACTERS NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define API_VERSION_CHARACTERS NAME_CHARACTERS "./"

struct manifest_reader {
    const char *file;
    manifest_sink *sink;
    void *context;
    /* A typed list may name its kind after its items, which then have to wait for it. */
    struct doc waiting;
    struct arena waiting_arena;
};

/* With any other character it could only pass for a kind that is not ours, and be skipped. */
static bool require_text(const struct manifest_reader *reader, const struct doc *object,
                         const char *key, const char *characters, const char **text,
                         struct error *error)
{
    const struct doc *value = doc_get(object, key);

    *text = doc_text(value);
    if (value && value->type != DOC_STRING)
        return error_set(error, ERROR_INPUT, "%s:%u: %s must be a string, not %s", reader->file,
                         value->line, key, doc_type_name(value->type));
    if (value && strspn(*text, characters) < value->count)
        return error_set(error, ERROR_INPUT, "%s:%u: \"%.80s\" is no valid %s", reader->file,
                         value->line, *text, key);
    return **text || error_set(error, ERROR_INPUT, "%s:%u: the object has no %s", reader->file,
                               object->line, key);
}

static bool hand_over(const struct manifest_reader *reader, struct arena *arena, struct doc *object,
                      struct error *error)
{
    struct manifest manifest = {
        .file = reader->file, .line = object->line, .object = object, .arena = arena};

    if (strstr(doc_text(object), ":" UTF8_NO_BREAK_SPACE))
        return error_set(error, ERROR_INPUT,
                         "%s:%u: a no-break space follows a colon; use a plain one", reader->file,
                         object->line);
    if (object->type != DOC_MAP)
        return error_set(error, ERROR_INPUT,
                         "%s:%u: expected a Kubernetes object, with apiVersion and kind, not %s",
                         reader->file, object->line, doc_type_name(object->type));
    return require_text(reader, object, "kind", KIND_CHARACTERS, &manifest.kind, error) &&
           require_text(reader, object, "apiVersion", API_VERSION_CHARACTERS, &manifest.api_version,
                        error) &&
           reader->sink(reader->context, &manifest, error);
}

static bool is_typed(const struct doc *object)
{
    return doc_get(object, "kind") && doc_get(object, "apiVersion");
}

static void inherit(struct arena *arena, struct doc *item, const char *key, const char *text)
{
    if (item->type == DOC_MAP && !doc_get(item, key))
        doc_put(arena, item, key, doc_of_text(text))->line = item->line;
}

static bool hand_over_item(const struct manifest_reader *reader, struct arena *arena,
                           struct doc *item, const struct doc *envelope, struct error *error)
{
    const char *list_kind = doc_text(doc_get(envelope, "kind"));
    size_t length = strlen(list_kind);
    size_t suffix = strlen(LIST_SUFFIX);

    if (doc_is(doc_get(item, "items"), DOC_LIST))
        return error_set(error, ERROR_INPUT, "%s:%u: a list cannot hold another list", reader->file,
                         item->line);
    if (length > suffix && text_equal(list_kind + length - suffix, LIST_SUFFIX)) {
        inherit(arena, item, "kind", arena_copy_span(arena, list_kind, length - suffix));
        inherit(arena, item, "apiVersion", doc_text(doc_get(envelope, "apiVersion")));
    }
    return hand_over(reader, arena, item, error);
}

static bool take_item(void *context, struct arena *arena, struct doc *item,
                      const struct doc *envelope, struct error *error)
{
    struct manifest_reader *reader = context;

    if (!reader->waiting.count && (is_typed(item) || is_typed(envelope)))
        return hand_over_item(reader, arena, item, envelope, error);
    doc_push(&reader->waiting_arena, &reader->waiting, doc_copy(&reader->waiting_arena, item));
    return true;
}

static bool take_document(void *context, struct arena *arena, struct doc *document,
                          struct error *error)
{
    struct manifest_reader *reader = context;
    const struct doc *items = doc_edit(document, "items");

    if (!items)
        return hand_over(reader, arena, document, error);
    if (items->type != DOC_LIST && items->type != DOC_NULL)
        return error_set(error, ERROR_INPUT, "%s:%u: items must be a list, not %s", reader->file,
                         items->line, doc_type_name(items->type));
    for (uint32_t i = 0; i < reader->waiting.count; i++)
        if (!hand_over_item(reader, arena, &reader->waiting.items[i], document, error))
            return false;
    reader->waiting = DOC_EMPTY_LIST;
    arena_reset(&reader->waiting_arena);
    return true;
}

bool manifests_parse(const char *name, struct bytes text, manifest_sink *sink, void *context,
                     struct error *error)
{
    struct manifest_reader reader = {.file = name, .sink = sink, .context = context};
    struct reading reading = {
        .name = name,
        .skip_managed_fields = true,
        .whole_numbers = true,
        .on_document = take_document,
        .on_item = take_item,
        .context = &reader,
    };
    bool read = yaml_read(&reading, text, error);

    arena_deinit(&reader.waiting_arena);
    return read;
}

static bool read_file(const char *path, manifest_sink *sink, void *context, struct error *error)
{
    struct buffer text = {0};
    bool read = file_read_text(path, MANIFESTS_FILE_LIMIT_BYTES, &text, error) &&
                manifests_parse(file_label(path), buffer_bytes(&text), sink, context, error);

    buffer_deinit(&text);
    return read;
}

static bool has_manifest_extension(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && (text_equal(dot, ".yaml") || text_equal(dot, ".yml") || text_equal(dot, ".json"));
}

static bool read_folder(struct arena *arena, const char *folder, manifest_sink *sink, void *context,
                        struct error *error)
{
    struct text_list names;
    bool found = false;

    if (!file_list(arena, folder, &names, error))
        return false;
    ARRAY_EACH (name, &names) {
        if (!has_manifest_extension(*name))
            continue;
        if (!read_file(file_join(arena, folder, *name), sink, context, error))
            return false;
        found = true;
    }
    return found ||
           error_set(error, ERROR_INPUT, "%s: the folder has no .yaml, .yml or .json file", folder);
}

bool manifests_read(const char *path, manifest_sink *sink, void *context, struct error *error)
{
    if (!file_is_folder(path))
        return read_file(path, sink, context, error);

    struct arena arena = {0};
    bool read = read_folder(&arena, path, sink, context, error);
    arena_deinit(&arena);
    return read;
}
