#include "watchers/system/background.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "core/base/memory.h"

struct background {
    uv_async_t finished;
    const struct background_methods *methods;
    void *job;
    void *context;
    atomic_int holders; /* The thread, and the handle until it has closed. */
    uv_mutex_t lock;    /* Keeps the thread from signalling a handle that is closing. */
    bool abandoned;
};

static void let_go(struct background *background)
{
    if (--background->holders)
        return;
    background->methods->release(background->job);
    uv_mutex_destroy(&background->lock);
    free(background);
}

static void *run_job(void *context)
{
    struct background *background = context;

    background->methods->work(background->job);
    uv_mutex_lock(&background->lock);
    if (!background->abandoned)
        uv_async_send(&background->finished);
    uv_mutex_unlock(&background->lock);
    let_go(background);
    return NULL;
}

static void on_closed(uv_handle_t *handle)
{
    let_go(handle->data);
}

void background_abandon(struct background *background)
{
    uv_mutex_lock(&background->lock);
    background->abandoned = true;
    uv_mutex_unlock(&background->lock);
    uv_close((uv_handle_t *)&background->finished, on_closed);
}

static void on_finished(uv_async_t *handle)
{
    struct background *background = handle->data;

    background_abandon(background);
    background->methods->done(background->context, background->job);
}

struct background *background_start(uv_loop_t *loop, const struct background_methods *methods,
                                    void *job, void *context)
{
    struct background *background = NEW(struct background);
    pthread_t thread;

    background->methods = methods;
    background->job = job;
    background->context = context;
    background->holders = 2;
    ASSERT(!uv_mutex_init(&background->lock));
    ASSERT(!uv_async_init(loop, &background->finished, on_finished));
    background->finished.data = background;
    ASSERT(!pthread_create(&thread, NULL, run_job, background) && !pthread_detach(thread));
    return background;
}
