/* web.h - an HTTP server with a thread for each connection, for answers that take seconds.
 *
 * It answers GET and HEAD, and reads no request's body. */
#ifndef TEPHRA_TOOLS_API_WEB_H
#define TEPHRA_TOOLS_API_WEB_H

#include <microhttpd.h>

#include "core/base/array.h"
#include "core/base/doc.h"
#include "core/base/error.h"

struct web_request {
    struct MHD_Connection *connection;
    const char *path;    /* Unescaped. */
    struct arena *arena; /* Lasts for the request. */
    void **session; /* The handler's own, for as long as the connection lasts. At first NULL. */
};

/* The body is `file` unless that is -1. Both are given away. */
struct web_reply {
    unsigned status;
    const char *type; /* NULL: JSON. */
    struct buffer body;
    int file;
};

struct web_options {
    const char *certificate; /* PEM, with the key. NULL: no TLS. */
    const char *key;
    /* Called on many threads at once. The reply starts as an empty success. */
    void (*handle)(void *context, const struct web_request *request, struct web_reply *reply);
    void (*end_session)(void *session); /* Optional. */
    void *context;
};

/* Borrows the options, and serves on a copy of a listening socket. Under TLS it asks each client
 * for a certificate, but leaves it to the handler to judge. Stop it with MHD_stop_daemon(). */
MUST_CHECK bool web_start(int socket, const struct web_options *options, struct MHD_Daemon **daemon,
                          struct error *error);

/* "" if there is none. */
const char *web_header(const struct web_request *request, const char *name);
/* Each header, or each parameter of the query, as a member with a text. Keys may repeat. */
struct doc web_values(const struct web_request *request, enum MHD_ValueKind kind);

/* A Kubernetes Status, which is how a failure is told. */
struct doc web_status(struct arena *arena, unsigned status, const char *message);
void web_fail(struct web_reply *reply, unsigned status, const char *message);

/* Call it before any thread starts: SIGINT and SIGTERM are then left for web_wait_for_signal(). */
void web_hold_signals(void);
/* False if none came in that time. */
bool web_wait_for_signal(int64_t timeout_ms);

#endif
