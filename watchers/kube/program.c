/* program.c - uv_spawn() cannot close the descriptors that LMDB and libcurl leave open across an
 * exec, so this uses posix_spawn(), and reaps the process itself. */
#include "watchers/kube/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"

#define TIME_LIMIT_MS MINUTE_MS
#define OUTPUT_LIMIT_BYTES (1 << 20)
#define READ_BYTES 4096

struct program {
    pid_t process;
    uv_signal_t child_signal;
    uv_pipe_t pipe;
    int open_handles;
    struct alarm *limit;
    const struct exec_plugin *plugin;
    struct buffer output;
    struct error error;
    bool running;
    bool reading;
    program_done *done;
    void *context;
};

static void on_closed(uv_handle_t *handle)
{
    struct program *program = handle->data;

    if (--program->open_handles)
        return;
    buffer_deinit(&program->output);
    free(program);
}

/* A process that is killed stays open until it has been reaped. */
void program_cancel(struct program *program)
{
    program->done = NULL;
    alarm_destroy(program->limit);
    uv_close((uv_handle_t *)&program->pipe, on_closed);
    if (program->running)
        kill(program->process, SIGKILL);
    else
        uv_close((uv_handle_t *)&program->child_signal, on_closed);
}

static void finish(struct program *program)
{
    if (program->error.kind)
        error_prefix(&program->error, "exec plugin %s", program->plugin->command);
    program->done(program->context, buffer_bytes(&program->output),
                  program->error.kind ? &program->error : NULL);
    program_cancel(program);
}

static void on_limit(void *context)
{
    struct program *program = context;

    if (!program->error.kind)
        error_format(&program->error, ERROR_IO, "no answer within %s",
                     duration_format(TIME_LIMIT_MS).text);
    finish(program);
}

static void on_child_signal(uv_signal_t *handle, int number)
{
    struct program *program = handle->data;
    int status = 0;

    (void)number;
    if (!program->running || !waitpid(program->process, &status, WNOHANG))
        return;
    program->running = false;
    if (!program->done) {
        uv_close((uv_handle_t *)handle, on_closed);
        return;
    }
    if (WIFSIGNALED(status))
        error_format(&program->error, ERROR_IO, "ended by signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status))
        error_format(&program->error, ERROR_IO, "exit status %d", WEXITSTATUS(status));
    if (!program->reading || program->error.kind)
        finish(program);
}

static void on_room(uv_handle_t *handle, size_t suggested_size, uv_buf_t *room)
{
    struct program *program = handle->data;

    (void)suggested_size;
    *room = uv_buf_init(buffer_reserve(&program->output, READ_BYTES), READ_BYTES);
}

static void on_output(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    struct program *program = stream->data;

    (void)room;
    if (size < 0)
        program->reading = false;
    else
        program->output.size += (size_t)size;
    if (program->output.size > OUTPUT_LIMIT_BYTES)
        error_format(&program->error, ERROR_INPUT, "it printed too much");
    if (program->error.kind || (!program->reading && !program->running))
        finish(program);
}

static bool is_assigned(const struct text_list *assignments, const char *assignment)
{
    size_t length = strcspn(assignment, "=") + 1;

    ARRAY_EACH (other, assignments)
        if (!strncmp(*other, assignment, length))
            return true;
    return false;
}

/* Of two values for one name, the plugin's last wins. */
static char **environment_for(struct arena *arena, const struct exec_plugin *plugin)
{
    struct text_list all = {0};

    for (uint32_t i = plugin->environment.count; i-- > 0;)
        if (!is_assigned(&all, plugin->environment.items[i]))
            ARENA_PUSH(arena, &all, plugin->environment.items[i]);
    for (char **own = environ; *own; own++)
        if (!is_assigned(&plugin->environment, *own))
            ARENA_PUSH(arena, &all, *own);
    ARENA_PUSH(arena, &all, NULL);
    return (char **)all.items;
}

/* It gets no input, `output`, our standard error, and no other descriptor. Returns an errno. */
static int spawn(struct program *program, int output)
{
    const struct exec_plugin *plugin = program->plugin;
    struct arena arena = {0};
    struct text_list words = {0};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    ARENA_PUSH(&arena, &words, plugin->command);
    ARRAY_EACH (argument, &plugin->arguments)
        ARENA_PUSH(&arena, &words, *argument);
    ARENA_PUSH(&arena, &words, NULL);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    sigfillset(&signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    int failure = posix_spawnp(&program->process, plugin->command, &actions, &attributes,
                               (char **)words.items, environment_for(&arena, plugin));

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    arena_deinit(&arena);
    return failure;
}

/* Returns an error of libuv's, or 0. */
static int spawn_with_pipe(struct program *program)
{
    uv_file ends[2];
    int status = uv_pipe(ends, UV_NONBLOCK_PIPE, 0);

    if (status)
        return status;
    ASSERT(!uv_pipe_open(&program->pipe, ends[0]));
    status = uv_translate_sys_error(spawn(program, ends[1]));
    close(ends[1]);
    return status;
}

struct program *program_start(uv_loop_t *loop, const struct exec_plugin *plugin, program_done *done,
                              void *context)
{
    struct program *program = NEW(struct program);

    program->plugin = plugin;
    program->done = done;
    program->context = context;
    program->open_handles = 2;
    program->limit = alarm_create(loop, on_limit, program);
    uv_pipe_init(loop, &program->pipe, 0);
    uv_signal_init(loop, &program->child_signal);
    program->child_signal.data = program->pipe.data = program;
    uv_signal_start(&program->child_signal, on_child_signal, SIGCHLD);

    int status = spawn_with_pipe(program);

    if (status) {
        error_format(&program->error, ERROR_IO, "%s%s%s", uv_strerror(status),
                     *plugin->install_hint ? ". " : "", plugin->install_hint);
    } else {
        program->running = program->reading = true;
        uv_read_start((uv_stream_t *)&program->pipe, on_room, on_output);
    }
    alarm_set(program->limit, status ? 0 : TIME_LIMIT_MS);
    return program;
}
