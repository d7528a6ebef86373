/* durations.h - the time limits that annotations and arguments give. */
#ifndef TEPHRA_CORE_PLUGINS_QUEUES_DURATIONS_H
#define TEPHRA_CORE_PLUGINS_QUEUES_DURATIONS_H

#include "core/base/timestamp.h"

/* 0 if the text is NULL, or anything but a positive Go duration. */
static inline int64_t positive_duration_ms(const char *text)
{
    int64_t duration_ms;

    return text && duration_parse(text, &duration_ms) && duration_ms > 0 ? duration_ms : 0;
}

#endif
