#include "watchers/kube/credentials.h"

#include "conf/encoding.h"
#include "conf/file.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/http/proxy.h"
#include "watchers/kube/program.h"
#include "watchers/system/alarm.h"
#include "watchers/system/background.h"
#include "watchers/system/log.h"

#define REREAD_MS MINUTE_MS
#define LEAST_RENEWAL_GAP_MS SECOND_MS
#define LONGEST_PLUGIN_BACKOFF_MS (30 * SECOND_MS)

struct credentials {
    uv_loop_t *loop;
    const struct kubeconfig *config;
    credentials_ready *ready; /* NULL once it has been called. */
    void *context;

    struct arena arena;
    const char *base_url;
    const char *host_header; /* Set if the URL names another host, for TLS's sake. */
    struct http_route route;

    struct buffer authority;
    struct buffer certificate;
    struct buffer key;
    struct buffer token;
    struct buffer authorization;

    struct alarm *reread;
    struct background *reading;
    int64_t read_ms;
    struct alarm *rerun;
    struct program *program;
    int64_t run_ms;
    int plugin_failures;
};

/* The way to the server. */

static void plan_route(struct credentials *credentials)
{
    const struct kubeconfig *config = credentials->config;
    struct arena *arena = &credentials->arena;
    struct url_parts url = url_split(arena, config->server);

    credentials->base_url = config->server;
    credentials->route.insecure = config->insecure;
    credentials->route.proxy = proxy_for(arena, config->server, config->proxy_url);
    if (!*config->tls_server_name || !*url.host)
        return;
    credentials->route.connect_to = arena_printf(arena, "%s:%s", url.host, url.port);
    credentials->host_header = arena_printf(arena, "Host: %s:%s", url.host, url.port);
    credentials->base_url = arena_printf(arena, "https://%s:%s%s", config->tls_server_name,
                                         url.port, text_equal(url.path, "/") ? "" : url.path);
}

/* The proof. */

static void replace(struct buffer *buffer, const char *text)
{
    buffer_clear(buffer);
    buffer_append_text(buffer, text);
}

static void publish(struct credentials *credentials)
{
    const struct kubeconfig *config = credentials->config;
    struct buffer *header = &credentials->authorization;

    credentials->route.authority = buffer_bytes(&credentials->authority);
    credentials->route.certificate = buffer_bytes(&credentials->certificate);
    credentials->route.key = buffer_bytes(&credentials->key);
    buffer_clear(header);
    if (credentials->token.size) {
        buffer_printf(header, "Authorization: Bearer %s", buffer_text(&credentials->token));
    } else if (*config->username) {
        struct buffer pair = {0};

        buffer_printf(&pair, "%s:%s", config->username, config->password);
        buffer_append_text(header, "Authorization: Basic ");
        base64_encode(header, buffer_bytes(&pair));
        buffer_deinit(&pair);
    }
    buffer_text(header);
}

/* The start's result goes to whoever waits for it; later trouble is only logged. */
static void report(struct credentials *credentials, const struct error *error)
{
    credentials_ready *ready = credentials->ready;

    credentials->ready = NULL;
    if (ready)
        ready(credentials->context, error);
    else if (error)
        log_warning("keeping the last credentials: %s", error->message);
}

/* One reading of the files, off the loop. It shares nothing with the credentials. */
struct file_reading {
    struct credential_file {
        char *path;             /* Empty if there is none. */
        struct buffer contents; /* Empty if it could not be read. */
    } token, authority, certificate, key;
    bool has_other_token;
    struct error error;
};

/* An empty file is taken to be in the middle of its rotation. */
static void read_pem(struct credential_file *file, struct error *error)
{
    if (!*file->path)
        return;
    if (!file_read(file->path, FILE_SMALL_LIMIT_BYTES, &file->contents, error))
        buffer_clear(&file->contents);
    else if (!file->contents.size)
        error_format(error, ERROR_INPUT, "%s is empty", file->path);
}

static void read_files(void *job)
{
    struct file_reading *reading = job;
    struct credential_file *token = &reading->token;
    struct error error;

    if (*token->path && !kubeconfig_read_token(token->path, &token->contents, &error) &&
        !reading->has_other_token)
        reading->error = error;
    read_pem(&reading->authority, &reading->error);
    read_pem(&reading->certificate, &reading->error);
    read_pem(&reading->key, &reading->error);
}

static void release_reading(void *job)
{
    struct file_reading *reading = job;
    struct credential_file *files[] = {&reading->token, &reading->authority, &reading->certificate,
                                       &reading->key};

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        free(files[i]->path);
        buffer_deinit(&files[i]->contents);
    }
    free(reading);
}

static void take_file(struct buffer *value, struct credential_file *file)
{
    if (file->contents.size)
        replace(value, buffer_text(&file->contents));
}

static void take_reading(void *context, void *job)
{
    struct credentials *credentials = context;
    struct file_reading *reading = job;

    credentials->reading = NULL;
    take_file(&credentials->token, &reading->token);
    take_file(&credentials->authority, &reading->authority);
    take_file(&credentials->certificate, &reading->certificate);
    take_file(&credentials->key, &reading->key);
    publish(credentials);
    credentials->read_ms = clock_steady_ms();
    alarm_set(credentials->reread, REREAD_MS);
    if (reading->error.kind || !*credentials->config->exec.command)
        report(credentials, reading->error.kind ? &reading->error : NULL);
    else if (credentials->ready && !credentials->program)
        alarm_set(credentials->rerun, 0);
}

