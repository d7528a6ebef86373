#include "watchers/system/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/base/timestamp.h"
#include "watchers/system/clock.h"
#include "watchers/system/printable.h"

#define ERASE_LINE "\r\033[K"
#define BACKLOG_LIMIT_BYTES ((size_t)4 << 20)
#define EXIT_WAIT_SECONDS 2

static const char *const LEVEL_NAMES[] = {"error", "warning", "info", "debug"};

static _Atomic enum log_format current_format = LOG_FORMAT_PLAIN;
static _Atomic enum log_level current_level = LOG_LEVEL_INFO;

/* Not flockfile(): ThreadSanitizer cannot see a stream's lock, and would report a race. */
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static bool status_is_shown;

/* After log_never_block(). Under the output lock. */
static struct {
    bool in_use;
    struct buffer lines;
    size_t dropped;
    bool writing;
} backlog;
static pthread_cond_t backlog_changed = PTHREAD_COND_INITIALIZER;

void log_configure(enum log_format format, enum log_level level)
{
    current_format = format;
    current_level = level;
}

bool log_is_enabled(enum log_level level)
{
    return level <= current_level;
}

/* Always with milliseconds, so that lines align and sort. */
static void append_time(struct buffer *line)
{
    int64_t now_ms = clock_wall_ms();

    buffer_printf(line, "%.19s.%03dZ", time_format(now_ms).text, (int)(now_ms % SECOND_MS));
}

static void append_json(struct buffer *line, enum log_level level, const char *message)
{
    buffer_append_text(line, "{\"time\":\"");
    append_time(line);
    buffer_printf(line, "\",\"level\":\"%s\",\"message\":\"", LEVEL_NAMES[level]);
    /* Printable text has nothing else that JSON must escape. */
    for (; *message; message++) {
        if (*message == '"' || *message == '\\')
            buffer_append_text(line, "\\");
        buffer_append(line, message, 1);
    }
    buffer_append_text(line, "\"}\n");
}

static void append_line(struct buffer *line, enum log_level level, const char *message)
{
    enum log_format format = current_format;

    switch (format) {
    case LOG_FORMAT_TEXT:
        append_time(line);
        buffer_printf(line, " %-7s %s\n", LEVEL_NAMES[level], message);
        break;
    case LOG_FORMAT_JSON:
        append_json(line, level, message);
        break;
    case LOG_FORMAT_PLAIN:
        buffer_printf(line, "tephra: %s%s\n", level == LOG_LEVEL_WARNING ? "warning: " : "",
                      message);
        break;
    }
}

static void emit(const char *text, bool is_status)
{
    pthread_mutex_lock(&output_lock);
    if (!backlog.in_use) {
        if (status_is_shown)
            fputs(ERASE_LINE, stderr);
        fputs(text, stderr);
        status_is_shown = is_status;
    } else if (backlog.lines.size < BACKLOG_LIMIT_BYTES) {
        buffer_append_text(&backlog.lines, text);
        pthread_cond_broadcast(&backlog_changed);
    } else {
        backlog.dropped++;
    }
    pthread_mutex_unlock(&output_lock);
}

/* Not through stdio, whose lock exit() would wait for. */
static void write_all(struct bytes text)
{
    for (size_t done = 0; done < text.size;) {
        ssize_t size = write(STDERR_FILENO, text.data + done, text.size - done);

        if (size < 0 && errno != EINTR)
            return;
        done += (size_t)MAXIMUM(size, 0);
    }
}

static void *write_backlog(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&output_lock);
        backlog.writing = false;
        pthread_cond_broadcast(&backlog_changed);
        while (!backlog.lines.size)
            pthread_cond_wait(&backlog_changed, &output_lock);

        struct buffer lines = backlog.lines;
        size_t dropped = backlog.dropped;

        backlog.lines = (struct buffer){0};
        backlog.dropped = 0;
        backlog.writing = true;
        pthread_mutex_unlock(&output_lock);
        if (dropped)
            log_warning("%zu lines were dropped, since the log was not being read", dropped);
        write_all(buffer_bytes(&lines));
        buffer_deinit(&lines);
    }
    return unused;
}

static void await_backlog(void)
{
    struct timespec limit;

    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_sec += EXIT_WAIT_SECONDS;
    pthread_mutex_lock(&output_lock);
    while ((backlog.lines.size || backlog.writing) &&
           !pthread_cond_clockwait(&backlog_changed, &output_lock, CLOCK_MONOTONIC, &limit))
        continue;
    pthread_mutex_unlock(&output_lock);
}

void log_never_block(void)
{
    pthread_t thread;

    ASSERT(!backlog.in_use);
    backlog.in_use = true;
    ASSERT(!pthread_create(&thread, NULL, write_backlog, NULL) && !pthread_detach(thread));
    ASSERT(!atexit(await_backlog));
}

void log_write(enum log_level level, const char *format, ...)
{
    struct buffer message = {0}, line = {0};
    va_list arguments;

    if (!log_is_enabled(level))
        return;
    va_start(arguments, format);
    printable_format(&message, format, arguments);
    va_end(arguments);

    append_line(&line, level, buffer_text(&message));
    emit(buffer_text(&line), false);
    buffer_deinit(&message);
    buffer_deinit(&line);
}

void log_show_status(const char *text)
{
    struct buffer line = {0};

    printable_append(&line, text);
    emit(buffer_text(&line), line.size > 0);
    buffer_deinit(&line);
}
