/* http.h - an asynchronous HTTP client, on a libuv loop and libcurl's multi interface.
 *
 * A client belongs to its loop's thread. It keeps connections open, and shares one between calls
 * where the server speaks HTTP/2. It follows no redirect and speaks only http and https.
 *
 * Callbacks come from the loop, never from inside a function here. An idle client does not keep
 * its loop alive, so a thread that may block can send calls on a loop of its own and uv_run() it
 * until all have ended. */
#ifndef TEPHRA_WATCHERS_HTTP_HTTP_H
#define TEPHRA_WATCHERS_HTTP_HTTP_H

#include <uv.h>

#include "core/base/array.h"
#include "core/base/buffer.h"

#define HTTP_DEFAULT_REPLY_LIMIT_BYTES ((size_t)64 << 20)

struct http_client;
struct http_call;

/* How to reach a server. Zeroed: directly, and by the system's roots. */
struct http_route {
    struct bytes authority;   /* PEM; replaces the system's roots. */
    struct bytes certificate; /* PEM, with `key`. */
    struct bytes key;
    bool insecure;          /* Verify neither the chain nor the name. */
    const char *proxy;      /* From proxy_for(). NULL or "": none. */
    const char *connect_to; /* "host:port" to dial instead of the URL's. */
};

/* Borrowed for the callback. */
struct http_reply {
    int status;          /* 0 if no answer began. */
    const char *failure; /* Why the exchange did not run to its end; NULL if it did. */
    bool timed_out;
    bool untrusted;    /* A certificate or key, the server's or ours, was not acceptable. */
    bool unsent;       /* It failed before a byte of the request left, so it had no effect. */
    struct bytes body; /* With a NUL after it. Empty if it was streamed. */
    struct http_call *call;
};

/* Borrowed only while http_send() runs. */
struct http_request {
    const char *method; /* NULL: GET. */
    const char *url;
    const struct http_route *route; /* Optional. */
    struct text_list headers;       /* "Name: value". One with a line break fails the call. */
    struct bytes body;
    int64_t timeout_ms;       /* For the whole exchange; 0: none. */
    size_t reply_limit_bytes; /* Of a body that is not streamed; 0: the default. */
    bool compressed;          /* Offer to take a compressed body. */
    /* Optional: takes the body of a 2xx reply in pieces. Returning false fails the call. It may
     * not call any function here. */
    bool (*on_data)(void *context, struct bytes piece);
    /* Called once, unless the call is cancelled. It may send and cancel other calls. */
    void (*on_done)(void *context, const struct http_reply *reply);
    void *context;
};

struct http_client *http_client_create(uv_loop_t *loop);
/* Cancels every call. The memory is released when the loop next runs. Not from a callback. */
void http_client_destroy(struct http_client *client);
/* Soon fails every call with `why` and closes every connection: a frozen server's would be
 * reused for ever. */
void http_client_reset(struct http_client *client, const char *why);
/* `allowed` is asked just before any input or output, and a refusal resets the client. So what was
 * sent here, but has yet to leave, stays unsent after a pause of the whole process. */
void http_client_guard(struct http_client *client, bool (*allowed)(void *context), void *context);

/* For a client with many calls on one connection. libcurl visits them all whenever anything
 * arrives, so in a sustained flood this client reads only every few milliseconds, in batches. It
 * also sends the calls that start together in shared packets. */
void http_client_pace(struct http_client *client);

/* The call is valid until its on_done begins. */
struct http_call *http_send(struct http_client *client, const struct http_request *request);
void http_cancel(struct http_call *call);

/* The `index`th header of that name, or NULL. */
const char *http_reply_header(const struct http_reply *reply, const char *name, size_t index);
/* Appends `text` with all but the unreserved characters of a URL percent-encoded. */
void http_escape(struct buffer *out, const char *text);

#endif
