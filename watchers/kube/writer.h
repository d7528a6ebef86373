/* writer.h - sends one term's writes and Events, on a connection of its own.
 *
 * Binds and evictions go first, then other intents, then reports, then Events. The less urgent
 * never fill the window, so a new bind leaves at once. Closing it drops whatever has not left. */
#ifndef TEPHRA_WATCHERS_KUBE_WRITER_H
#define TEPHRA_WATCHERS_KUBE_WRITER_H

#include "watchers/kube/events.h"
#include "watchers/kube/inbox.h"
#include "watchers/kube/object_cache.h"

struct writer;

/* All that it points to must outlast the writer. */
struct writer_options {
    struct api *api;
    struct object_cache *object_cache;
    struct inbox *inbox;
    const char *component; /* Who Events are from. */
    const char *identity;
    int64_t late_write_ms;
    double requests_per_second; /* 0: no limit. */
    int64_t burst;
    /* Asked at the last moment before any byte leaves. */
    bool (*may_write)(void *context);
    void (*on_stale)(void *context, enum kind kind);
    void *context;
};

struct writer *writer_open(const struct writer_options *options);
/* Returns how much longer a write that it has sent might yet commit. Not from a callback. */
int64_t writer_close(struct writer *writer);

/* Takes ownership of the write. */
void writer_add(struct writer *writer, struct write *write);
void writer_note(struct writer *writer, const struct event_subject *subject,
                 const struct notice *notice);

/* The object cache has news of one object, or a new list. */
void writer_review(struct writer *writer, const char *uid);
void writer_review_kind(struct writer *writer, enum kind kind);

/* The object has gone. */
void writer_forget(struct writer *writer, const char *uid);

/* From now on it begins nothing but Events. */
void writer_wind_down(struct writer *writer);
bool writer_is_idle(const struct writer *writer);

#endif
