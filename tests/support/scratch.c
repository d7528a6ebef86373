#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct path root;
static pid_t owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void scratch_remove(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_root(void)
{
    if (getpid() == owner)
        scratch_remove(root.text);
}

struct path scratch(const char *name)
{
    if (!owner) {
        const char *parent = getenv("TMPDIR");

        root = folder_path(parent && *parent ? parent : P_tmpdir, "tephra-test-XXXXXX");
        ASSERT(mkdtemp(root.text));
        owner = getpid();
        atexit(remove_root);
    }
    return folder_path(root.text, name);
}
