#include "watchers/extender/extender.h"

#include "conf/json.h"
#include "conf/redact.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/http/http.h"
#include "watchers/http/proxy.h"
#include "watchers/system/clock.h"
#include "watchers/system/log.h"

#define HEARTBEAT_MS 250
#define WARNING_INTERVAL_MS (10 * SECOND_MS)
#define STATUS_OK 200

struct secret {
    char *policy;
    char *recorded_prefix;
    char *real_prefix;
};

struct http_extender {
    struct extender_client extender_client;
    struct extender_host host;
    uv_loop_t loop;
    uv_timer_t heartbeat;
    struct http_client *http; /* NULL before the first call. */
    int64_t quiet_until_ms;

    uv_mutex_t lock;
    struct ARRAY_OF(struct secret) secrets;
};

struct call_batch {
    struct http_extender *client;
    const struct extender_calls *calls;
    const char *url;
    const char *recorded_url;
    struct http_route route;
    bool timed_out;
    uint32_t sent;
    uint32_t ended;
    struct lane {
        struct call_batch *batch;
        uint32_t index;
    } lanes[EXTENDER_CONCURRENCY];
    struct arena scratch; /* For one request or reply. */
};

/* Passwords. The lock is held. */

static struct secret *find_secret(const struct http_extender *client, const char *policy,
                                  const char *recorded_prefix)
{
    ARRAY_EACH (secret, &client->secrets)
        if (text_equal(secret->policy, policy) &&
            text_equal(secret->recorded_prefix, recorded_prefix))
            return secret;
    return NULL;
}

static void learn_entry(struct http_extender *client, const char *policy, const struct doc *entry,
                        bool replaces)
{
    const char *real = doc_text(doc_get(doc_get(entry, "arguments"), EXTENDER_URL_ARGUMENT));
    struct doc recorded = doc_of_text(real);
    struct arena arena = {0};

    if (redact_conf(&arena, &recorded)) {
        struct secret *secret = find_secret(client, policy, recorded.text);

        if (!secret) {
            ARRAY_PUSH(&client->secrets, {memory_copy_text(policy), memory_copy_text(recorded.text),
                                          memory_copy_text(real)});
        } else if (replaces) {
            free(secret->real_prefix);
            secret->real_prefix = memory_copy_text(real);
        }
    }
    arena_deinit(&arena);
}

void http_extender_learn(struct http_extender *client, const struct scheduler_conf *conf)
{
    uv_mutex_lock(&client->lock);
    for (uint32_t i = 0; i < MINIMUM(conf->record.files.count, doc_count(&conf->unredacted)); i++)
        DOC_EACH_ITEM (tier, doc_get(&conf->unredacted.items[i], "tiers"))
            DOC_EACH_ITEM (entry, doc_get(tier, "plugins"))
                learn_entry(client, conf->record.files.items[i].name, entry,
                            scheduler_conf_accepted(conf));
    uv_mutex_unlock(&client->lock);
}

/* NULL if it needs a password that no conf has given, as when the conf came from the journal. */
static const char *real_url(struct http_extender *client, const struct extender_calls *calls,
                            struct arena *arena)
{
    if (!strstr(calls->url_prefix, "://" REDACTED "@"))
        return extender_url(arena, calls->url_prefix, calls->path);

    const struct scheduler_conf *conf =
        client->host.conf ? client->host.conf(client->host.context) : NULL;
    if (conf)
        http_extender_learn(client, conf);
    uv_mutex_lock(&client->lock);

    const struct secret *secret = find_secret(client, calls->policy, calls->url_prefix);
    const char *url = secret ? extender_url(arena, secret->real_prefix, calls->path) : NULL;
    uv_mutex_unlock(&client->lock);
    return url;
}

/* Replies. */

/* In our own words: libcurl's can quote a URL, and have timings that would make each one new. */
static const char *describe_failure(struct call_batch *batch, const struct http_reply *reply)
{
    if (reply->status && reply->status != STATUS_OK)
        return arena_printf(&batch->scratch, "code %d", reply->status);
    if (!reply->failure)
        return NULL;
    if (reply->timed_out)
        return "no reply in time";
    if (reply->untrusted)
        return "its certificate is not trusted";
    if (reply->unsent)
        return "no connection";
    return reply->status ? "the reply is cut short or over 10 MiB" : "no reply";
}

static void give_sign_of_life(const struct http_extender *client)
{
    if (client->host.sign_of_life)
        client->host.sign_of_life(client->host.context);
}

/* `detail` may be NULL. */
static void end_call(struct call_batch *batch, uint32_t index, const struct extender_reply *reply,
                     const char *detail)
{
    struct http_extender *client = batch->client;

    if (reply->failure && clock_steady_ms() >= client->quiet_until_ms) {
        client->quiet_until_ms = clock_steady_ms() + WARNING_INTERVAL_MS;
        log_warning("extender %s: %s", batch->recorded_url, detail ? detail : reply->failure);
    }
    batch->calls->take_reply(batch->calls->context, index, reply);
    batch->ended++;
    give_sign_of_life(client);
}

static void send_next(struct lane *lane);

