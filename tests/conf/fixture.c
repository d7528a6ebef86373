#include "tests/conf/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "conf/json.h"

struct arena fixture_arena;

static char folder[] = P_tmpdir "/tephra-conf-XXXXXX";

struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

const char *json_of(const struct doc *doc)
{
    struct buffer json = {0};

    json_write(&json, doc);

    const char *text = arena_copy_text(&fixture_arena, buffer_text(&json));
    buffer_deinit(&json);
    return text;
}

const char *repeated(const char *text, size_t count)
{
    char *whole = ARENA_ARRAY(&fixture_arena, char, strlen(text) * count + 1);

    for (char *end = whole; count; count--)
        end = stpcpy(end, text);
    return whole;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void given_bytes(const char *path, struct bytes contents)
{
    static bool entered;

    if (!entered)
        ck_assert(mkdtemp(folder) && !chdir(folder) && !atexit(remove_folder));
    entered = true;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        mkdir(arena_copy_span(&fixture_arena, path, (size_t)(slash - path)), 0700);

    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(contents.data, 1, contents.size, file), contents.size);
    ck_assert(!fclose(file));
}

void given_file(const char *path, const char *text)
{
    given_bytes(path, bytes_of(text));
}