static void reread(void *context)
{
    static const struct background_methods methods = {read_files, take_reading, release_reading};
    struct credentials *credentials = context;
    const struct kubeconfig *config = credentials->config;

    if (credentials->reading)
        return;

    struct file_reading *reading = NEW(struct file_reading);
    reading->token.path = memory_copy_text(config->token_file);
    reading->authority.path = memory_copy_text(config->authority.file);
    reading->certificate.path = memory_copy_text(config->certificate.file);
    reading->key.path = memory_copy_text(config->key.file);
    reading->has_other_token = *config->token;
    credentials->reading = background_start(credentials->loop, &methods, reading, credentials);
}

/* A plugin with a cache of its own may repeat itself until the end, so each wait is half of what
 * is left, and the last one is short. */
static void accept_answer(struct credentials *credentials, const struct exec_credential *answer)
{
    replace(&credentials->token, answer->token);
    replace(&credentials->certificate, answer->certificate);
    replace(&credentials->key, answer->key);
    publish(credentials);
    if (answer->expires_ms == TIME_NEVER)
        return;

    int64_t left_ms = answer->expires_ms - clock_wall_ms();

    if (left_ms > 0)
        credentials->plugin_failures = 0;
    alarm_set(credentials->rerun,
              left_ms > 0 ? MAXIMUM(MAXIMUM(left_ms - MINUTE_MS, left_ms / 2), LEAST_RENEWAL_GAP_MS)
                          : backoff_ms(&credentials->plugin_failures, LEAST_RENEWAL_GAP_MS,
                                       LONGEST_PLUGIN_BACKOFF_MS));
}

static void on_plugin_done(void *context, struct bytes output, const struct error *error)
{
    struct credentials *credentials = context;
    struct arena arena = {0};
    struct exec_credential answer;
    struct error unreadable;

    credentials->program = NULL;
    credentials->run_ms = clock_steady_ms();
    if (!error &&
        !exec_credential_parse(&arena, &credentials->config->exec, output, &answer, &unreadable))
        error = &unreadable;
    if (error)
        alarm_set(credentials->rerun, backoff_ms(&credentials->plugin_failures,
                                                 LEAST_RENEWAL_GAP_MS, LONGEST_PLUGIN_BACKOFF_MS));
    else
        accept_answer(credentials, &answer);
    arena_deinit(&arena);
    report(credentials, error);
}

static void rerun(void *context)
{
    struct credentials *credentials = context;

    credentials->program =
        program_start(credentials->loop, &credentials->config->exec, on_plugin_done, credentials);
}

struct credentials *credentials_open(uv_loop_t *loop, const struct kubeconfig *config,
                                     credentials_ready *ready, void *context)
{
    struct credentials *credentials = NEW(struct credentials);

    credentials->loop = loop;
    credentials->config = config;
    credentials->ready = ready;
    credentials->context = context;
    credentials->reread = alarm_create(loop, reread, credentials);
    credentials->rerun = alarm_create(loop, rerun, credentials);
    plan_route(credentials);
    replace(&credentials->authority, config->authority.data);
    replace(&credentials->certificate, config->certificate.data);
    replace(&credentials->key, config->key.data);
    replace(&credentials->token, config->token);
    alarm_set(credentials->reread, 0);
    return credentials;
}

void credentials_close(struct credentials *credentials)
{
    if (credentials->program)
        program_cancel(credentials->program);
    if (credentials->reading)
        background_abandon(credentials->reading);
    alarm_destroy(credentials->reread);
    alarm_destroy(credentials->rerun);
    buffer_deinit(&credentials->authority);
    buffer_deinit(&credentials->certificate);
    buffer_deinit(&credentials->key);
    buffer_deinit(&credentials->token);
    buffer_deinit(&credentials->authorization);
    arena_deinit(&credentials->arena);
    free(credentials);
}

const char *credentials_base_url(const struct credentials *credentials)
{
    return credentials->base_url;
}

void credentials_apply(const struct credentials *credentials, struct arena *arena,
                       struct http_request *request)
{
    request->route = &credentials->route;
    if (credentials->authorization.size)
        ARENA_PUSH(arena, &request->headers, credentials->authorization.data);
    if (credentials->host_header)
        ARENA_PUSH(arena, &request->headers, credentials->host_header);
    ARRAY_EACH (header, &credentials->config->impersonation)
        ARENA_PUSH(arena, &request->headers, *header);
}

void credentials_rejected(struct credentials *credentials)
{
    int64_t now_ms = clock_steady_ms();

    alarm_set_within(credentials->reread, credentials->read_ms + LEAST_RENEWAL_GAP_MS - now_ms);
    /* A plugin that fails is already on its way back, at its own pace. */
    if (*credentials->config->exec.command && !credentials->program &&
        !(credentials->plugin_failures && alarm_is_set(credentials->rerun)))
        alarm_set_within(credentials->rerun, credentials->run_ms + LEAST_RENEWAL_GAP_MS - now_ms);
}
