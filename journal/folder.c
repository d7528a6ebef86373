#include "journal/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/timestamp.h"
#include "journal/codec.h"
#include "journal/upkeep.h"
#include "journal/writer.h"

#include "journal/store.h"

#define BALLAST_BYTES (2 << 20)

struct path folder_path(const char *directory, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/%s", directory, name);
    return path;
}

bool folder_has(const char *directory, const char *name)
{
    return !access(folder_path(directory, name).text, F_OK);
}

bool journal_exists(const char *directory)
{
    return folder_has(directory, FOLDER_DATA) || folder_has(directory, FOLDER_WITNESS);
}

bool journal_owns_file(const char *path)
{
    static const char *const names[] = {FOLDER_DATA, FOLDER_WITNESS, FOLDER_BALLAST};
    struct path real;

    if (!realpath(path, real.text))
        return false;

    const char *name = strrchr(real.text, '/') + 1;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return folder_has(dirname(real.text), FOLDER_DATA);
    return false;
}

void folder_error(struct error *error, int number, const char *verb)
{
    bool full = number == ENOSPC || number == EDQUOT || number == EFBIG;

    error_format(error, full ? ERROR_FULL : ERROR_IO, "cannot %s: %s", verb, strerror(number));
}

bool folder_make(const char *directory, struct error *error)
{
    struct path copy = folder_path(directory, "");
    const char *parent = dirname(copy.text);

    if (!access(directory, F_OK))
        return true;
    if (errno == ENOENT && *directory && strcmp(parent, directory) != 0 &&
        !folder_make(parent, error))
        return false;
    if (mkdir(directory, 0700) && errno != EEXIST)
        return folder_fail(error, errno, "make the folder");

    /* A parent that we may not read cannot be synced, and that is no reason to refuse. */
    int descriptor = open(parent, O_RDONLY | O_CLOEXEC);

    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
    return true;
}

bool folder_lock(const char *directory, int *descriptor, struct error *error)
{
    *descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor < 0)
        return folder_fail(error, errno, "open the folder");
    if (!flock(*descriptor, LOCK_EX | LOCK_NB)) {
        /* For journal_has_writer(): an flock cannot be seen without taking it. */
        (void)fcntl(*descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
        return true;
    }

    int number = errno;

    close(*descriptor);
    *descriptor = -1;
    if (number == EWOULDBLOCK)
        return error_set(error, ERROR_REFUSED, "another process is writing to it");
    return folder_fail(error, number, "lock the folder");
}

bool journal_has_writer(const char *directory)
{
    if (source_named(directory))
        return source_has_writer(source_named(directory));

    const int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK};

    if (descriptor < 0)
        return false;

    const bool locked = !fcntl(descriptor, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;

    close(descriptor);
    return locked;
}

/* True if the ballast now has at least that size. Otherwise it is as before. */
static bool grow_ballast(const char *directory, off_t bytes)
{
    struct path path = folder_path(directory, FOLDER_BALLAST);
    int descriptor = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (descriptor < 0)
        return false;

    off_t held = lseek(descriptor, 0, SEEK_END);
    bool grown = !posix_fallocate(descriptor, 0, bytes);

    if (!grown && ftruncate(descriptor, held))
        unlink(path.text);
    close(descriptor);
    return grown;
}

bool folder_take_ballast(const char *directory)
{
    return grow_ballast(directory, BALLAST_BYTES);
}

void folder_salvage_ballast(const char *directory)
{
    for (off_t bytes = BALLAST_BYTES; bytes && !grow_ballast(directory, bytes);)
        bytes -= BALLAST_BYTES / 32;
}

void folder_drop_ballast(const char *directory)
{
    unlink(folder_path(directory, FOLDER_BALLAST).text);
}

/* In the machine's byte order, like the LMDB file that it describes. */
struct witness_file {
    struct witness witness;
    struct journal_hash check;
};

static struct journal_hash witness_hash(const struct witness *witness)
{
    return codec_hash((struct bytes){(const char *)witness, sizeof(*witness)}, (struct bytes){0});
}

bool witness_read(const char *directory, struct witness *witness)
{
    int descriptor = open(folder_path(directory, FOLDER_WITNESS).text, O_RDONLY | O_CLOEXEC);
    struct witness_file file;

    if (descriptor < 0)
        return false;

    ssize_t size = read(descriptor, &file, sizeof(file));

    close(descriptor);
    if (size != sizeof(file))
        return false;

    struct journal_hash check = witness_hash(&file.witness);

    *witness = file.witness;
    return journal_hash_equal(&check, &file.check);
}

bool witness_write(int descriptor, const struct witness *witness)
{
    struct witness_file file = {*witness, witness_hash(witness)};

    return pwrite(descriptor, &file, sizeof(file), 0) == sizeof(file);
}

static bool move_aside(const char *directory, int folder, int64_t time_ms, struct buffer *kept_in,
                       struct error *error)
{
    /* The data goes first: a crash in between then leaves a folder that still reads as damaged. */
    static const char *const NAMES[] = {FOLDER_DATA, FOLDER_WITNESS, FOLDER_MARKER};
    char name[96];

    /* Even a new folder needs room. */
    folder_drop_ballast(directory);
    for (unsigned number = 1;; number++) {
        snprintf(name, sizeof(name), "damaged-%.10s-%u", time_format(time_ms).text, number);
        if (!mkdirat(folder, name, 0700))
            break;
        if (errno != EEXIST)
            return folder_fail(error, errno, "make a folder for the damaged files");
    }
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (renameat(folder, NAMES[i], folder, folder_path(name, NAMES[i]).text) && errno != ENOENT)
            return folder_fail(error, errno, "move the damaged files");
    buffer_append_text(kept_in, folder_path(directory, name).text);
    return !fsync(folder) || folder_fail(error, errno, "sync the folder");
}

bool journal_set_aside(const char *directory, int64_t time_ms, struct buffer *kept_in,
                       struct error *error)
{
    int folder;

    if (!folder_lock(directory, &folder, error))
        return error_wrap(error, "journal %s", directory);

    bool moved = move_aside(directory, folder, time_ms, kept_in, error);

    close(folder);
    return moved || error_wrap(error, "journal %s", directory);
}
