#include "conf/kubeconfig_entry.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "conf/encoding.h"
#include "conf/file.h"
#include "conf/flags.h"
#include "conf/yaml.h"
#include "core/base/table.h"
#include "core/base/text.h"

static const struct {
    const char *one;
    const char *many;
} KIND_WORDS[ENTRY_KIND_COUNT] = {
    [ENTRY_CLUSTER] = {"cluster", "clusters"},
    [ENTRY_USER] = {"user", "users"},
    [ENTRY_CONTEXT] = {"context", "contexts"},
};

void entry_fail(const struct kubeconfig_entry *entry, const char *key, const char *format, ...)
{
    struct kubeconfig_files *files = entry->files;
    const struct doc *field = doc_get(entry->fields, key);
    char message[sizeof(files->error->message)];
    va_list arguments;

    if (files->failed)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    error_format(files->error, ERROR_INPUT, "%s:%u: %s%s%s", file_label(entry->file),
                 field ? field->line : entry->line, entry->title, *entry->title ? ": " : "",
                 message);
    files->failed = true;
}

struct kubeconfig_entry entry_within(const struct kubeconfig_entry *entry, const struct doc *map)
{
    struct kubeconfig_entry inner = *entry;

    inner.fields = map;
    if (map && map->line)
        inner.line = map->line;
    if (map && map->type != DOC_MAP && map->type != DOC_NULL)
        entry_fail(&inner, "", "expected a map, not %s", doc_type_name(map->type));
    return inner;
}

const struct doc *entry_field(const struct kubeconfig_entry *entry, const char *key,
                              enum doc_type type)
{
    const struct doc *field = doc_get(entry->fields, key);

    if (!field || field->type == type)
        return field;
    entry_fail(entry, key, "%s must be %s, not %s", key, doc_type_name(type),
               doc_type_name(field->type));
    return NULL;
}

const char *entry_text(const struct kubeconfig_entry *entry, const char *key)
{
    return doc_text(entry_field(entry, key, DOC_STRING));
}

const char *header_value(struct arena *arena, struct bytes text)
{
    size_t start = 0;

    while (start < text.size && (unsigned char)text.data[start] <= ' ')
        start++;
    while (text.size > start && (unsigned char)text.data[text.size - 1] <= ' ')
        text.size--;
    for (size_t i = start; i < text.size; i++)
        if ((unsigned char)text.data[i] < ' ' || text.data[i] == 0x7F)
            return NULL;
    return text.size ? arena_copy_span(arena, text.data + start, text.size - start) : "";
}

const char *entry_line(const struct kubeconfig_entry *entry, const char *key)
{
    const char *line =
        header_value(entry->files->arena, doc_bytes(entry_field(entry, key, DOC_STRING)));

    if (!line)
        entry_fail(entry, key, "%s holds a line break or another control character", key);
    return line ? line : "";
}

const char *entry_path(const struct kubeconfig_entry *entry, const char *key)
{
    struct arena *arena = entry->files->arena;
    const char *path = entry_text(entry, key);

    if (!*path)
        return path;

    char *current = getcwd(NULL, 0);
    const char *folder = file_join(arena, current ? current : ".", file_folder(arena, entry->file));
    free(current);
    return file_join(arena, folder, path);
}

struct text_list entry_texts(const struct kubeconfig_entry *entry, const char *key)
{
    struct text_list texts = {0};

    DOC_EACH_ITEM (item, entry_field(entry, key, DOC_LIST)) {
        if (item->type != DOC_STRING)
            entry_fail(entry, key, "%s must hold strings, not %s", key, doc_type_name(item->type));
        ARENA_PUSH(entry->files->arena, &texts, doc_text(item));
    }
    return texts;
}

