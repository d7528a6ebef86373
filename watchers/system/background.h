/* background.h - work that may block for ever, such as reading a file, done off a libuv loop.
 *
 * Each job has a thread of its own, for which nobody waits. libuv's pool would not do: a job that
 * has begun there cannot be abandoned, and keeps the process from exiting. */
#ifndef TEPHRA_WATCHERS_SYSTEM_BACKGROUND_H
#define TEPHRA_WATCHERS_SYSTEM_BACKGROUND_H

#include <uv.h>

struct background;

struct background_methods {
    /* On the job's thread. It may touch nothing but the job, which can outlive its caller. */
    void (*work)(void *job);
    /* Afterwards, from the loop. The background is invalid from then on. */
    void (*done)(void *context, void *job);
    /* Last, on either thread. */
    void (*release)(void *job);
};

/* Takes ownership of the job. The methods must be static. */
struct background *background_start(uv_loop_t *loop, const struct background_methods *methods,
                                    void *job, void *context);
/* `done` will not be called. */
void background_abandon(struct background *background);

#endif
