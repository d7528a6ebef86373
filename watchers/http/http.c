#include "watchers/http/http.h"

#include <curl/curl.h>
#include <stdio.h>
#include <sys/queue.h>

#include "core/base/text.h"
#include "watchers/http/http_sockets.h"
#include "watchers/system/allocator.h"

#define CONNECT_TIMEOUT_MS 10000L
#define KEEPALIVE_SECONDS 30L
#define SMALLEST_UPLOAD_BUFFER_BYTES 16384L
/* On a shared HTTP/2 connection, libcurl 7.88 pauses nghttp2 when a call's buffer is full, and
 * resumes it only with new input. If that happens in a reply's last frame, the call does not end
 * until the server sends something else. A reply that fits in the buffer is safe. This size holds
 * nearly any object. */
#define RECEIVE_BUFFER_BYTES (120 * 1024L)
/* A watch keeps its buffer for long, and most are quiet. By this size its block is known. */
#define STREAM_BUFFER_BYTES (RECEIVE_BUFFER_BYTES + 1024)

struct http_call {
    TAILQ_ENTRY(http_call) link;
    struct http_client *client;
    CURL *easy;
    struct curl_slist *headers;
    struct curl_slist *connect_to;
    struct buffer body;
    size_t limit_bytes;
    bool (*on_data)(void *context, struct bytes piece);
    void (*on_done)(void *context, const struct http_reply *reply);
    void *context;
    bool ended;
    CURLcode result;
    const char *refusal; /* Our own reason to end it, which outranks libcurl's. */
    char failure[CURL_ERROR_SIZE];
};

struct http_client {
    uv_timer_t curl_timer;
    uv_timer_t delivery_timer;
    int open_timers;
    CURLM *multi;
    TAILQ_HEAD(, http_call) running;
    TAILQ_HEAD(, http_call) ended;
    struct http_sockets *sockets;
    bool (*allowed)(void *context);
    void *guard_context;
};

/* Ending calls. */

static void call_destroy(struct http_call *call)
{
    curl_easy_cleanup(call->easy);
    curl_slist_free_all(call->headers);
    curl_slist_free_all(call->connect_to);
    buffer_deinit(&call->body);
    free(call);
}

static void call_end(struct http_call *call, CURLcode result)
{
    struct http_client *client = call->client;

    curl_multi_remove_handle(client->multi, call->easy);
    TAILQ_REMOVE(&client->running, call, link);
    TAILQ_INSERT_TAIL(&client->ended, call, link);
    call->ended = true;
    call->result = result;
}

