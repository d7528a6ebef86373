#include "tests/journal/disk.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/array.h"
#include "tests/journal/fixture.h"

#define SECTOR_BYTES 512

/* The ballast holds no data, and is left out. */
static const char *const NAMES[] = {FOLDER_DATA, FOLDER_UNPUBLISHED, FOLDER_WITNESS};

struct disk_file {
    ino_t inode;
    int descriptor; /* Reads the cache, whatever becomes of the name. */
    struct buffer platter;
};

static struct {
    bool attached;
    struct path directory;
    uint64_t random;
    void (*before_sync)(void);
    struct ARRAY_OF(struct disk_file *) files;
    struct disk_file *synced_names[COUNT_OF(NAMES)];
} disk;

uint64_t disk_random(uint64_t bound)
{
    disk.random = disk.random * 6364136223846793005U + 1442695040888963407U;
    return (disk.random >> 33) % bound;
}

void disk_attach(const char *directory, uint64_t seed, void (*before_sync)(void))
{
    memset(&disk, 0, sizeof(disk));
    disk.attached = true;
    disk.directory = folder_path(directory, ".");
    disk.random = seed;
    disk.before_sync = before_sync;
}

void disk_detach(void)
{
    ARRAY_EACH (file, &disk.files) {
        close((*file)->descriptor);
        buffer_deinit(&(*file)->platter);
        free(*file);
    }
    ARRAY_DEINIT(&disk.files);
    disk.attached = false;
}

/* NULL if nothing has that name now. */
static struct disk_file *file_named(const char *name)
{
    struct path path = folder_path(disk.directory.text, name);
    struct stat status;

    if (stat(path.text, &status))
        return NULL;
    ARRAY_EACH (file, &disk.files)
        if ((*file)->inode == status.st_ino)
            return *file;

    struct disk_file *file = NEW(struct disk_file);
    *file = (struct disk_file){.inode = status.st_ino, .descriptor = open(path.text, O_RDONLY)};
    ARRAY_PUSH(&disk.files, file);
    return file;
}

static bool is_open_on(int descriptor, const char *path)
{
    struct stat named, opened;

    return !stat(path, &named) && !fstat(descriptor, &opened) && named.st_ino == opened.st_ino &&
           named.st_dev == opened.st_dev;
}

static struct disk_file *file_open_as(int descriptor)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (is_open_on(descriptor, folder_path(disk.directory.text, NAMES[i]).text))
            return file_named(NAMES[i]);
    return NULL;
}

static void read_cache(const struct disk_file *file, struct buffer *contents)
{
    size_t size = (size_t)lseek(file->descriptor, 0, SEEK_END);

    contents->size = 0;
    ASSERT(pread(file->descriptor, buffer_reserve(contents, size), size, 0) == (ssize_t)size);
    contents->size = size;
}

static void extend(struct buffer *contents, size_t size)
{
    if (size <= contents->size)
        return;
    memset(buffer_reserve(contents, size - contents->size), 0, size - contents->size);
    contents->size = size;
}

/* What the callback syncs is no part of the story. */
static void announce_sync(void)
{
    void (*before_sync)(void) = disk.before_sync;

    disk.before_sync = NULL;
    if (before_sync)
        before_sync();
    disk.before_sync = before_sync;
}

/* The parameters have libc's names. */

int fsync(int fd)
{
    if (!disk.attached)
        return (int)syscall(SYS_fsync, fd);

    struct disk_file *file = file_open_as(fd);
    bool is_folder = is_open_on(fd, disk.directory.text);

    if (file || is_folder)
        announce_sync();
    if (file)
        read_cache(file, &file->platter);
    for (size_t i = 0; is_folder && i < COUNT_OF(NAMES); i++)
        disk.synced_names[i] = file_named(NAMES[i]);
    return 0;
}

int fdatasync(int fildes)
{
    return disk.attached ? fsync(fildes) : (int)syscall(SYS_fdatasync, fildes);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    bool synchronous = disk.attached && (fcntl(fd, F_GETFL) & O_DSYNC);
    struct disk_file *file = synchronous ? file_open_as(fd) : NULL;

    if (file)
        announce_sync();

    ssize_t written = syscall(SYS_pwrite64, fd, buf, n, offset);
    if (file) {
        announce_sync(); /* It may be on the platter before the call returns. */
        extend(&file->platter, (size_t)offset + n);
        memcpy(file->platter.data + offset, buf, n);
    }
    return written;
}

static bool may_tear(size_t offset)
{
    return offset != 0 && offset != (size_t)sysconf(_SC_PAGESIZE);
}

static struct buffer surviving_contents(const struct disk_file *file)
{
    uint64_t percent_written = 50 * disk_random(3);
    struct buffer cache = {0};
    struct buffer left = {0};

    read_cache(file, &cache);
    buffer_append(&left, file->platter.data, file->platter.size);
    if (disk_random(2))
        extend(&left, cache.size);
    for (size_t at = 0; at < MINIMUM(left.size, cache.size); at += SECTOR_BYTES) {
        size_t size = MINIMUM(MINIMUM(left.size, cache.size) - at, SECTOR_BYTES);

        if (disk_random(100) < percent_written)
            memcpy(left.data + at, cache.data + at,
                   may_tear(at) && !disk_random(4) ? disk_random(size) : size);
    }
    buffer_deinit(&cache);
    return left;
}

void disk_cut_power(const char *into)
{
    ASSERT(!mkdir(into, 0700));
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const struct disk_file *file = disk_random(2) ? disk.synced_names[i] : file_named(NAMES[i]);

        if (!file)
            continue;

        struct buffer left = surviving_contents(file);
        file_write(into, NAMES[i], (struct bytes){buffer_text(&left), left.size});
        buffer_deinit(&left);
    }
}
