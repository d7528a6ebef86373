#include "watchers/kube/program.h"

#include <unistd.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"

#define TIME_LIMIT_MS MINUTE_MS
#define OUTPUT_LIMIT_BYTES (1 << 20)
#define READ_BYTES 4096

struct program {
    uv_process_t process;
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
        uv_process_kill(&program->process, SIGKILL);
    else
        uv_close((uv_handle_t *)&program->process, on_closed);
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

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number)
{
    struct program *program = process->data;

    program->running = false;
    if (!program->done) {
        uv_close((uv_handle_t *)process, on_closed);
        return;
    }
    if (signal_number)
        error_format(&program->error, ERROR_IO, "ended by signal %d", signal_number);
    else if (status)
        error_format(&program->error, ERROR_IO, "exit status %d", (int)status);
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

static int spawn(uv_loop_t *loop, struct program *program)
{
    const struct exec_plugin *plugin = program->plugin;
    struct arena arena = {0};
    struct text_list words = {0};
    uv_stdio_container_t streams[] = {
        {.flags = UV_IGNORE},
        {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&program->pipe},
        {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };

    ARENA_PUSH(&arena, &words, plugin->command);
    ARRAY_EACH (argument, &plugin->arguments)
        ARENA_PUSH(&arena, &words, *argument);
    ARENA_PUSH(&arena, &words, NULL);

    uv_process_options_t options = {
        .exit_cb = on_process_exit,
        .file = plugin->command,
        .args = (char **)words.items,
        .env = environment_for(&arena, plugin),
        .stdio_count = COUNT_OF(streams),
        .stdio = streams,
    };
    int status = uv_spawn(loop, &program->process, &options);

    arena_deinit(&arena);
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

    int status = spawn(loop, program);

    program->process.data = program->pipe.data = program;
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
