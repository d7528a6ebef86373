/* extender.h - the core's extender client, over HTTP.
 *
 * Calls block the thread that owns the core, on a libuv loop of their own, and no other thread.
 * The core knows URLs only as they are recorded; their users and passwords are added here, and are
 * in no text that is handed back or logged. */
#ifndef TEPHRA_WATCHERS_EXTENDER_EXTENDER_H
#define TEPHRA_WATCHERS_EXTENDER_EXTENDER_H

#include "conf/scheduler_conf.h"
#include "core/extender_client.h"

enum {
    EXTENDER_CONCURRENCY = 16,
    EXTENDER_REPLY_LIMIT_BYTES = 10 << 20,
};

struct http_extender;

/* Each function is optional, and is called on the core's thread. */
struct extender_host {
    void *context;
    bool (*full_form)(void *context, const struct object *object, struct arena *arena,
                      struct doc *form);
    /* The thread is not stuck: a call has ended, or is still within its timeout. */
    void (*sign_of_life)(void *context);
    /* The latest conf, or NULL, for a host that does not call http_extender_learn(). */
    const struct scheduler_conf *(*conf)(void *context);
};

/* It opens nothing before the first call. */
struct http_extender *http_extender_create(const struct extender_host *host);
void http_extender_destroy(struct http_extender *client);
const struct extender_client *http_extender_client(struct http_extender *client);

/* From any thread, before the conf can come into force: notes the passwords in its URLs. Those of
 * earlier confs are kept, since a cycle may be running under one, and only an accepted conf
 * replaces any. */
void http_extender_learn(struct http_extender *client, const struct scheduler_conf *conf);

#endif
