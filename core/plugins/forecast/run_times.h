/* run_times.h - how long a job is expected to run.
 *
 * That is its declared limit. Without one it is a guess: the mean of its team's last two runs of
 * the same size, else of any size, else an hour. Nothing enforces volcano.sh/max-runtime, so after
 * a team's job has outrun its limit, the team's next limits count only if they exceed the guess. */
#ifndef TEPHRA_CORE_PLUGINS_FORECAST_RUN_TIMES_H
#define TEPHRA_CORE_PLUGINS_FORECAST_RUN_TIMES_H

#include "core/cycle/cycle.h"

struct run_time {
    int64_t expected_ms; /* What holds and the order of jobs go by. Positive. */
    bool guessed;
};

struct run_times {
    const struct instance *owner; /* Whose memory has the history. */
    const char *annotation;       /* An atom. */
    struct run_time *by_slot;
    struct team_history *by_queue; /* The last one that was looked up in each. */
};

void run_times_init(struct run_times *times, const struct instance *owner);
const struct run_time *run_time_of(struct run_times *times, const struct job *job);
/* What estimates go by, for a job that has run for `age_ms`. Most jobs end well before their
 * limits, so this is a mean of what the team's last jobs used of theirs. Only those count that
 * got past the same point: a job that has not failed at once is likely to run long. */
int64_t likely_run_ms(struct run_times *times, const struct job *job, int64_t age_ms);

/* When a pod that takes room is expected to end, if its job runs for `length_ms`. One that is
 * overdue is taken to be half done. TIME_NEVER for a pod that is not expected to end: a service's,
 * one of no job, or one whose gang waits for other members. */
int64_t task_end_ms(const struct cycle *cycle, const struct task *task, int64_t length_ms);

/* Adds the run to its team's history, if it is the last of its job. */
void run_times_note(const struct instance *owner, const struct ended_run *run);

#endif
