/* feed.h - one kind's objects: a consistent list, then a watch from its resourceVersion, for ever.
 *
 * A watch that ends cleanly, is throttled or is closed by us is resumed from its cursor. After any
 * other failure the kind is listed again: the server may since have been restored from a backup,
 * and would then resume as if nothing had happened.
 *
 * A watch carries no heartbeat, and a request on another connection says nothing about the watch's
 * own: HTTP/1.1 gives each watch one, and HTTP/2 leaves them on the old one after a GOAWAY. So the
 * server is asked to end each watch soon, and one that does not end has frozen. The times are
 * multiples of the patience, P:
 *
 *   a watch lasts                       1.5 P to 2.5 P
 *   it has frozen after another         0.5 P without a byte
 *   a list has frozen after             2.5 P without a byte; twice as long at each repeat
 *   the objects count as stale after    3.5 P without a sign that they are current
 *
 * An event is such a sign, unless its watch began after a gap and is replaying the past. That watch
 * is asked to end at once, since only its end shows that it has caught up. */
#ifndef TEPHRA_WATCHERS_KUBE_FEED_H
#define TEPHRA_WATCHERS_KUBE_FEED_H

#include "watchers/kube/api.h"

struct feed;

/* None of these may call a function here, except list_end. */
struct feed_sink {
    void (*list_begin)(void *context, enum kind kind);
    /* The object has its apiVersion and kind, and may be changed. */
    void (*object)(void *context, enum kind kind, struct doc *object, bool deleted);
    /* `complete`: a list has ended. Otherwise none can be had, and what is known must do. */
    void (*list_end)(void *context, enum kind kind, bool complete);
    /* While it is, nothing more is asked of the server. */
    bool (*is_full)(void *context);
    /* A list or an event has stopped halfway. libcurl can hold back the end of a long reply until
     * more arrives (see RECEIVE_BUFFER_BYTES), so it helps to ask the server anything. */
    void (*on_stuck)(void *context);
    /* A request is long overdue, so its connection must be closed. */
    void (*on_frozen)(void *context);
    /* A list has been asked for. Its list_begin comes with the first byte. */
    void (*list_asked)(void *context, enum kind kind);
};

/* Shared by the feeds, and outlasts them. */
struct feed_options {
    struct api *api;
    struct http_client *client;
    const struct feed_sink *sink;
    void *context;
    bool managed_fields; /* Leave them in. */
    int64_t patience_ms;
};

enum feed_need {
    FEED_REQUIRED,
    FEED_OPTIONAL, /* If it is absent or forbidden it counts as empty, until that changes. */
    FEED_UNUSED,   /* It counts as empty, and the server is not asked. */
    FEED_UNASKED,  /* What is known of it must do, and the server is not asked. */
};

/* It does nothing until feed_list(). */
struct feed *feed_create(const struct feed_options *options, enum kind kind, enum feed_need need);
void feed_destroy(struct feed *feed);

/* From the next list on it follows that one object, as an optional feed; with an empty name, none.
 * Returns whether that is a change. */
bool feed_narrow(struct feed *feed, const char *namespace, const char *name);
/* Drops whatever is under way, and begins a new list. */
void feed_list(struct feed *feed);
/* The sink has room again. */
void feed_resume(struct feed *feed);

bool feed_is_watching(const struct feed *feed);
/* Whether it waits for feed_resume(). */
bool feed_is_paused(const struct feed *feed);
/* The resourceVersion that it has come to; 0 while it lists. */
int64_t feed_cursor(const struct feed *feed);
/* Of the steady clock: when the server last sent it anything. */
int64_t feed_heard_ms(const struct feed *feed);
/* Why its objects may be stale; NULL if all is well. */
const char *feed_trouble(struct feed *feed);

#endif
