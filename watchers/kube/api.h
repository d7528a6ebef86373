/* api.h - one request to the API server, and what its answer means. Nothing is retried here. */
#ifndef TEPHRA_WATCHERS_KUBE_API_H
#define TEPHRA_WATCHERS_KUBE_API_H

#include "core/base/table.h"
#include "core/record/kind.h"
#include "watchers/kube/credentials.h"

enum {
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_REQUEST_TIMEOUT = 408,
    STATUS_CONFLICT = 409,
    STATUS_GONE = 410,
    STATUS_TOO_MANY_REQUESTS = 429,
};

/* Told of each finished request. `code` is 0 if there was no answer. */
typedef void api_meter(void *context, const char *verb, const char *resource, int code,
                       int64_t duration_us);

/* What all connections to the server share. */
struct api {
    uv_loop_t *loop;
    struct credentials *credentials;
    const char *version; /* Ours, for the User-Agent. */
    api_meter *meter;    /* Optional. */
    void *meter_context;
    struct arena scratch;
    struct buffer url;
    struct buffer body;
    /* The server's clock less the steady one, by its last Date; 0 at first. Any thread may read it.
     */
    _Atomic int64_t server_epoch_ms;
    int64_t next_date_ms;  /* Of the steady clock. A Date says no more than the second. */
    struct table warnings; /* Those that have been logged. */
};

enum api_verb {
    API_GET,
    API_LIST,
    API_WATCH,
    API_CREATE,
    API_UPDATE,
    API_PATCH, /* A JSON merge patch. */
    API_DELETE,
};

/* Optional parts are NULL or empty. Without an api_version it is just /PLURAL. */
struct api_target {
    const char *api_version;
    const char *plural;
    const char *namespace;
    const char *name;
    const char *subresource;
};

enum api_result {
    API_ACCEPTED,
    API_REFUSED, /* It had no effect, and the same again would fare no better. */
    API_PUT_OFF, /* It had no effect: throttled, unauthenticated or never sent. */
    API_UNKNOWN, /* It may have had an effect, or have one yet. */
};

/* Borrowed for the callback. */
struct api_answer {
    enum api_result result;
    int status; /* 0 if none came. */
    bool timed_out;
    bool untrusted;
    int64_t retry_after_ms; /* 0 if the server did not say. */
    const char *message;    /* Why it was not accepted. */
    const struct doc *body; /* NULL if it was streamed, or is no JSON. */
    struct bytes raw_body;
};

struct api_request {
    enum api_verb verb;
    struct api_target target;
    const char *query;      /* Optional, and already escaped. */
    const struct doc *body; /* Optional. */
    struct bytes protobuf;  /* Optional: sent in place of `body`. */
    bool wants_protobuf;    /* For the answer, in place of JSON. */
    bool needs_no_body;     /* Of an answer that accepts it, which is then not parsed. */
    int64_t timeout_ms;
    int64_t server_timeout_ms; /* Optional: the server commits within this long, or never. */
    bool (*on_data)(void *context, struct bytes piece); /* Optional; as in http.h. */
    void (*on_answer)(void *context, const struct api_answer *answer);
    void *context;
};

/* The caller's storage for a request, which must stay in place. Zeroed, it is idle. */
struct api_call {
    struct http_call *http; /* NULL while idle, as it is during on_answer. */
    struct api *api;
    enum api_verb verb;
    const char *plural;
    const char *subresource;
    uint64_t started_ns;
    bool needs_no_body;
    bool (*on_data)(void *context, struct bytes piece);
    void (*on_answer)(void *context, const struct api_answer *answer);
    void *context;
};

/* Leaves the credentials open. */
void api_deinit(struct api *api);

struct api_target api_target_of(enum kind kind, const char *namespace, const char *name);
/* The call must be idle. The target's plural and subresource must be static. */
void api_send(struct api *api, struct http_client *client, struct api_call *call,
              const struct api_request *request);
/* Accepts an idle call. */
void api_cancel(struct api_call *call);

/* An object's or a list's resourceVersion, for comparing within one kind; 0 if it is no number. */
int64_t api_version_number(const struct doc *object);

#endif
