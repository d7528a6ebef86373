#include "tools/api/client.h"

#include <string.h>

#include "conf/json.h"
#include "tools/cli/command.h"

#define REPLY_LIMIT_BYTES ((size_t)256 << 20)
#define QUOTED_BYTES 200

void client_init(struct blocking_client *client)
{
    *client = (struct blocking_client){0};
    ASSERT(!uv_loop_init(&client->loop));
    client->http = http_client_create(&client->loop);
}

void client_deinit(struct blocking_client *client)
{
    if (client->credentials)
        credentials_close(client->credentials);
    http_client_destroy(client->http);
    uv_run(&client->loop, UV_RUN_DEFAULT);
    uv_loop_close(&client->loop);
    kubeconfig_deinit(&client->config);
    buffer_deinit(&client->body);
}

static bool wait_for_callback(struct blocking_client *client, struct error *error)
{
    client->failure.kind = ERROR_NONE;
    for (client->waiting = true; client->waiting;)
        uv_run(&client->loop, UV_RUN_DEFAULT);
    if (client->failure.kind)
        *error = client->failure;
    return !client->failure.kind;
}

static void stop_waiting(struct blocking_client *client)
{
    client->waiting = false;
    uv_stop(&client->loop);
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct blocking_client *client = context;

    client->status = reply->status;
    buffer_clear(&client->body);
    buffer_append(&client->body, reply->body.data, reply->body.size);
    if (reply->failure)
        error_format(&client->failure, ERROR_IO, "%s", reply->failure);
    stop_waiting(client);
}

bool client_send(struct blocking_client *client, struct http_request *request, struct error *error)
{
    request->on_done = on_reply;
    request->context = client;
    request->reply_limit_bytes = REPLY_LIMIT_BYTES;
    http_send(client->http, request);
    return wait_for_callback(client, error);
}

static void on_credentials(void *context, const struct error *error)
{
    struct blocking_client *client = context;

    if (error)
        client->failure = *error;
    stop_waiting(client);
}

bool client_log_in(struct blocking_client *client, const struct kubeconfig_request *from,
                   struct error *error)
{
    ASSERT(!client->credentials);
    if (!kubeconfig_load(&client->config, from, error))
        return false;
    client->credentials = credentials_open(&client->loop, &client->config, on_credentials, client);
    return wait_for_callback(client, error);
}

/* A proxy's error, and the server's own for an unknown path, is not JSON. */
static bool read_reply(struct blocking_client *client, struct arena *arena, struct doc *reply,
                       struct error *error)
{
    const bool parsed = json_parse(arena, "the reply", buffer_bytes(&client->body), reply, error);
    const char *text = buffer_text(&client->body);

    if (client->status / 100 == 2)
        return parsed;
    if (parsed && *doc_text(doc_get(reply, "message")))
        return error_set(error, ERROR_REFUSED, "%s", doc_text(doc_get(reply, "message")));
    *reply = (struct doc){0};
    return error_set(error, ERROR_REFUSED, "HTTP %d: %.*s", client->status,
                     (int)MINIMUM(strcspn(text, "\r\n"), QUOTED_BYTES), text);
}

bool client_call_api(struct blocking_client *client, const char *path, const struct doc *body,
                     int64_t timeout_ms, struct arena *arena, struct doc *reply,
                     struct error *error)
{
    struct buffer json = {0};
    struct http_request request = {
        .method = body ? "POST" : NULL,
        .url = arena_printf(arena, "%s%s", credentials_base_url(client->credentials), path),
        .timeout_ms = timeout_ms,
    };

    *reply = (struct doc){0};
    credentials_apply(client->credentials, arena, &request);
    ARENA_PUSH(arena, &request.headers,
               arena_printf(arena, "User-Agent: tephra/%s", TEPHRA_VERSION));
    ARENA_PUSH(arena, &request.headers, "Accept: application/json");
    if (body) {
        ARENA_PUSH(arena, &request.headers, "Content-Type: application/json");
        json_write(&json, body);
        request.body = buffer_bytes(&json);
    }

    const bool sent = client_send(client, &request, error);

    buffer_deinit(&json);
    return sent ? read_reply(client, arena, reply, error)
                : error_wrap(error, "cannot ask %s", client->config.server);
}
