#include "watchers/kube/api.h"

#include <curl/curl.h>
#include <inttypes.h>

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/kube/scratch_buffer.h"
#include "watchers/system/clock.h"
#include "watchers/system/log.h"

#define PROTOBUF "application/vnd.kubernetes.protobuf"
#define WARNING_LIMIT 256
#define LONGEST_RETRY_AFTER_SECONDS 60
#define QUOTED_BODY_BYTES 200

static const struct {
    const char *name;
    const char *method;
} VERBS[] = {
    [API_GET] = {"get", NULL},           [API_LIST] = {"list", NULL},
    [API_WATCH] = {"watch", NULL},       [API_CREATE] = {"create", "POST"},
    [API_UPDATE] = {"update", "PUT"},    [API_PATCH] = {"patch", "PATCH"},
    [API_DELETE] = {"delete", "DELETE"},
};

struct warning {
    char *text;
};

void api_deinit(struct api *api)
{
    TABLE_EACH (struct warning, warning, &api->warnings) {
        free(warning->text);
        free(warning);
    }
    table_deinit(&api->warnings);
    arena_deinit(&api->scratch);
    buffer_deinit(&api->url);
    buffer_deinit(&api->body);
}

struct api_target api_target_of(enum kind kind, const char *namespace, const char *name)
{
    const struct kind_info *info = kind_info(kind);

    return (struct api_target){info->api_version, info->plural, namespace, name, NULL};
}

int64_t api_version_number(const struct doc *object)
{
    int64_t number;

    return text_to_integer(doc_text(doc_path(object, "metadata.resourceVersion")), &number) ? number
                                                                                            : 0;
}

/* Answers. */

static void log_new_warnings(struct api *api, const struct http_reply *reply)
{
    const char *text;

    for (size_t i = 0; (text = http_reply_header(reply, "Warning", i)); i++) {
        if (api->warnings.count >= WARNING_LIMIT || table_find_named(&api->warnings, text))
            continue;

        struct warning *warning = NEW(struct warning);

        warning->text = memory_copy_text(text);
        table_insert_named(&api->warnings, warning);
        log_warning("the API server warns: %s", text);
    }
}

static enum api_result result_of(const struct http_reply *reply)
{
    if (reply->unsent || reply->status == STATUS_UNAUTHORIZED ||
        reply->status == STATUS_TOO_MANY_REQUESTS)
        return API_PUT_OFF;
    if (reply->failure || reply->status >= 500 || reply->status == STATUS_REQUEST_TIMEOUT)
        return API_UNKNOWN;
    return reply->status / 100 == 2 ? API_ACCEPTED : API_REFUSED;
}

static int64_t retry_after_ms(const struct http_reply *reply)
{
    const char *text = http_reply_header(reply, "Retry-After", 0);
    int64_t seconds;

    if (!text || !text_to_integer(text, &seconds) || seconds < 0)
        return 0;
    return MINIMUM(seconds, LONGEST_RETRY_AFTER_SECONDS) * SECOND_MS;
}

/* A proxy's error, and the server's own for an unknown path, is not JSON. */
static const char *message_of(struct arena *arena, const struct http_reply *reply,
                              const struct doc *body)
{
    const char *message = doc_text(doc_get(body, "message"));
    size_t line_bytes = strcspn(reply->body.data, "\r\n");

    if (reply->failure)
        return reply->failure;
    if (*message)
        return arena_printf(arena, "HTTP %d: %s", reply->status, message);
    return arena_printf(arena, "HTTP %d: %.*s", reply->status,
                        (int)MINIMUM(line_bytes, QUOTED_BODY_BYTES), reply->body.data);
}

static void meter(const struct api_call *call, struct arena *arena, int status)
{
    const char *resource = call->subresource
                               ? arena_printf(arena, "%s/%s", call->plural, call->subresource)
                               : call->plural;

    if (call->api->meter)
        call->api->meter(call->api->meter_context, VERBS[call->verb].name, resource, status,
                         (int64_t)(uv_hrtime() - call->started_ns) / 1000);
}

static void note_date(struct api *api, const struct http_reply *reply)
{
    const int64_t now_ms = clock_steady_ms();
    const char *date = now_ms >= api->next_date_ms ? http_reply_header(reply, "Date", 0) : NULL;
    int64_t seconds = date ? curl_getdate(date, NULL) : -1;

    if (seconds <= 0)
        return;
    api->server_epoch_ms = seconds * SECOND_MS - now_ms;
    api->next_date_ms = now_ms + SECOND_MS;
}

