/* cursor_file.h - how far `export` has come in each journal, kept between runs as JSON. */
#ifndef TEPHRA_TOOLS_CLI_HISTORY_CURSOR_FILE_H
#define TEPHRA_TOOLS_CLI_HISTORY_CURSOR_FILE_H

#include "replay/export/export.h"

struct cursor_file {
    const char *path;
    struct arena *arena;
    struct doc content;
    bool changed;
};

/* A file that does not exist yet is at the beginning of every journal. */
MUST_CHECK bool cursor_file_load(struct cursor_file *cursor, struct arena *arena, const char *path,
                                 struct error *error);
/* Journals are known by their absolute paths. */
struct export_position cursor_file_get(const struct cursor_file *cursor, const char *journal);
void cursor_file_set(struct cursor_file *cursor, const char *journal,
                     struct export_position position);
/* Does nothing unless a position has changed. */
MUST_CHECK bool cursor_file_save(struct cursor_file *cursor, struct error *error);

#endif
