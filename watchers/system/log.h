/* log.h - the process's log: one line a message on standard error, from any thread.
 *
 * Messages may hold users' text: control characters are escaped, so none can forge a line. */
#ifndef TEPHRA_WATCHERS_SYSTEM_LOG_H
#define TEPHRA_WATCHERS_SYSTEM_LOG_H

#include <stdbool.h>

#include "core/base/memory.h"

enum log_level {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG,
};

enum log_format {
    LOG_FORMAT_TEXT,  /* 2026-01-01T00:00:00.000Z warning message */
    LOG_FORMAT_JSON,  /* {"time":"...","level":"warning","message":"..."} */
    LOG_FORMAT_PLAIN, /* tephra: warning: message */
};

/* Until this is called the format is plain and the level is info. */
void log_configure(enum log_format format, enum log_level level);
bool log_is_enabled(enum log_level level);
void log_write(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__)

/* From now on a thread of its own writes the lines, so that a reader who has stopped reading blocks
 * nobody. Beyond a backlog of 4 MiB lines are dropped, and counted. At exit the backlog gets two
 * seconds. */
void log_never_block(void);

/* Shows `text` as the last line of a terminal, until a message or the next call replaces it.
 * "" removes it. */
void log_show_status(const char *text);

#endif
