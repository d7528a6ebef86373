/* window.h - a stretch of every day, in local time. */
#ifndef TEPHRA_CORE_PLUGINS_LOAD_WINDOW_H
#define TEPHRA_CORE_PLUGINS_LOAD_WINDOW_H

#include "core/cycle/cycle.h"

struct window {
    int64_t start_ms;  /* After midnight. */
    int64_t length_ms; /* It includes the whole second of the end. */
};

/* HH:MM-HH:MM. An end that is not later than the start is the next day's. */
MUST_CHECK bool window_parse(struct arena *scratch, const char *text, struct window *window);
bool window_is_open(const struct window *window, const struct cycle *cycle);
/* When it next opens or closes; TIME_NEVER if it is always open. */
int64_t window_next_change_ms(const struct window *window, const struct cycle *cycle);

#endif
