/* alarm.h - a libuv timer that can be destroyed at any moment, and how long to set it for. */
#ifndef TEPHRA_WATCHERS_SYSTEM_ALARM_H
#define TEPHRA_WATCHERS_SYSTEM_ALARM_H

#include <stdbool.h>
#include <uv.h>

#include "watchers/system/clock.h"

struct alarm;

struct alarm *alarm_create(uv_loop_t *loop, void (*ring)(void *context), void *context);
void alarm_destroy(struct alarm *alarm);

/* Rings once, from the loop. It replaces an earlier setting; a negative delay is none. */
void alarm_set(struct alarm *alarm, int64_t delay_ms);
/* The same, unless it is already set to ring sooner. */
void alarm_set_within(struct alarm *alarm, int64_t delay_ms);
void alarm_cancel(struct alarm *alarm);
bool alarm_is_set(const struct alarm *alarm);

/* From 0 to just under `limit`, for spreading load. */
int64_t jitter(int64_t limit);
/* Counts a failure, and gives the wait after it: doubling up to `longest_ms`, plus up to half. */
int64_t backoff_ms(int *failures, int64_t first_ms, int64_t longest_ms);

#endif
