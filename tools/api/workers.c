#include "tools/api/workers.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/api/worker.h"
#include "watchers/system/log.h"

#define TURNS_PER_ASKER 4
#define TURN_LIMIT 64
#define STATUS_LIMIT_BYTES 4096

/* A question that runs or waits. It lives on its thread's stack. */
struct worker_turn {
    const char *asker;
    bool running;
    pid_t process; /* 0 unless there is one that has not been reaped. */
};

struct workers {
    struct worker_limits limits;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct ARRAY_OF(struct worker_turn *) turns; /* Oldest first. */
    bool stopped;
};

struct workers *workers_create(const struct worker_limits *limits)
{
    struct workers *workers = NEW(struct workers);

    workers->limits = *limits;
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->changed, NULL);
    return workers;
}

void workers_stop(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->stopped = true;
    ARRAY_EACH (turn, &workers->turns)
        if ((*turn)->process)
            kill((*turn)->process, SIGKILL);
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
}

void workers_destroy(struct workers *workers)
{
    ASSERT(!workers->turns.count);
    ARRAY_DEINIT(&workers->turns);
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

/* Turns. The lock is held throughout. */

/* A NULL asker stands for all. */
static int64_t count_turns(const struct workers *workers, const char *asker, bool only_running)
{
    int64_t count = 0;

    ARRAY_EACH (turn, &workers->turns)
        count +=
            (!asker || text_equal((*turn)->asker, asker)) && (!only_running || (*turn)->running);
    return count;
}

/* The oldest question whose asker has none running, if a worker is free. */
static const struct worker_turn *next_turn(const struct workers *workers)
{
    if (count_turns(workers, NULL, true) < workers->limits.concurrency)
        ARRAY_EACH (turn, &workers->turns)
            if (!count_turns(workers, (*turn)->asker, true))
                return *turn;
    return NULL;
}

static bool await_turn(struct workers *workers, struct worker_turn *turn)
{
    struct timespec deadline;

    if (count_turns(workers, turn->asker, false) > TURNS_PER_ASKER ||
        workers->turns.count > TURN_LIMIT)
        return false;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += MAXIMUM(workers->limits.timeout_ms / SECOND_MS, 1);
    while (!workers->stopped && next_turn(workers) != turn)
        if (pthread_cond_clockwait(&workers->changed, &workers->lock, CLOCK_MONOTONIC, &deadline))
            return false;
    turn->running = !workers->stopped;
    pthread_cond_broadcast(&workers->changed);
    return turn->running;
}

static void end_turn(struct workers *workers, const struct worker_turn *turn)
{
    uint32_t kept = 0;

    ARRAY_EACH (other, &workers->turns)
        if (*other != turn)
            workers->turns.items[kept++] = *other;
    workers->turns.count = kept;
    pthread_cond_broadcast(&workers->changed);
}

/* The process. */

/* Returns an errno. */
static int spawn(const struct text_list *arguments, int output, pid_t *process)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    const int failure = posix_spawn(process, "/proc/self/exe", &actions, &attributes,
                                    (char *const *)arguments->items, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* The process is reaped under the lock, so that workers_stop() never signals a reused id. */
static int await_process(struct workers *workers, struct worker_turn *turn)
{
    const pid_t process = turn->process;
    siginfo_t ignored;
    int status = 0;

    pthread_mutex_unlock(&workers->lock);
    while (waitid(P_PID, (id_t)process, &ignored, WEXITED | WNOWAIT) && errno == EINTR)
        continue;
    pthread_mutex_lock(&workers->lock);
    waitpid(process, &status, 0);
    turn->process = 0;
    return status;
}

static unsigned status_in(int file, struct arena *arena)
{
    char text[STATUS_LIMIT_BYTES];
    const ssize_t size = pread(file, text, sizeof(text), 0);
    struct doc status = {0};

    return size > 0 && json_parse_first(arena, (struct bytes){text, (size_t)size}, &status)
               ? (unsigned)doc_integer(doc_get(&status, "code"), MHD_HTTP_INTERNAL_SERVER_ERROR)
               : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static void run_turn(struct workers *workers, struct worker_turn *turn,
                     const struct text_list *arguments, struct arena *arena,
                     struct web_reply *reply)
{
    const int output = memfd_create("answer", MFD_CLOEXEC);
    const int failure = output < 0 ? errno : spawn(arguments, output, &turn->process);
    const int status = failure ? 0 : await_process(workers, turn);

    if (failure) {
        log_error("cannot start a worker: %s", strerror(failure));
        web_fail(reply, MHD_HTTP_SERVICE_UNAVAILABLE, "the server cannot start a process");
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_ANSWERED) {
        reply->file = output;
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_REFUSED) {
        reply->file = output;
        reply->status = status_in(output, arena);
    } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        web_fail(reply, MHD_HTTP_GATEWAY_TIMEOUT,
                 arena_printf(arena, "the answer takes more than %s; ask about less time",
                              duration_format(workers->limits.timeout_ms).text));
    } else {
        web_fail(reply, MHD_HTTP_SERVICE_UNAVAILABLE,
                 workers->stopped ? "the server is stopping; ask again"
                                  : "the answer was broken off, probably since it needs more "
                                    "memory than a question may have; ask about less time");
    }
    if (output >= 0 && reply->file != output)
        close(output);
}

static void append_all(struct arena *arena, struct text_list *list, const struct text_list *more)
{
    ARRAY_EACH (word, more)
        ARENA_PUSH(arena, list, *word);
}

static bool list_arguments(const struct workers *workers, const struct api_question *question,
                           const struct text_list *flags, const struct web_request *request,
                           struct text_list *arguments, struct error *error)
{
    const struct doc parameters = web_values(request, MHD_GET_ARGUMENT_KIND);
    struct arena *arena = request->arena;
    struct question_words words = {0};

    DOC_EACH_MEMBER (parameter, &parameters)
        if (!api_question_take(question, parameter->key, parameter->value.text, arena, &words,
                               error))
            return false;
    ARENA_PUSH(arena, arguments, WORKER_NAME);
    ARENA_PUSH(arena, arguments, arena_printf(arena, "--question=%s", question->name));
    ARENA_PUSH(arena, arguments,
               arena_printf(arena, "--timeout=%" PRId64 "ms", workers->limits.timeout_ms));
    ARENA_PUSH(arena, arguments,
               arena_printf(arena, "--memory=%" PRId64, workers->limits.memory_bytes));
    append_all(arena, arguments, flags);
    ARRAY_EACH (flag, &words.flags)
        ARENA_PUSH(arena, arguments, arena_printf(arena, "--flag=%s", *flag));
    ARENA_PUSH(arena, arguments, "--");
    append_all(arena, arguments, &words.operands);
    ARENA_PUSH(arena, arguments, NULL);
    return true;
}

void workers_answer(struct workers *workers, const char *asker, const struct api_question *question,
                    const struct text_list *flags, const struct web_request *request,
                    struct web_reply *reply)
{
    struct worker_turn turn = {.asker = asker};
    struct text_list arguments = {0};
    struct error error;

    if (!list_arguments(workers, question, flags, request, &arguments, &error)) {
        web_fail(reply, MHD_HTTP_BAD_REQUEST, error.message);
        return;
    }
    pthread_mutex_lock(&workers->lock);
    ARRAY_PUSH(&workers->turns, &turn);
    if (await_turn(workers, &turn))
        run_turn(workers, &turn, &arguments, request->arena, reply);
    else
        web_fail(reply, MHD_HTTP_TOO_MANY_REQUESTS, "too many questions are open; ask again soon");
    end_turn(workers, &turn);
    pthread_mutex_unlock(&workers->lock);
}