static int call_status(const struct http_call *call)
{
    long status = 0;

    curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static void call_deliver(struct http_call *call)
{
    struct http_reply reply = {
        .status = call_status(call),
        .timed_out = call->result == CURLE_OPERATION_TIMEDOUT,
        .untrusted = call->result == CURLE_PEER_FAILED_VERIFICATION ||
                     call->result == CURLE_SSL_CERTPROBLEM ||
                     call->result == CURLE_SSL_CACERT_BADFILE,
        .body = {buffer_text(&call->body), call->body.size},
        .call = call,
    };

    if (call->result != CURLE_OK) {
        long sent_bytes = 0;

        curl_easy_getinfo(call->easy, CURLINFO_REQUEST_SIZE, &sent_bytes);
        reply.unsent = !sent_bytes && !reply.status;
        reply.failure = call->refusal      ? call->refusal
                        : call->failure[0] ? call->failure
                                           : curl_easy_strerror(call->result);
    }
    call->on_done(call->context, &reply);
}

static void deliver_ended(uv_timer_t *timer)
{
    struct http_client *client = timer->data;
    struct http_call *call;

    while ((call = TAILQ_FIRST(&client->ended))) {
        TAILQ_REMOVE(&client->ended, call, link); /* NOLINT(clang-analyzer-unix.Malloc) */
        call_deliver(call);
        call_destroy(call);
    }
}

static void call_fail(struct http_call *call, const char *why)
{
    call_end(call, CURLE_ABORTED_BY_CALLBACK);
    snprintf(call->failure, sizeof(call->failure), "%s", why);
    uv_timer_start(&call->client->delivery_timer, deliver_ended, 0, 0);
}

void http_cancel(struct http_call *call)
{
    if (!call->ended)
        call_end(call, CURLE_ABORTED_BY_CALLBACK);
    TAILQ_REMOVE(&call->client->ended, call, link);
    call_destroy(call);
}

/* Joining libcurl to the loop. */

static int drive(void *context, curl_socket_t descriptor, int events)
{
    struct http_client *client = context;
    int running;
    int count;

    if (client->allowed && !client->allowed(client->guard_context)) {
        http_client_reset(client, "no longer allowed");
        return 0;
    }
    curl_multi_socket_action(client->multi, descriptor, events, &running);
    for (CURLMsg *message; (message = curl_multi_info_read(client->multi, &count));) {
        char *call;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        call_end((struct http_call *)(void *)call, message->data.result);
    }
    deliver_ended(&client->delivery_timer);
    return running;
}

/* New calls start here. libcurl sends each one's header and body apart, and every packet costs
 * both ends a wake-up. */
static void on_due(uv_timer_t *timer)
{
    struct http_client *client = timer->data;

    http_sockets_cork(client->sockets, true);
    drive(client, CURL_SOCKET_TIMEOUT, 0);
    http_sockets_cork(client->sockets, false);
}

static int on_timer_change(CURLM *multi, long timeout_ms, void *context)
{
    struct http_client *client = context;

    (void)multi;
    if (timeout_ms < 0) {
        uv_timer_stop(&client->curl_timer);
        return 0;
    }
    /* libcurl does not ask again for a timer that fires early by its finer clock. */
    uv_update_time(client->curl_timer.loop);
    uv_timer_start(&client->curl_timer, on_due, timeout_ms ? (uint64_t)timeout_ms + 1 : 0, 0);
    return 0;
}

/* Clients. */

static void multi_open(struct http_client *client)
{
    client->multi = curl_multi_init();
    ASSERT(client->multi);
    http_sockets_attach(client->sockets, client->multi);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
}

static void multi_close(struct http_client *client, const char *why)
{
    while (!TAILQ_EMPTY(&client->running))
        call_fail(TAILQ_FIRST(&client->running), why);
    http_sockets_detach(client->sockets);
    curl_multi_cleanup(client->multi);
    uv_timer_stop(&client->curl_timer);
}

static void *allocate_for_libcurl(size_t size)
{
    return size >= STREAM_BUFFER_BYTES ? allocator_take_untouched(size) : malloc(size);
}

static void start_libcurl(void)
{
    CURLcode result = curl_global_init_mem(CURL_GLOBAL_DEFAULT, allocate_for_libcurl, free, realloc,
                                           strdup, calloc);

    ASSERT(result == CURLE_OK);
}

struct http_client *http_client_create(uv_loop_t *loop)
{
    static uv_once_t once = UV_ONCE_INIT;
    struct http_client *client = NEW(struct http_client);

    uv_once(&once, start_libcurl);
    uv_timer_init(loop, &client->curl_timer);
    uv_timer_init(loop, &client->delivery_timer);
    client->sockets = http_sockets_create(loop, drive, client);
    client->curl_timer.data = client->delivery_timer.data = client;
    client->open_timers = 2;
    TAILQ_INIT(&client->running);
    TAILQ_INIT(&client->ended);
    multi_open(client);
    return client;
}

static void on_timer_closed(uv_handle_t *handle)
{
    struct http_client *client = handle->data;

    if (!--client->open_timers)
        free(client);
}

void http_client_destroy(struct http_client *client)
{
    multi_close(client, "");
    for (struct http_call *call = TAILQ_FIRST(&client->ended), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        call_destroy(call);
    }
    uv_close((uv_handle_t *)&client->curl_timer, on_timer_closed);
    uv_close((uv_handle_t *)&client->delivery_timer, on_timer_closed);
    http_sockets_destroy(client->sockets);
}

void http_client_reset(struct http_client *client, const char *why)
{
    multi_close(client, why);
    multi_open(client);
}

void http_client_guard(struct http_client *client, bool (*allowed)(void *context), void *context)
{
    client->allowed = allowed;
    client->guard_context = context;
}

void http_client_pace(struct http_client *client)
{
    http_sockets_pace(client->sockets);
}

/* Sending. */

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives the type. */
static size_t on_body(char *data, size_t one, size_t size, void *context)
{
    struct http_call *call = context;

    (void)one;
    if (call->on_data && call_status(call) / 100 == 2) {
        if (!call->on_data(call->context, (struct bytes){data, size}))
            call->refusal = "the reply was abandoned";
    } else if (size > call->limit_bytes - call->body.size) {
        call->refusal = "the reply is too large";
    } else {
        buffer_append(&call->body, data, size);
    }
    return call->refusal ? CURL_WRITEFUNC_ERROR : size;
}

static void set_pem(CURL *easy, CURLoption option, struct bytes pem)
{
    struct curl_blob blob = {(void *)pem.data, pem.size, CURL_BLOB_COPY};

    if (pem.size)
        curl_easy_setopt(easy, option, &blob);
}

static void set_route(struct http_call *call, const struct http_route *route)
{
    CURL *easy = call->easy;

    if (route->authority.size || route->insecure) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    set_pem(easy, CURLOPT_CAINFO_BLOB, route->authority);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, route->certificate);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, route->key);
    if (route->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (route->proxy)
        curl_easy_setopt(easy, CURLOPT_PROXY, route->proxy);
    if (route->connect_to) {
        struct buffer rule = {0};

        buffer_printf(&rule, "::%s", route->connect_to);
        call->connect_to = curl_slist_append(NULL, buffer_text(&rule));
        curl_easy_setopt(easy, CURLOPT_CONNECT_TO, call->connect_to);
        buffer_deinit(&rule);
    }
}

