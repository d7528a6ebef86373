#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;

    error->kind = kind;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    char context[sizeof(error->message)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
    error_format(error, cause.kind, "%s: %s", context, cause.message);
}
