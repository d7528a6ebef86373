#include "watchers/system/alarm.h"

#include <stdlib.h>

#include "core/base/memory.h"

#define MOST_DOUBLINGS 20

struct alarm {
    uv_timer_t timer;
    void (*ring)(void *context);
    void *context;
};

struct alarm *alarm_create(uv_loop_t *loop, void (*ring)(void *context), void *context)
{
    struct alarm *alarm = NEW(struct alarm);

    uv_timer_init(loop, &alarm->timer);
    alarm->timer.data = alarm;
    alarm->ring = ring;
    alarm->context = context;
    return alarm;
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

void alarm_destroy(struct alarm *alarm)
{
    uv_close((uv_handle_t *)&alarm->timer, on_closed);
}

static void on_due(uv_timer_t *timer)
{
    struct alarm *alarm = timer->data;

    alarm->ring(alarm->context);
}

void alarm_set(struct alarm *alarm, int64_t delay_ms)
{
    uv_update_time(alarm->timer.loop);
    uv_timer_start(&alarm->timer, on_due, (uint64_t)MAXIMUM(delay_ms, 0), 0);
}

void alarm_set_within(struct alarm *alarm, int64_t delay_ms)
{
    if (!alarm_is_set(alarm) || delay_ms < (int64_t)uv_timer_get_due_in(&alarm->timer))
        alarm_set(alarm, delay_ms);
}

void alarm_cancel(struct alarm *alarm)
{
    uv_timer_stop(&alarm->timer);
}

bool alarm_is_set(const struct alarm *alarm)
{
    return uv_is_active((const uv_handle_t *)&alarm->timer);
}

int64_t jitter(int64_t limit)
{
    return arc4random_uniform((uint32_t)limit);
}

int64_t backoff_ms(int *failures, int64_t first_ms, int64_t longest_ms)
{
    int64_t wait_ms = MINIMUM(first_ms << *failures, longest_ms);

    *failures = MINIMUM(*failures + 1, MOST_DOUBLINGS);
    return wait_ms + jitter(wait_ms / 2);
}
