/* file.h - reading the files and folders that people name. Errors begin with the path, and are
 * ERROR_NOT_FOUND if it does not exist. */
#ifndef TEPHRA_CONF_FILE_H
#define TEPHRA_CONF_FILE_H

#include "core/base/array.h"
#include "core/base/buffer.h"
#include "core/base/error.h"

/* For anything but manifests. */
#define FILE_SMALL_LIMIT_BYTES (4 << 20)

/* Replaces `contents` with the file's bytes. A pipe will do, and "-" is standard input. */
MUST_CHECK bool file_read(const char *path, size_t limit_bytes, struct buffer *contents,
                          struct error *error);
/* The same as UTF-8 without a byte order mark, from UTF-8 or marked UTF-16. */
MUST_CHECK bool file_read_text(const char *path, size_t limit_bytes, struct buffer *contents,
                               struct error *error);
/* "standard input" for "-", else the path: for messages. */
const char *file_label(const char *path);

bool file_is_folder(const char *path);
/* The names of a folder's entries, sorted, without dot files and folders. Links are followed. */
MUST_CHECK bool file_list(struct arena *arena, const char *folder, struct text_list *names,
                          struct error *error);
/* The folder that holds `path`. */
const char *file_folder(struct arena *arena, const char *path);
/* `path` as seen from `folder`: itself, if it is absolute. */
const char *file_join(struct arena *arena, const char *folder, const char *path);

#endif
