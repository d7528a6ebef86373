#include "watchers/kube/inbox.h"

#include <string.h>

struct letter {
    struct letter *next;
    struct cluster_event event;
};

struct inbox_batch {
    struct arena arena;
    struct letter *first;
    struct letter *last;
    size_t size_bytes;
};

struct inbox {
    uv_prepare_t before_sleep;
    uv_async_t emptied;
    int open_handles;
    size_t limit_bytes;
    void (*has_room)(void *context);
    void *context;
    bool unannounced; /* The libuv thread's alone. */

    uv_mutex_t lock;
    uv_cond_t posted;
    struct inbox_batch filling; /* Under the lock. */
};

static void announce(uv_prepare_t *handle)
{
    struct inbox *inbox = handle->data;

    if (inbox->unannounced)
        uv_cond_signal(&inbox->posted);
    inbox->unannounced = false;
}

static void on_emptied(uv_async_t *handle)
{
    struct inbox *inbox = handle->data;

    inbox->has_room(inbox->context);
}

struct inbox *inbox_open(uv_loop_t *loop, size_t limit_bytes, void (*has_room)(void *context),
                         void *context)
{
    struct inbox *inbox = NEW(struct inbox);

    inbox->limit_bytes = limit_bytes;
    inbox->has_room = has_room;
    inbox->context = context;
    ASSERT(!uv_mutex_init(&inbox->lock) && !uv_cond_init(&inbox->posted));
    ASSERT(!uv_async_init(loop, &inbox->emptied, on_emptied));
    uv_prepare_init(loop, &inbox->before_sleep);
    uv_prepare_start(&inbox->before_sleep, announce);
    inbox->before_sleep.data = inbox->emptied.data = inbox;
    inbox->open_handles = 2;
    return inbox;
}

static void on_closed(uv_handle_t *handle)
{
    struct inbox *inbox = handle->data;

    if (--inbox->open_handles)
        return;
    uv_cond_destroy(&inbox->posted);
    uv_mutex_destroy(&inbox->lock);
    arena_deinit(&inbox->filling.arena);
    free(inbox);
}

void inbox_close(struct inbox *inbox)
{
    uv_close((uv_handle_t *)&inbox->before_sleep, on_closed);
    uv_close((uv_handle_t *)&inbox->emptied, on_closed);
}

static void keep_text(struct inbox_batch *batch, const char **text)
{
    *text = arena_copy_text(&batch->arena, *text ? *text : "");
    batch->size_bytes += strlen(*text);
}

static void keep_bytes(struct inbox_batch *batch, struct bytes *bytes)
{
    if (bytes->size)
        bytes->data = arena_copy(&batch->arena, bytes->data, bytes->size);
    batch->size_bytes += bytes->size;
}

static void keep_conf(struct inbox_batch *batch, struct config_record *conf)
{
    struct conf_file_list files = {0};

    ARRAY_EACH (original, &conf->files) {
        struct conf_file file = *original;

        keep_text(batch, &file.name);
        keep_text(batch, &file.text);
        file.document = doc_copy(&batch->arena, &original->document);
        ARENA_PUSH(&batch->arena, &files, file);
    }
    conf->files = files;
    keep_text(batch, &conf->rejection);
}

/* Replaces all that the event borrows with copies. */
static void keep(struct inbox_batch *batch, struct cluster_event *event)
{
    switch (event->type) {
    case CLUSTER_READY:
        keep_text(batch, &event->ready.cluster);
        keep_text(batch, &event->ready.identity);
        break;
    case CLUSTER_OBJECT:
        keep_text(batch, &event->object.namespace);
        keep_text(batch, &event->object.name);
        keep_text(batch, &event->object.uid);
        keep_text(batch, &event->object.version);
        keep_bytes(batch, &event->object.kept);
        keep_bytes(batch, &event->object.full);
        break;
    case CLUSTER_LEADER:
        keep_text(batch, &event->leader.holder);
        keep_text(batch, &event->leader.predecessor);
        break;
    case CLUSTER_OUTCOME:
        keep_text(batch, &event->outcome.message);
        break;
    case CLUSTER_CONF:
        keep_conf(batch, &event->conf);
        break;
    default:
        break;
    }
}

void inbox_post(struct inbox *inbox, const struct cluster_event *event)
{
    struct inbox_batch *batch = &inbox->filling;

    uv_mutex_lock(&inbox->lock);

    struct letter *letter = ARENA_NEW(&batch->arena, struct letter);

    letter->event = *event;
    keep(batch, &letter->event);
    batch->size_bytes += sizeof(*letter);
    *(batch->last ? &batch->last->next : &batch->first) = letter;
    batch->last = letter;
    uv_mutex_unlock(&inbox->lock);
    inbox->unannounced = true;
}

bool inbox_is_full(struct inbox *inbox)
{
    uv_mutex_lock(&inbox->lock);

    bool full = inbox->filling.size_bytes >= inbox->limit_bytes;

    uv_mutex_unlock(&inbox->lock);
    return full;
}

void inbox_wait(struct inbox *inbox, int64_t wait_ms)
{
    uv_mutex_lock(&inbox->lock);
    if (!inbox->filling.first && wait_ms > 0)
        uv_cond_timedwait(&inbox->posted, &inbox->lock, (uint64_t)wait_ms * 1000000);
    uv_mutex_unlock(&inbox->lock);
}

void inbox_drain(struct inbox *inbox, cluster_sink *sink, void *context)
{
    uv_mutex_lock(&inbox->lock);

    struct inbox_batch batch = inbox->filling;

    inbox->filling = (struct inbox_batch){0};
    uv_mutex_unlock(&inbox->lock);
    if (batch.size_bytes >= inbox->limit_bytes)
        uv_async_send(&inbox->emptied);
    for (const struct letter *letter = batch.first; letter; letter = letter->next)
        sink(context, &letter->event);
    arena_deinit(&batch.arena);
}