struct pem_source entry_pem(const struct kubeconfig_entry *entry, const char *key)
{
    struct arena *arena = entry->files->arena;
    const char *data_key = arena_printf(arena, "%s-data", key);
    struct bytes encoded = doc_bytes(entry_field(entry, data_key, DOC_STRING));
    struct pem_source source = {.file = entry_path(entry, key), .data = ""};
    struct buffer pem = {0};
    struct error error;

    if (*source.file && encoded.size)
        entry_fail(entry, data_key, "give %s or %s, not both", key, data_key);
    else if (*source.file && !file_read(source.file, FILE_SMALL_LIMIT_BYTES, &pem, &error))
        entry_fail(entry, key, "%s: %s", key, error.message);
    else if (encoded.size && !base64_decode(&pem, encoded))
        entry_fail(entry, data_key, "%s is not base64", data_key);
    else if (encoded.size && !strstr(buffer_text(&pem), "-----BEGIN "))
        entry_fail(entry, data_key, "%s does not decode to PEM", data_key);
    else if (encoded.size)
        source.data = arena_copy_text(arena, buffer_text(&pem));
    buffer_deinit(&pem);
    return source;
}

static void add_entries(const struct kubeconfig_entry *top, enum entry_kind kind)
{
    struct kubeconfig_files *files = top->files;
    struct table names = {0};

    DOC_EACH_ITEM (item, entry_field(top, KIND_WORDS[kind].many, DOC_LIST)) {
        struct kubeconfig_entry entry = entry_within(top, item);

        entry.name = entry_text(&entry, "name");
        entry.title = arena_printf(files->arena, "%s \"%s\"", KIND_WORDS[kind].one, entry.name);
        if (table_find_named(&names, entry.name))
            entry_fail(&entry, "name", "the name is used twice");
        else
            table_insert_named(&names, arena_copy(files->arena, &entry.name, sizeof(entry.name)));
        entry.fields = entry_field(&entry, KIND_WORDS[kind].one, DOC_MAP);
        ARENA_PUSH(files->arena, &files->entries[kind], entry);
    }
    table_deinit(&names);
}

static void add_document(struct kubeconfig_files *files, const char *path, const struct doc *doc)
{
    struct kubeconfig_entry file = {files, path, .title = "", .name = "", .line = 1};
    struct kubeconfig_entry top = entry_within(&file, doc);
    const char *kind = entry_text(&top, "kind");

    if (*kind && !text_equal(kind, "Config"))
        entry_fail(&top, "kind", "this is a %s, not a kubeconfig", kind);
    if (!files->top.file ||
        (*entry_text(&top, "current-context") && !*entry_text(&files->top, "current-context")))
        files->top = top;
    for (enum entry_kind each = 0; each < ENTRY_KIND_COUNT; each++)
        add_entries(&top, each);
}

void kubeconfig_files_add(struct kubeconfig_files *files, const char *path, bool optional)
{
    struct doc *doc = ARENA_NEW(files->arena, struct doc);
    struct buffer text = {0};

    if (files->failed)
        return;
    if (file_read_text(path, FILE_SMALL_LIMIT_BYTES, &text, files->error) &&
        yaml_parse(files->arena, file_label(path), buffer_bytes(&text), doc, files->error))
        add_document(files, path, doc);
    else
        files->failed = !optional || files->error->kind != ERROR_NOT_FOUND;
    buffer_deinit(&text);
}

struct kubeconfig_entry entry_find(const struct kubeconfig_entry *referrer, const char *key,
                                   enum entry_kind kind, const char *name)
{
    struct kubeconfig_files *files = referrer->files;
    struct text_list names = {0};

    if (!*name)
        return entry_within(referrer, NULL);
    ARRAY_EACH (entry, &files->entries[kind]) {
        if (text_equal(entry->name, name))
            return *entry;
        ARENA_PUSH(files->arena, &names, entry->name);
    }
    entry_fail(referrer, key, "there is no %s \"%s\"%s", KIND_WORDS[kind].one, name,
               flags_suggest(files->arena, "", name, &names));
    return entry_within(referrer, NULL);
}
