#include "watchers/system/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/base/timestamp.h"
#include "watchers/system/clock.h"
#include "watchers/system/printable.h"

#define ERASE_LINE "\r\033[K"

static const char *const LEVEL_NAMES[] = {"error", "warning", "info", "debug"};

static _Atomic enum log_format current_format = LOG_FORMAT_PLAIN;
static _Atomic enum log_level current_level = LOG_LEVEL_INFO;

/* Not flockfile(): ThreadSanitizer cannot see a stream's lock, and would report a race. */
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static bool status_is_shown;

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
    if (status_is_shown)
        fputs(ERASE_LINE, stderr);
    fputs(text, stderr);
    status_is_shown = is_status;
    pthread_mutex_unlock(&output_lock);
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
