/* main.c - the tephra program. It is also kubectl-tephra, and the worker of `serve` and `ui`. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tools/api/remote.h"
#include "tools/api/worker.h"
#include "tools/cli/command.h"

/* Otherwise a journal could be opened as descriptor 1, and be overwritten by our own output.
 * The stand-in is read-only, so writing to it still fails. */
static bool occupy_closed_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != descriptor)
            return false;
    return true;
}

/* It may run on any thread, and can allocate nothing. The journal is whole after any exit. */
static void exit_for_lack_of_memory(void)
{
    static const char message[] =
        "tephra: out of memory: raise the limit on memory, or give it less input\n";

    (void)!write(STDERR_FILENO, message, sizeof(message) - 1);
    _exit(EXIT_STATUS_FAILED);
}

int main(int count, char **arguments)
{
    struct text_list words = {(const char **)arguments + 1, (uint32_t)MAXIMUM(count - 1, 0), 0};

    if (!occupy_closed_descriptors())
        return EXIT_STATUS_FAILED;
    /* A limit on file sizes is then an error to report, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    memory_on_exhaustion(exit_for_lack_of_memory);
    if (count && text_equal(basename(arguments[0]), "kubectl-tephra"))
        return (int)plugin_main(&words);
    if (count && text_equal(arguments[0], WORKER_NAME))
        return (int)worker_main(&words);
    return (int)command_main(&words, NULL);
}
