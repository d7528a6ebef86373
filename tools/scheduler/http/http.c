/* http.c - libmicrohttpd without threads of its own: libuv watches its epoll descriptor.
 *
 * A full server would leave the kubelet's probe waiting in the kernel. So it is never full: beyond
 * a limit, each new connection closes the oldest. */
#include "tools/scheduler/http/http.h"

#include <microhttpd.h>
#include <sys/queue.h>
#include <uv.h>

#include "conf/file.h"
#include "core/base/text.h"
#include "tools/scheduler/http/socket.h"
#include "tools/scheduler/metrics/metrics.h"
#include "watchers/system/log.h"

#define CONNECTION_LIMIT 128U
/* For those that have been shut down, until the library notices. */
#define SPARE_CONNECTIONS 64U
#define IDLE_TIMEOUT_SECONDS 30U
#define PLAIN_TEXT "text/plain; charset=utf-8"
#define PROMETHEUS_TEXT "text/plain; version=0.0.4; charset=utf-8"

struct peer {
    TAILQ_ENTRY(peer) link;
    int descriptor; /* -1 once it has been shut down, and taken off the list. */
};

struct listener {
    struct http_server *server;
    bool serves_metrics;
    bool serves_health;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    int port;
    TAILQ_HEAD(, peer) peers; /* The oldest first. */
    unsigned peer_count;
};

struct http_server {
    struct metrics *metrics;
    http_prober *prober;
    void *context;
    struct listener for_metrics;
    struct listener for_health;
    struct buffer certificates;
    struct buffer key;
    int holders; /* The caller, and each handle until it has closed. */
};

static unsigned probe(const struct http_server *server, enum http_probe which, struct buffer *body)
{
    if (!server->prober(server->context, which, body))
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    buffer_clear(body);
    buffer_append_text(body, "ok");
    return MHD_HTTP_OK;
}

static unsigned route(const struct listener *listener, const char *method, const char *path,
                      struct buffer *body, const char **type)
{
    *type = PLAIN_TEXT;
    if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD)) {
        buffer_append_text(body, "only GET and HEAD are allowed\n");
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    if (listener->serves_health && text_equal(path, "/healthz"))
        return probe(listener->server, HTTP_PROBE_HEALTH, body);
    if (listener->serves_health && text_equal(path, "/readyz"))
        return probe(listener->server, HTTP_PROBE_READINESS, body);
    if (listener->serves_metrics && text_equal(path, "/metrics")) {
        *type = PROMETHEUS_TEXT;
        metrics_render(listener->server->metrics, body);
        return MHD_HTTP_OK;
    }
    buffer_append_text(body, "not found\n");
    return MHD_HTTP_NOT_FOUND;
}

/* Answering as soon as the headers are in makes the library close the connection afterwards, so no
 * request body is ever read, and no idle client holds a slot. */
/* NOLINTBEGIN(readability-non-const-parameter): the library fixes the signature. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_context)
/* NOLINTEND(readability-non-const-parameter) */
{
    struct buffer body = {0};
    const char *type;

    (void)version, (void)upload, (void)upload_size, (void)request_context;
    unsigned status = route(context, method, path, &body, &type);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.size, body.data, MHD_RESPMEM_MUST_FREE);

    ASSERT(response);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static void forget_peer(struct listener *listener, struct peer *peer)
{
    TAILQ_REMOVE(&listener->peers, peer, link);
    listener->peer_count--;
    peer->descriptor = -1;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **own,
                          enum MHD_ConnectionNotificationCode code)
{
    struct listener *listener = context;
    struct peer *peer = *own;

    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (peer->descriptor >= 0)
            forget_peer(listener, peer);
        free(peer);
        return;
    }
    if (listener->peer_count == CONNECTION_LIMIT) {
        shutdown(TAILQ_FIRST(&listener->peers)->descriptor, SHUT_RDWR);
        forget_peer(listener, TAILQ_FIRST(&listener->peers));
    }
    *own = peer = NEW(struct peer);
    peer->descriptor =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    TAILQ_INSERT_TAIL(&listener->peers, peer, link);
    listener->peer_count++;
}

static void on_timer(uv_timer_t *timer)
{
    struct listener *listener = timer->data;
    MHD_UNSIGNED_LONG_LONG timeout_ms;

    MHD_run(listener->daemon);
    /* At least 1, or libuv would run the timer again without polling anything else. */
    if (MHD_get_timeout(listener->daemon, &timeout_ms) == MHD_YES)
        uv_timer_start(timer, on_timer, MAXIMUM(timeout_ms, 1), 0);
    else
        uv_timer_stop(timer);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    struct listener *listener = poll->data;

    (void)status, (void)events;
    on_timer(&listener->timer);
}