static bool set_headers(struct http_call *call, const struct text_list *headers)
{
    call->headers = curl_slist_append(NULL, "Expect:");
    ARRAY_EACH (header, headers) {
        if (strpbrk(*header, "\r\n"))
            return false;
        call->headers = curl_slist_append(call->headers, *header);
    }
    curl_easy_setopt(call->easy, CURLOPT_HTTPHEADER, call->headers);
    return true;
}

static void set_exchange(struct http_call *call, const struct http_request *request)
{
    CURL *easy = call->easy;

    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise ending a call waits for its lookup in DNS, and the loop with it. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* These keep libcurl from reading the environment: see proxy.h. */
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    /* Only TLS can agree on HTTP/2; without it, waiting to share would serialise the calls. */
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)text_starts_with(request->url, "https:"));
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, SMALLEST_UPLOAD_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE,
                     request->on_data ? STREAM_BUFFER_BYTES : RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->failure);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    if (request->compressed)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (request->body.size) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body.data);
    }
    if (request->method)
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

struct http_call *http_send(struct http_client *client, const struct http_request *request)
{
    struct http_call *call = NEW(struct http_call);

    *call = (struct http_call){
        .client = client,
        .easy = curl_easy_init(),
        .limit_bytes = request->reply_limit_bytes ? request->reply_limit_bytes
                                                  : HTTP_DEFAULT_REPLY_LIMIT_BYTES,
        .on_data = request->on_data,
        .on_done = request->on_done,
        .context = request->context,
    };
    ASSERT(call->easy);
    TAILQ_INSERT_TAIL(&client->running, call, link);
    set_exchange(call, request);
    if (request->route)
        set_route(call, request->route);
    if (!set_headers(call, &request->headers))
        call_fail(call, "a header holds a line break");
    else if (curl_multi_add_handle(client->multi, call->easy) != CURLM_OK)
        call_fail(call, "libcurl refused the call");
    return call;
}

const char *http_reply_header(const struct http_reply *reply, const char *name, size_t index)
{
    struct curl_header *header;

    if (curl_easy_header(reply->call->easy, name, index, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return NULL;
    return header->value;
}

void http_escape(struct buffer *out, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);

    ASSERT(escaped);
    buffer_append_text(out, escaped);
    curl_free(escaped);
}