static void on_done(void *context, const struct http_reply *reply)
{
    struct api_call *call = context;
    struct arena arena = {0};
    struct doc body;
    struct error unreadable;
    struct api_answer answer = {
        .result = result_of(reply),
        .status = reply->status,
        .timed_out = reply->timed_out,
        .untrusted = reply->untrusted,
        .message = "",
        .raw_body = reply->body,
    };

    if (reply->body.size && !(call->needs_no_body && answer.result == API_ACCEPTED) &&
        json_parse_reply(&arena, reply->body, &body, &unreadable))
        answer.body = &body;
    if (answer.result != API_ACCEPTED) {
        answer.message = message_of(&arena, reply, answer.body);
        answer.retry_after_ms = retry_after_ms(reply);
    }
    if (reply->status == STATUS_UNAUTHORIZED || reply->untrusted)
        credentials_rejected(call->api->credentials);
    log_new_warnings(call->api, reply);
    if (!call->on_data) /* A watch's headers are minutes old when it ends. */
        note_date(call->api, reply);
    meter(call, &arena, reply->status);
    call->http = NULL;
    call->on_answer(call->context, &answer);
    arena_deinit(&arena);
}

static bool on_data(void *context, struct bytes piece)
{
    struct api_call *call = context;

    return call->on_data(call->context, piece);
}

/* Requests. */

static void append_part(struct buffer *url, const char *before, const char *part)
{
    if (!part || !*part)
        return;
    buffer_append_text(url, before);
    http_escape(url, part);
}

static const char *url_of(struct api *api, const struct api_request *request)
{
    const struct api_target *target = &request->target;
    struct buffer *url = &api->url;

    buffer_clear(url);
    buffer_append_text(url, credentials_base_url(api->credentials));
    if (target->api_version)
        buffer_printf(url, "/%s/%s", strchr(target->api_version, '/') ? "apis" : "api",
                      target->api_version);
    append_part(url, "/namespaces/", target->namespace);
    append_part(url, "/", target->plural);
    append_part(url, "/", target->name);
    append_part(url, "/", target->subresource);
    if (request->query)
        buffer_printf(url, "?%s", request->query);
    if (request->server_timeout_ms)
        buffer_printf(url, "%ctimeout=%" PRId64 "ms", request->query ? '&' : '?',
                      request->server_timeout_ms);
    return buffer_text(url);
}

void api_send(struct api *api, struct http_client *client, struct api_call *call,
              const struct api_request *request)
{
    struct arena *arena = &api->scratch;
    struct http_request http = {
        .method = VERBS[request->verb].method,
        .url = url_of(api, request),
        .timeout_ms = request->timeout_ms,
        .compressed = request->verb == API_LIST,
        .on_data = request->on_data ? on_data : NULL,
        .on_done = on_done,
        .context = call,
    };

    ASSERT(!call->http);
    arena_reset(arena);
    credentials_apply(api->credentials, arena, &http);
    /* The server indents its JSON for a client that calls itself curl. */
    ARENA_PUSH(arena, &http.headers, arena_printf(arena, "User-Agent: tephra/%s", api->version));
    ARENA_PUSH(arena, &http.headers,
               request->wants_protobuf ? "Accept: " PROTOBUF : "Accept: application/json");
    if (request->protobuf.size) {
        ARENA_PUSH(arena, &http.headers, "Content-Type: " PROTOBUF);
        http.body = request->protobuf;
    } else if (request->body) {
        ARENA_PUSH(arena, &http.headers,
                   request->verb == API_PATCH ? "Content-Type: application/merge-patch+json"
                                              : "Content-Type: application/json");
        buffer_clear(&api->body);
        json_write(&api->body, request->body);
        http.body = buffer_bytes(&api->body);
    }
    *call = (struct api_call){
        .http = http_send(client, &http),
        .api = api,
        .verb = request->verb,
        .plural = request->target.plural,
        .subresource = request->target.subresource,
        .started_ns = uv_hrtime(),
        .needs_no_body = request->needs_no_body,
        .on_data = request->on_data,
        .on_answer = request->on_answer,
        .context = request->context,
    };
    scratch_buffer_release(&api->body);
}

void api_cancel(struct api_call *call)
{
    if (call->http)
        http_cancel(call->http);
    call->http = NULL;
}