static void attach(struct listener *listener, uv_loop_t *loop)
{
    int descriptor = MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

    ASSERT(!uv_poll_init(loop, &listener->poll, descriptor));
    uv_timer_init(loop, &listener->timer);
    listener->poll.data = listener->timer.data = listener;
    listener->server->holders += 2;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
}

static bool start(struct listener *listener, uv_loop_t *loop, const char *address, bool secure,
                  struct error *error)
{
    struct http_server *server = listener->server;
    struct MHD_OptionItem credentials[] = {
        {secure ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, server->certificates.data},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    int descriptor;

    if (!socket_listen(address, &descriptor, &listener->port, error))
        return false;
    TAILQ_INIT(&listener->peers);
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | (secure ? MHD_USE_TLS : 0), 0, NULL, NULL, answer, listener,
        MHD_OPTION_LISTEN_SOCKET, descriptor, MHD_OPTION_CONNECTION_LIMIT,
        CONNECTION_LIMIT + SPARE_CONNECTIONS, MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, MHD_OPTION_ARRAY, credentials,
        MHD_OPTION_END);
    /* The library has closed the socket. */
    if (!listener->daemon)
        return error_set(error, ERROR_INPUT, "cannot serve on %.200s%s", address,
                         secure ? ": the certificate and the key must be PEM, and belong together"
                                : "");
    attach(listener, loop);
    log_info("serving%s%s on %s://%.*s:%d", listener->serves_metrics ? " /metrics" : "",
             listener->serves_health ? " /healthz /readyz" : "", secure ? "https" : "http",
             (int)(strrchr(address, ':') - address), address, listener->port);
    return true;
}

/* The authority follows the certificate, so that a client gets the chain. */
static bool read_credentials(struct http_server *server, const struct http_options *options,
                             struct error *error)
{
    struct buffer authority = {0};
    bool read = file_read(options->certificate_file, FILE_SMALL_LIMIT_BYTES, &server->certificates,
                          error) &&
                file_read(options->key_file, FILE_SMALL_LIMIT_BYTES, &server->key, error) &&
                file_read(options->authority_file, FILE_SMALL_LIMIT_BYTES, &authority, error);

    buffer_printf(&server->certificates, "\n%s", buffer_text(&authority));
    buffer_text(&server->certificates);
    buffer_text(&server->key);
    buffer_deinit(&authority);
    return read;
}

static bool takes_any_port(const char *address)
{
    const char *colon = strrchr(address, ':');

    return colon && text_equal(colon, ":0");
}

static bool start_listeners(struct http_server *server, uv_loop_t *loop,
                            const struct http_options *options, struct error *error)
{
    bool secure = options->authority_file && options->certificate_file && options->key_file;
    bool shared = options->metrics && options->health &&
                  text_equal(options->metrics_address, options->health_address) &&
                  !takes_any_port(options->health_address);

    server->for_metrics = (struct listener){.server = server, .serves_metrics = true};
    server->for_health =
        (struct listener){.server = server, .serves_metrics = shared, .serves_health = true};
    if (options->metrics && !shared &&
        !start(&server->for_metrics, loop, options->metrics_address, false, error))
        return false;
    return !options->health ||
           ((!secure || read_credentials(server, options, error)) &&
            start(&server->for_health, loop, options->health_address, secure, error));
}

bool http_server_open(struct uv_loop_s *loop, const struct http_options *options,
                      struct metrics *metrics, http_prober *prober, void *context,
                      struct http_server **server, struct error *error)
{
    *server = NEW(struct http_server);
    **server = (struct http_server){
        .metrics = metrics, .prober = prober, .context = context, .holders = 1};
    if (start_listeners(*server, loop, options, error))
        return true;
    http_server_close(*server);
    *server = NULL;
    return false;
}

int http_server_metrics_port(const struct http_server *server)
{
    return (server->for_health.serves_metrics ? &server->for_health : &server->for_metrics)->port;
}

int http_server_health_port(const struct http_server *server)
{
    return server->for_health.port;
}

static void release(struct http_server *server)
{
    if (--server->holders)
        return;
    buffer_deinit(&server->certificates);
    buffer_deinit(&server->key);
    free(server);
}

static void on_closed(uv_handle_t *handle)
{
    release(((struct listener *)handle->data)->server);
}

static void stop(struct listener *listener)
{
    if (!listener->daemon)
        return;
    uv_close((uv_handle_t *)&listener->poll, on_closed);
    uv_close((uv_handle_t *)&listener->timer, on_closed);
    MHD_stop_daemon(listener->daemon);
}

void http_server_close(struct http_server *server)
{
    if (!server)
        return;
    stop(&server->for_metrics);
    stop(&server->for_health);
    release(server);
}
