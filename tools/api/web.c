#include "tools/api/web.h"

#include <fcntl.h>
#include <gnutls/gnutls.h>
#include <signal.h>
#include <unistd.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/api/questions.h"

#define CONNECTION_LIMIT 768U
#define CONNECTIONS_PER_ADDRESS 128U
#define IDLE_TIMEOUT_SECONDS 30U
#define THREAD_STACK_BYTES ((size_t)1 << 20)

const char *web_header(const struct web_request *request, const char *name)
{
    const char *value = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);

    return value ? value : "";
}

struct gathered_values {
    struct arena *arena;
    struct doc map;
};

static enum MHD_Result gather(void *context, enum MHD_ValueKind kind, const char *key,
                              const char *value)
{
    struct gathered_values *gathered = context;

    (void)kind;
    doc_add(gathered->arena, &gathered->map, key, doc_of_text(value ? value : ""));
    return MHD_YES;
}

struct doc web_values(const struct web_request *request, enum MHD_ValueKind kind)
{
    struct gathered_values gathered = {request->arena, DOC_EMPTY_MAP};

    MHD_get_connection_values(request->connection, kind, gather, &gathered);
    return gathered.map;
}

static const char *reason_of(unsigned status)
{
    static const struct {
        unsigned status;
        const char *reason;
    } reasons[] = {
        {MHD_HTTP_BAD_REQUEST, "BadRequest"},
        {MHD_HTTP_UNAUTHORIZED, "Unauthorized"},
        {MHD_HTTP_FORBIDDEN, "Forbidden"},
        {MHD_HTTP_NOT_FOUND, "NotFound"},
        {MHD_HTTP_METHOD_NOT_ALLOWED, "MethodNotAllowed"},
        {MHD_HTTP_GONE, "Gone"},
        {MHD_HTTP_TOO_MANY_REQUESTS, "TooManyRequests"},
        {MHD_HTTP_SERVICE_UNAVAILABLE, "ServiceUnavailable"},
        {MHD_HTTP_GATEWAY_TIMEOUT, "Timeout"},
    };

    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return "InternalError";
}

struct doc web_status(struct arena *arena, unsigned status, const char *message)
{
    struct doc doc = DOC_EMPTY_MAP;

    doc_add(arena, &doc, "kind", doc_of_text("Status"));
    doc_add(arena, &doc, "apiVersion", doc_of_text("v1"));
    doc_add(arena, &doc, "status", doc_of_text("Failure"));
    doc_add(arena, &doc, "message", doc_of_text(arena_copy_text(arena, message)));
    doc_add(arena, &doc, "reason", doc_of_text(reason_of(status)));
    *doc_open(arena, &doc, "details.group") = doc_of_text(API_GROUP);
    doc_add(arena, &doc, "code", doc_of_integer(status));
    return doc;
}

void web_fail(struct web_reply *reply, unsigned status, const char *message)
{
    struct arena arena = {0};
    const struct doc doc = web_status(&arena, status, message);

    reply->status = status;
    buffer_clear(&reply->body);
    json_write(&reply->body, &doc);
    arena_deinit(&arena);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct web_reply *reply)
{
    struct MHD_Response *response =
        reply->file < 0
            ? MHD_create_response_from_buffer(reply->body.size, reply->body.data,
                                              MHD_RESPMEM_MUST_FREE)
            : MHD_create_response_from_fd((size_t)lseek(reply->file, 0, SEEK_END), reply->file);

    ASSERT(response);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            reply->type ? reply->type : "application/json");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    if (reply->status == MHD_HTTP_TOO_MANY_REQUESTS)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "5");

    const enum MHD_Result queued = MHD_queue_response(connection, reply->status, response);

    MHD_destroy_response(response);
    return queued;
}

/* The library calls once with the headers and again at the request's end. Only an answer to the
 * second call keeps the connection open. */
/* NOLINTBEGIN(readability-non-const-parameter): the library fixes the signature. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **seen)
/* NOLINTEND(readability-non-const-parameter) */
{
    const struct web_options *options = context;
    struct web_reply reply = {.status = MHD_HTTP_OK, .file = -1};
    struct arena arena = {0};

    (void)version, (void)upload;
    if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD)) {
        web_fail(&reply, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is allowed");
        return send_reply(connection, &reply);
    }
    if (!*seen || *upload_size) {
        *seen = connection;
        return *upload_size ? MHD_NO : MHD_YES;
    }

    void **session =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    /* The time that the answer takes is not the client's idleness. */
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    options->handle(options->context, &(struct web_request){connection, path, &arena, session},
                    &reply);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, IDLE_TIMEOUT_SECONDS);
    arena_deinit(&arena);
    return send_reply(connection, &reply);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode event)
{
    const struct web_options *options = context;
    void **session = *socket_context;

    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (session && *session)
            options->end_session(*session);
        free(session);
        return;
    }
    *socket_context = NEW(void *);
    if (options->certificate)
        gnutls_certificate_server_set_request(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
            GNUTLS_CERT_REQUEST);
}

bool web_start(int socket, const struct web_options *options, struct MHD_Daemon **daemon,
               struct error *error)
{
    struct MHD_OptionItem tls[] = {
        {options->certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
         (void *)options->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)options->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD |
                           MHD_USE_POLL | MHD_USE_ITC | (options->certificate ? MHD_USE_TLS : 0);

    *daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, (void *)options, MHD_OPTION_LISTEN_SOCKET,
        fcntl(socket, F_DUPFD_CLOEXEC, 0), MHD_OPTION_NOTIFY_CONNECTION, on_connection, options,
        MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        CONNECTIONS_PER_ADDRESS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    return *daemon || error_set(error, ERROR_IO, "cannot start to serve");
}

static sigset_t ending_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

void web_hold_signals(void)
{
    const sigset_t signals = ending_signals();

    signal(SIGPIPE, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

bool web_wait_for_signal(int64_t timeout_ms)
{
    const sigset_t signals = ending_signals();
    const struct timespec timeout = {timeout_ms / SECOND_MS, timeout_ms % SECOND_MS * 1000000};

    return sigtimedwait(&signals, NULL, &timeout) > 0;
}