static void on_reply(void *context, const struct http_reply *reply)
{
    struct lane *lane = context;
    struct call_batch *batch = lane->batch;
    struct extender_reply result = {describe_failure(batch, reply), .timed_out = reply->timed_out};
    bool has_password = !text_equal(batch->url, batch->recorded_url);

    batch->timed_out |= reply->timed_out;
    if (!result.failure && batch->calls->reads_body &&
        !json_parse_first(&batch->scratch, reply->body, &result.body))
        result.failure = "the reply is not JSON";
    end_call(batch, lane->index, &result, has_password ? NULL : reply->failure);
    arena_reset(&batch->scratch);
    if (batch->sent < batch->calls->count)
        send_next(lane);
    else if (batch->ended == batch->sent)
        uv_stop(&batch->client->loop);
}

/* Calls. */

static bool discard(void *context, struct bytes piece)
{
    (void)context;
    (void)piece;
    return true;
}

static void send_next(struct lane *lane)
{
    struct call_batch *batch = lane->batch;
    const struct extender_calls *calls = batch->calls;
    struct buffer body = {0};

    lane->index = batch->sent++;

    struct doc request = calls->request(calls->context, lane->index, &batch->scratch);
    json_write(&body, &request);
    arena_reset(&batch->scratch);
    uv_update_time(&batch->client->loop);
    http_send(batch->client->http,
              &(struct http_request){
                  .method = "POST",
                  .url = batch->url,
                  .route = &batch->route,
                  .headers = {(const char *[]){"Content-Type: application/json"}, 1, 1},
                  .body = buffer_bytes(&body),
                  .timeout_ms = calls->timeout_ms,
                  .reply_limit_bytes = EXTENDER_REPLY_LIMIT_BYTES,
                  .compressed = true,
                  .on_data = calls->reads_body ? NULL : discard,
                  .on_done = on_reply,
                  .context = lane,
              });
    buffer_deinit(&body);
}

static void on_heartbeat(uv_timer_t *timer)
{
    give_sign_of_life(timer->data);
}

static void open_loop(struct http_extender *client)
{
    ASSERT(!uv_loop_init(&client->loop));
    uv_timer_init(&client->loop, &client->heartbeat);
    client->heartbeat.data = client;
    client->http = http_client_create(&client->loop);
}

static void run_batch(struct call_batch *batch)
{
    struct http_extender *client = batch->client;

    if (!client->http)
        open_loop(client);
    for (uint32_t i = 0; i < MINIMUM(batch->calls->count, EXTENDER_CONCURRENCY); i++) {
        batch->lanes[i].batch = batch;
        send_next(&batch->lanes[i]);
    }
    /* A call without a timeout may never end, and that must show as the stall that it is. */
    if (batch->calls->timeout_ms)
        uv_timer_start(&client->heartbeat, on_heartbeat, HEARTBEAT_MS, HEARTBEAT_MS);
    while (batch->ended < batch->calls->count)
        uv_run(&client->loop, UV_RUN_DEFAULT);
    uv_timer_stop(&client->heartbeat);
    /* A frozen HTTP/2 connection would be used for ever. */
    if (batch->timed_out)
        http_client_reset(client->http, "");
}

static void ask(void *context, const struct extender_calls *calls)
{
    struct arena urls = {0};
    struct call_batch batch = {context, calls, real_url(context, calls, &urls),
                               .recorded_url = extender_url(&urls, calls->url_prefix, calls->path)};
    struct extender_reply refusal = {0};

    batch.route.proxy = batch.url ? proxy_for(&urls, batch.url, "") : NULL;
    if (!batch.url)
        refusal.failure = "its password is not known: no conf that has it could be read";
    else if (!strstr(calls->url_prefix, "://"))
        refusal.failure = "the URL has no scheme";
    else
        run_batch(&batch);
    while (batch.ended < calls->count)
        end_call(&batch, batch.ended, &refusal, NULL);
    arena_deinit(&batch.scratch);
    arena_deinit(&urls);
}

static bool full_form(void *context, const struct object *object, struct arena *arena,
                      struct doc *form)
{
    const struct extender_host *host = &((struct http_extender *)context)->host;

    return host->full_form && host->full_form(host->context, object, arena, form);
}

struct http_extender *http_extender_create(const struct extender_host *host)
{
    struct http_extender *client = NEW(struct http_extender);

    client->extender_client = (struct extender_client){client, ask, full_form};
    client->host = *host;
    ASSERT(!uv_mutex_init(&client->lock));
    return client;
}

void http_extender_destroy(struct http_extender *client)
{
    if (client->http) {
        http_client_destroy(client->http);
        uv_close((uv_handle_t *)&client->heartbeat, NULL);
        uv_run(&client->loop, UV_RUN_DEFAULT);
        uv_loop_close(&client->loop);
    }
    ARRAY_EACH (secret, &client->secrets) {
        free(secret->policy);
        free(secret->recorded_prefix);
        free(secret->real_prefix);
    }
    ARRAY_DEINIT(&client->secrets);
    uv_mutex_destroy(&client->lock);
    free(client);
}

const struct extender_client *http_extender_client(struct http_extender *client)
{
    return &client->extender_client;
}
