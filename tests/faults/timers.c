/* timers.c - virtual time, and the stand-ins for alarms, clocks, background jobs and chance. */
#include <stdlib.h>

#include "tests/faults/run.h"
#include "watchers/system/alarm.h"
#include "watchers/system/background.h"

void virtual_timer_cancel(struct virtual_timer *timer)
{
    if (timer->set)
        TAILQ_REMOVE(&current_run->timers, timer, link);
    timer->set = false;
}

void virtual_timer_set(struct virtual_timer *timer, int64_t delay_ms)
{
    struct run *run = current_run;

    virtual_timer_cancel(timer);
    timer->set = true;
    timer->due_ms = run->world->now_ms + MAXIMUM(delay_ms, 0);

    struct virtual_timer *later = TAILQ_FIRST(&run->timers);
    while (later && later->due_ms <= timer->due_ms)
        later = TAILQ_NEXT(later, link);
    if (later)
        TAILQ_INSERT_BEFORE(later, timer, link);
    else
        TAILQ_INSERT_TAIL(&run->timers, timer, link);
}

void virtual_timers_ring(struct run *run, int64_t until_ms)
{
    struct virtual_timer *timer;

    while (!run->result.broken && (timer = TAILQ_FIRST(&run->timers)) &&
           timer->due_ms <= until_ms) {
        struct simulated_replica *owner = timer->owner;

        run->world->now_ms = timer->due_ms;
        if (owner && owner->process.paused_until_ms > timer->due_ms) {
            virtual_timer_set(timer, owner->process.paused_until_ms - timer->due_ms);
            continue;
        }
        virtual_timer_cancel(timer);
        run->running = owner;
        timer->ring(timer->context);
        if (owner)
            process_settle(owner);
    }
    run->running = NULL;
    run->world->now_ms = until_ms;
}

/* Alarms. */

STAND_IN(alarm_create);
STAND_IN(alarm_destroy);
STAND_IN(alarm_set);
STAND_IN(alarm_set_within);
STAND_IN(alarm_cancel);
STAND_IN(alarm_is_set);

static struct virtual_timer *timer_of(struct alarm *alarm)
{
    return (struct virtual_timer *)alarm;
}

struct alarm *__wrap_alarm_create(uv_loop_t *loop, void (*ring)(void *context), void *context)
{
    struct virtual_timer *timer = NEW(struct virtual_timer);

    (void)loop;
    *timer =
        (struct virtual_timer){.owner = current_run->running, .ring = ring, .context = context};
    return (struct alarm *)timer;
}

void __wrap_alarm_destroy(struct alarm *alarm)
{
    virtual_timer_cancel(timer_of(alarm));
    free(alarm);
}

void __wrap_alarm_set(struct alarm *alarm, int64_t delay_ms)
{
    virtual_timer_set(timer_of(alarm), delay_ms);
}

void __wrap_alarm_set_within(struct alarm *alarm, int64_t delay_ms)
{
    struct virtual_timer *timer = timer_of(alarm);

    if (!timer->set || current_run->world->now_ms + delay_ms < timer->due_ms)
        virtual_timer_set(timer, delay_ms);
}

void __wrap_alarm_cancel(struct alarm *alarm)
{
    virtual_timer_cancel(timer_of(alarm));
}

bool __wrap_alarm_is_set(const struct alarm *alarm)
{
    return ((const struct virtual_timer *)alarm)->set;
}

/* Background jobs. */

STAND_IN(background_start);
STAND_IN(background_abandon);

struct timed_job {
    struct virtual_timer timer;
    const struct background_methods *methods;
    void *job;
    void *context;
};

void __wrap_background_abandon(struct background *background)
{
    struct timed_job *timed = (struct timed_job *)background;

    virtual_timer_cancel(&timed->timer);
    timed->methods->release(timed->job);
    free(timed);
}

static void run_job(void *context)
{
    struct timed_job *timed = context;

    timed->methods->work(timed->job);
    timed->methods->done(timed->context, timed->job);
    __wrap_background_abandon(context);
}

struct background *__wrap_background_start(uv_loop_t *loop,
                                           const struct background_methods *methods, void *job,
                                           void *context)
{
    struct timed_job *timed = NEW(struct timed_job);

    (void)loop;
    *timed = (struct timed_job){
        {.owner = current_run->running, .ring = run_job, .context = timed}, methods, job, context};
    virtual_timer_set(&timed->timer, 1);
    return (struct background *)timed;
}

/* Clocks and chance. */

STAND_IN(clock_wall_ms);
STAND_IN(clock_steady_ms);
STAND_IN(clock_steady_us);
STAND_IN(arc4random_uniform);
STAND_IN(arc4random_buf);

int64_t __wrap_clock_wall_ms(void)
{
    const struct run *run = current_run;

    return run->world->now_ms + (run->running ? run->running->wall_skew_ms : 0);
}

int64_t __wrap_clock_steady_ms(void)
{
    return HOUR_MS + run_elapsed_ms(current_run);
}

int64_t __wrap_clock_steady_us(void)
{
    return 1000 * __wrap_clock_steady_ms();
}

uint32_t __wrap_arc4random_uniform(uint32_t limit)
{
    return limit ? (uint32_t)run_below(current_run, limit) : 0;
}

void __wrap_arc4random_buf(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)run_below(current_run, UINT8_MAX + 1);
}
