/* extender_client.h - how a cycle reaches extenders, which is the only thing it asks of the outside
 * world.
 *
 * The core reduces each reply to what it needs and records that in the verdict, so a replay needs
 * no extender client. Whole objects only ever go into requests: no decision reads them. */
#ifndef TEPHRA_CORE_EXTENDER_CLIENT_H
#define TEPHRA_CORE_EXTENDER_CLIENT_H

#include "core/core.h"

#define EXTENDER_NAME "extender"
#define EXTENDER_URL_ARGUMENT "extender.urlPrefix"

/* Borrowed for the call that delivers it. */
struct extender_reply {
    const char *failure; /* NULL if it was answered. It is recorded, so it holds no password. */
    bool timed_out;
    struct doc body;
};

/* Calls of one verb that do not depend on each other. */
struct extender_calls {
    const char *policy;     /* Whose conf has the extender; empty for the global conf. */
    const char *url_prefix; /* As recorded: without its user and password. */
    const char *path;
    int64_t timeout_ms; /* For each call; 0: none. */
    bool reads_body;
    uint32_t count;
    struct doc (*request)(void *context, uint32_t index, struct arena *arena);
    /* Once for each index, in any order. */
    void (*take_reply)(void *context, uint32_t index, const struct extender_reply *reply);
    void *context;
};

struct extender_client {
    void *context;
    /* Returns when every call has had its reply. */
    void (*ask)(void *context, const struct extender_calls *calls);
    /* Optional: the object with all its fields. Without one, its kept form is sent. */
    bool (*full_form)(void *context, const struct object *object, struct arena *arena,
                      struct doc *form);
};

/* Whether the conf or any of its policies has the plugin. Accepts NULL. */
bool config_has_extender(const struct config_record *config);
/* Where a verb is sent. */
const char *extender_url(struct arena *arena, const char *url_prefix, const char *path);

#endif
