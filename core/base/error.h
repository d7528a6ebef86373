/* error.h - how a fallible function says what went wrong.
 *
 * It returns false and takes the error last. Callers add context with error_wrap(); whoever
 * handles the error logs it, once. */
#ifndef TEPHRA_CORE_BASE_ERROR_H
#define TEPHRA_CORE_BASE_ERROR_H

#include <stdbool.h>

#include "core/base/memory.h"

enum error_kind {
    ERROR_NONE,
    ERROR_USAGE,     /* The command line is wrong. */
    ERROR_INPUT,     /* A file or object cannot be understood. */
    ERROR_NOT_FOUND, /* What was asked for does not exist. */
    ERROR_PRUNED,    /* It existed, and retention has removed it. */
    ERROR_CORRUPT,   /* A journal is damaged. */
    ERROR_REFUSED,   /* Understood, but not allowed: a second writer, a newer format. */
    ERROR_FULL,      /* No room on the disk. */
    ERROR_IO,
};

struct error {
    enum error_kind kind; /* What code branches on. */
    char message[512];    /* What an operator reads. */
};

void error_format(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
/* Puts "CONTEXT: " before the message. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Both yield false, visibly to static analysis: `return error_set(...)`. */
#define error_set(...) (error_format(__VA_ARGS__), false)
#define error_wrap(...) (error_prefix(__VA_ARGS__), false)

#endif
