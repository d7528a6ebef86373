/* format.h - vsnprintf(), for texts that are made for every event. */
#ifndef TEPHRA_CORE_BASE_FORMAT_H
#define TEPHRA_CORE_BASE_FORMAT_H

#include <stdarg.h>
#include <stddef.h>

/* The same text and length. A format with nothing but %s, %d and %ld is spared the call. */
size_t format_into(char *out, size_t room, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

#endif
