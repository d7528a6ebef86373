#include "tools/cli/history/cursor_file.h"

#include <limits.h>

#include "conf/file.h"
#include "conf/json.h"
#include "tools/cli/history/output.h"

static bool is_valid(const struct doc *content)
{
    DOC_EACH_MEMBER (journal, doc_get(content, "journals"))
        if (doc_integer(doc_get(&journal->value, "seq"), -1) < 0 ||
            !doc_is(doc_get(&journal->value, "time_ms"), DOC_INTEGER))
            return false;
    return doc_is(doc_get(content, "journals"), DOC_MAP);
}

bool cursor_file_load(struct cursor_file *cursor, struct arena *arena, const char *path,
                      struct error *error)
{
    struct buffer text = {0};

    *cursor = (struct cursor_file){.path = path, .arena = arena};

    const bool ok = file_read(path, FILE_SMALL_LIMIT_BYTES, &text, error) &&
                    json_parse(arena, path, buffer_bytes(&text), &cursor->content, error);

    buffer_deinit(&text);
    if (ok)
        return is_valid(&cursor->content) ||
               error_set(error, ERROR_INPUT, "%s: not a cursor that export has written", path);
    if (error->kind != ERROR_NOT_FOUND)
        return false;
    /* A path that cannot be written must fail before any row has left. */
    doc_put(arena, &cursor->content, "journals", DOC_EMPTY_MAP);
    cursor->changed = true;
    return cursor_file_save(cursor, error);
}

struct export_position cursor_file_get(const struct cursor_file *cursor, const char *journal)
{
    char absolute[PATH_MAX];
    const struct doc *entry = doc_get(doc_get(&cursor->content, "journals"),
                                      realpath(journal, absolute) ? absolute : journal);

    return (struct export_position){(uint64_t)doc_integer(doc_get(entry, "seq"), 0),
                                    doc_integer(doc_get(entry, "time_ms"), 0)};
}

void cursor_file_set(struct cursor_file *cursor, const char *journal,
                     struct export_position position)
{
    char absolute[PATH_MAX];
    const char *key = realpath(journal, absolute) ? absolute : journal;
    struct doc *journals = doc_edit(&cursor->content, "journals");
    struct doc *entry = doc_edit(journals, key);

    if (position.sequence == cursor_file_get(cursor, journal).sequence)
        return;
    if (!entry)
        entry =
            doc_add(cursor->arena, journals, arena_copy_text(cursor->arena, key), DOC_EMPTY_MAP);
    doc_put(cursor->arena, entry, "seq", doc_of_integer((int64_t)position.sequence));
    doc_put(cursor->arena, entry, "time_ms", doc_of_integer(position.time_ms));
    cursor->changed = true;
}

bool cursor_file_save(struct cursor_file *cursor, struct error *error)
{
    struct buffer text = {0};

    if (!cursor->changed)
        return true;
    json_write_indented(&text, &cursor->content);
    buffer_append_text(&text, "\n");
    cursor->changed = !output_file(cursor->path, buffer_bytes(&text), error);
    buffer_deinit(&text);
    return !cursor->changed;
}
