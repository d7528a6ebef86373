#include "watchers/extender.h"

#include "conf/json.h"
#include "conf/redact.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/clock.h"
#include "watchers/http.h"
#include "watchers/log.h"

#define HEARTBEAT_MS 250
#define WARNING_INTERVAL_MS (10 * SECOND_MS)
#define STATUS_OK 200

struct secret {
    char *policy;
    char *recorded_prefix;
    char *real_prefix;
};

struct extender_client {
    struct oracle oracle;
    struct extender_host host;
    uv_loop_t loop;
    uv_timer_t heartbeat;
    struct http_client *http; /* NULL before the first call. */
    int64_t quiet_until_ms;

    uv_mutex_t lock;
    struct ARRAY_OF(struct secret) secrets;
};

struct batch {
    struct extender_client *client;
    const struct inquiry *inquiry;
    const char *url;
    const char *recorded_url;
    uint32_t sent;
    uint32_t ended;
    struct lane {
        struct batch *batch;
        uint32_t index;
    } lanes[EXTENDER_CONCURRENCY];
    struct arena scratch; /* For one request or reply. */
};

/* Passwords. The lock is held. */

static struct secret *find_secret(const struct extender_client *client, const char *policy,
                                  const char *recorded_prefix)
{
    ARRAY_EACH (secret, &client->secrets)
        if (text_equal(secret->policy, policy) &&
            text_equal(secret->recorded_prefix, recorded_prefix))
            return secret;
    return NULL;
}

static void learn_entry(struct extender_client *client, const char *policy, const struct doc *entry,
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

void extender_client_learn(struct extender_client *client, const struct scheduler_conf *conf)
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
static const char *real_url(struct extender_client *client, const struct inquiry *inquiry,
                            struct arena *arena)
{
    if (!strstr(inquiry->url_prefix, "://" REDACTED "@"))
        return extender_url(arena, inquiry->url_prefix, inquiry->path);

    const struct scheduler_conf *conf =
        client->host.conf ? client->host.conf(client->host.context) : NULL;
    if (conf)
        extender_client_learn(client, conf);
    uv_mutex_lock(&client->lock);

    const struct secret *secret = find_secret(client, inquiry->policy, inquiry->url_prefix);
    const char *url = secret ? extender_url(arena, secret->real_prefix, inquiry->path) : NULL;
    uv_mutex_unlock(&client->lock);
    return url;
}

/* Replies. */

/* In our own words: libcurl's can quote a URL, and have timings that would make each one new. */
static const char *describe_failure(struct batch *batch, const struct http_reply *reply)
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

static void give_sign_of_life(const struct extender_client *client)
{
    if (client->host.sign_of_life)
        client->host.sign_of_life(client->host.context);
}

/* `detail` may be NULL. */
static void end_call(struct batch *batch, uint32_t index, const struct oracle_reply *reply,
                     const char *detail)
{
    struct extender_client *client = batch->client;

    if (reply->failure && clock_steady_ms() >= client->quiet_until_ms) {
        client->quiet_until_ms = clock_steady_ms() + WARNING_INTERVAL_MS;
        log_warning("extender %s: %s", batch->recorded_url, detail ? detail : reply->failure);
    }
    batch->inquiry->take_reply(batch->inquiry->context, index, reply);
    batch->ended++;
    give_sign_of_life(client);
}

static void send_next(struct lane *lane);

static void on_reply(void *context, const struct http_reply *reply)
{
    struct lane *lane = context;
    struct batch *batch = lane->batch;
    struct oracle_reply result = {describe_failure(batch, reply), .timed_out = reply->timed_out};
    bool has_password = !text_equal(batch->url, batch->recorded_url);

    if (!result.failure && batch->inquiry->reads_body &&
        !json_parse_first(&batch->scratch, reply->body, &result.body))
        result.failure = "the reply is not JSON";
    end_call(batch, lane->index, &result, has_password ? NULL : reply->failure);
    arena_reset(&batch->scratch);
    if (batch->sent < batch->inquiry->count)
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
    struct batch *batch = lane->batch;
    const struct inquiry *inquiry = batch->inquiry;
    struct buffer body = {0};

    lane->index = batch->sent++;

    struct doc request = inquiry->request(inquiry->context, lane->index, &batch->scratch);
    json_write(&body, &request);
    arena_reset(&batch->scratch);
    uv_update_time(&batch->client->loop);
    http_send(batch->client->http,
              &(struct http_request){
                  .method = "POST",
                  .url = batch->url,
                  .headers = {(const char *[]){"Content-Type: application/json"}, 1, 1},
                  .body = buffer_bytes(&body),
                  .timeout_ms = inquiry->timeout_ms,
                  .reply_limit_bytes = EXTENDER_REPLY_LIMIT_BYTES,
                  .compressed = true,
                  .on_data = inquiry->reads_body ? NULL : discard,
                  .on_done = on_reply,
                  .context = lane,
              });
    buffer_deinit(&body);
}

static void on_heartbeat(uv_timer_t *timer)
{
    give_sign_of_life(timer->data);
}

static void open_loop(struct extender_client *client)
{
    ASSERT(!uv_loop_init(&client->loop));
    uv_timer_init(&client->loop, &client->heartbeat);
    client->heartbeat.data = client;
    client->http = http_client_create(&client->loop);
}

static void run_batch(struct batch *batch)
{
    struct extender_client *client = batch->client;

    if (!client->http)
        open_loop(client);
    for (uint32_t i = 0; i < MINIMUM(batch->inquiry->count, EXTENDER_CONCURRENCY); i++) {
        batch->lanes[i].batch = batch;
        send_next(&batch->lanes[i]);
    }
    /* A call without a timeout may never end, and that must show as the stall that it is. */
    if (batch->inquiry->timeout_ms)
        uv_timer_start(&client->heartbeat, on_heartbeat, HEARTBEAT_MS, HEARTBEAT_MS);
    while (batch->ended < batch->inquiry->count)
        uv_run(&client->loop, UV_RUN_DEFAULT);
    uv_timer_stop(&client->heartbeat);
}

static void ask(void *context, const struct inquiry *inquiry)
{
    struct arena urls = {0};
    struct batch batch = {context, inquiry, real_url(context, inquiry, &urls),
                          .recorded_url = extender_url(&urls, inquiry->url_prefix, inquiry->path)};
    struct oracle_reply refusal = {0};

    if (!batch.url)
        refusal.failure = "its password is not known: no conf that has it could be read";
    else if (!strstr(inquiry->url_prefix, "://"))
        refusal.failure = "the URL has no scheme";
    else
        run_batch(&batch);
    while (batch.ended < inquiry->count)
        end_call(&batch, batch.ended, &refusal, NULL);
    arena_deinit(&batch.scratch);
    arena_deinit(&urls);
}

static bool full_form(void *context, const struct object *object, struct arena *arena,
                      struct doc *form)
{
    const struct extender_host *host = &((struct extender_client *)context)->host;

    return host->full_form && host->full_form(host->context, object, arena, form);
}

struct extender_client *extender_client_create(const struct extender_host *host)
{
    struct extender_client *client = NEW(struct extender_client);

    client->oracle = (struct oracle){client, ask, full_form};
    client->host = *host;
    ASSERT(!uv_mutex_init(&client->lock));
    return client;
}

void extender_client_destroy(struct extender_client *client)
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

const struct oracle *extender_client_oracle(struct extender_client *client)
{
    return &client->oracle;
}
