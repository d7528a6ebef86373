#include "conf/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "conf/encoding.h"
#include "core/base/text.h"

#define READ_BYTES (64 << 10)

const char *file_label(const char *path)
{
    return text_equal(path, "-") ? "standard input" : path;
}

static bool fail_with_errno(const char *path, struct error *error)
{
    char reason[128];

    return error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_IO, "%s: %s",
                     file_label(path), strerror_r(errno, reason, sizeof(reason)));
}

static bool read_to_end(int file, const char *path, size_t limit_bytes, struct buffer *contents,
                        struct error *error)
{
    struct stat status;
    size_t expected = !fstat(file, &status) && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;

    if (expected <= limit_bytes)
        (void)buffer_reserve(contents, expected + READ_BYTES);
    while (MAXIMUM(expected, contents->size) <= limit_bytes) {
        ssize_t count = read(file, buffer_reserve(contents, READ_BYTES), READ_BYTES);

        if (!count)
            return true;
        if (count > 0)
            contents->size += (size_t)count;
        else if (errno != EINTR)
            return fail_with_errno(path, error);
    }
    return error_set(error, ERROR_INPUT, "%s: larger than %g MiB", file_label(path),
                     (double)limit_bytes / (1 << 20));
}

bool file_read(const char *path, size_t limit_bytes, struct buffer *contents, struct error *error)
{
    buffer_clear(contents);
    if (text_equal(path, "-"))
        return read_to_end(STDIN_FILENO, path, limit_bytes, contents, error);

    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_with_errno(path, error);

    bool whole = read_to_end(file, path, limit_bytes, contents, error);
    close(file);
    return whole;
}

static bool convert_utf16(const char *path, struct buffer *contents, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");

    if ((intptr_t)converter == -1)
        return error_set(error, ERROR_IO, "%s: this system cannot read UTF-16; save it as UTF-8",
                         file_label(path));

    struct buffer converted = {0};
    char *in = contents->data;
    size_t in_left = contents->size;
    size_t out_left = 2 * in_left;
    char *out = buffer_reserve(&converted, out_left);

    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    converted.size = (size_t)(out - converted.data);
    buffer_deinit(contents);
    *contents = converted;
    if (!in_left)
        return true;

    size_t line = 1;
    for (size_t i = 0; i < converted.size; i++)
        line += converted.data[i] == '\n';
    return error_set(error, ERROR_INPUT, "%s:%zu: invalid UTF-16", file_label(path), line);
}

bool file_read_text(const char *path, size_t limit_bytes, struct buffer *contents,
                    struct error *error)
{
    if (!file_read(path, limit_bytes, contents, error))
        return false;

    const char *text = buffer_text(contents);
    if (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF"))
        return convert_utf16(path, contents, error);

    struct bytes rest = utf8_skip_mark(buffer_bytes(contents));
    if (rest.size < contents->size)
        memmove(contents->data, rest.data, rest.size);
    contents->size = rest.size;
    return true;
}

bool file_is_folder(const char *path)
{
    struct stat status;

    return !text_equal(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool file_list(struct arena *arena, const char *folder, struct text_list *names,
               struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);

    *names = (struct text_list){0};
    if (count < 0)
        return fail_with_errno(folder, error);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (name[0] != '.' && !file_is_folder(file_join(arena, folder, name)))
            ARENA_PUSH(arena, names, arena_copy_text(arena, name));
        free(entries[i]);
    }
    free(entries);
    ARRAY_SORT(names, text_list_order);
    return true;
}

const char *file_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return ".";
    return slash == path ? "/" : arena_copy_span(arena, path, (size_t)(slash - path));
}

const char *file_join(struct arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || !*folder)
        return arena_copy_text(arena, path);
    return arena_printf(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                        path);
}
