#include "journal/guard.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/base/memory.h"

struct guard {
    sigjmp_buf escape;
    const char *directory;
    const char *marker; /* NULL while reading. */
};

static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
static struct sigaction earlier_actions[COUNT_OF(FAULTS)];
static _Thread_local struct guard *volatile active;

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(1);
}

static _Noreturn void escape(struct guard *guard)
{
    if (!guard->marker)
        siglongjmp(guard->escape, 1);
    close(open(guard->marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    say("tephra: journal ");
    say(guard->directory);
    say(": a page is damaged, so nothing was written; "
        "`tephra journal verify` names the first bad record\n");
    _exit(1);
}

static void on_fault(int number, siginfo_t *info, void *machine)
{
    (void)machine;
    /* Reading aborts only through guard_assertion(), so any other abort is not about damage. */
    if (active && (number != SIGABRT || active->marker))
        escape(active);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        if (FAULTS[i] == number)
            sigaction(number, &earlier_actions[i], NULL);
    /* A real fault repeats by itself on return, with its address; a signal that was sent does not.
     */
    if (info->si_code <= 0)
        raise(number);
}

static void install(void)
{
    /* NODEFER, so that jumping out need not restore the mask, which costs a system call. */
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};

    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaction(FAULTS[i], &action, &earlier_actions[i]);
    /* A limit on file size then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
}

static int run(struct guard *guard, guarded_call *call, void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, install);
    if (sigsetjmp(guard->escape, 0)) {
        active = NULL;
        return MDB_CORRUPTED;
    }
    active = guard;

    int code = call(context);

    active = NULL;
    return code;
}

int guard_reading(guarded_call *call, void *context)
{
    return run(&(struct guard){0}, call, context);
}

int guard_writing(guarded_call *call, void *context, const char *directory, const char *marker)
{
    return run(&(struct guard){.directory = directory, .marker = marker}, call, context);
}

void guard_assertion(MDB_env *environment, const char *message)
{
    (void)environment;
    (void)message;
    if (active)
        escape(active);
}
