#include "tools/cli/simulation/scratch_folder.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "journal/folder.h"

static const char *const FILE_NAMES[] = {FOLDER_DATA, FOLDER_UNPUBLISHED, FOLDER_WITNESS,
                                         FOLDER_BALLAST, FOLDER_MARKER};
static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

/* The paths are made beforehand, since a signal handler may not list a folder. */
static struct path folder;
static struct path files[COUNT_OF(FILE_NAMES)];

void scratch_folder_remove(void)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(files[i].text);
    rmdir(folder.text);
}

static void remove_and_die(int number)
{
    scratch_folder_remove();
    raise(number);
}

const char *scratch_folder_create(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    struct sigaction action = {.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};

    parent = parent && *parent ? parent : P_tmpdir;
    folder = folder_path(parent, "tephra-XXXXXX");
    if (!mkdtemp(folder.text)) {
        error_format(error, ERROR_IO, "cannot make a temporary journal in %s: %s", parent,
                     strerror(errno));
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(files); i++)
        files[i] = folder_path(folder.text, FILE_NAMES[i]);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction before;

        if (!sigaction(SIGNALS[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
    return folder.text;
}
