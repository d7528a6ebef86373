#include "core/base/text.h"
#include "tests/support/suite.h"
#include "tests/watchers/script_server.h"
#include "watchers/kube/feed.h"
#include "watchers/kube/inbox.h"

#define METADATA(name, version) \
    "{\"metadata\":{\"name\":\"" name "\",\"uid\":\"u\",\"resourceVersion\":\"" version "\"}}"
#define EVENT(type, name, version) \
    "{\"type\":\"" type "\",\"object\":" METADATA(name, version) "}\n"
#define LIST(items, rest) REPLY_OK "{\"items\":" items ",\"metadata\":{" rest "}}"
#define AT_7 "\"resourceVersion\":\"7\""

static uv_loop_t loop;
static struct script_server server;
static struct kubeconfig config;
static struct api api;
static struct feed_options options;
static struct feed *feed;
static struct inbox *inbox;
static struct buffer trace;
static int times_stuck;
static int times_frozen;
static int64_t patience_ms = 60000;

static void on_list_asked(void *context, enum kind kind)
{
    (void)context;
    (void)kind;
}

static void on_list_begin(void *context, enum kind kind)
{
    (void)context, (void)kind;
    buffer_append_text(&trace, "[");
}

static void on_object(void *context, enum kind kind, struct doc *object, bool deleted)
{
    (void)context, (void)kind;
    ck_assert_str_eq(doc_text(doc_get(object, "kind")), "Node");
    buffer_printf(&trace, "%c%s", deleted ? '-' : '+', doc_text(doc_path(object, "metadata.name")));
    inbox_post(inbox, &(struct cluster_event){.type = CLUSTER_OBJECT});
}

static void on_list_end(void *context, enum kind kind, bool complete)
{
    (void)context, (void)kind;
    buffer_append_text(&trace, complete ? "]" : "?");
}

static bool is_full(void *context)
{
    (void)context;
    return inbox_is_full(inbox);
}

static void on_stuck(void *context)
{
    (void)context;
    times_stuck++;
}

static void on_frozen(void *context)
{
    (void)context;
    times_frozen++;
    http_client_reset(options.client, "frozen");
}

static void on_room(void *context)
{
    (void)context;
    feed_resume(feed);
}

static void on_ready(void *context, const struct error *error)
{
    (void)context;
    ck_assert(!error);
    feed_list(feed);
}

static void begin(const char *const *replies, size_t count, size_t inbox_bytes)
{
    static const struct feed_sink sink = {on_list_begin, on_object, on_list_end,  is_full,
                                          on_stuck,      on_frozen, on_list_asked};
    struct error error;

    uv_loop_init(&loop);
    script_server_open(&server, &loop, replies, count);
    CHECK_OK(kubeconfig_load(&config, &(struct kubeconfig_request){.master = server.url}, &error),
             error);
    api = (struct api){&loop, credentials_open(&loop, &config, on_ready, NULL), .version = "0"};
    options =
        (struct feed_options){&api, http_client_create(&loop), &sink, .patience_ms = patience_ms};
    inbox = inbox_open(&loop, inbox_bytes, on_room, NULL);
    feed = feed_create(&options, KIND_NODE, FEED_REQUIRED);
}

static void end(void)
{
    feed_destroy(feed);
    inbox_close(inbox);
    http_client_destroy(options.client);
    credentials_close(api.credentials);
    api_deinit(&api);
    script_server_close(&server);
    kubeconfig_deinit(&config);
    buffer_deinit(&trace);
}

static void then_request_has(uint32_t index, const char *part)
{
    RUN_UNTIL(&loop, server.requests.count > index);
    ck_assert_msg(strstr(server.requests.items[index], part), "%s", server.requests.items[index]);
}

static void count_event(void *context, const struct cluster_event *event)
{
    *(int *)context += event->type == CLUSTER_OBJECT;
}

TEST(pages_make_one_list_and_a_watch_goes_on_from_its_last_whole_event)
{
    const char *replies[] = {
        LIST("[" METADATA("a", "3") "]", AT_7 ",\"continue\":\"x/y\""),
        LIST("null", AT_7),
        REPLY_OK EVENT("DELETED", "a", "8") EVENT("BOOKMARK", "", "9") "{\"type\":\"ADDED\",\"obj",
    };

    begin(replies, COUNT_OF(replies), 1 << 20);
    then_request_has(1, "&continue=x%2Fy ");
    then_request_has(2, "resourceVersion=7 ");
    then_request_has(3, "resourceVersion=9 ");
    ck_assert_str_eq(buffer_text(&trace), "[+a]-a");
    end();
}

TEST(a_list_that_is_cut_off_is_void_and_begins_again)
{
    const char *replies[] = {
        REPLY_OK "{\"metadata\":{" AT_7 "},\"items\":[" METADATA("a", "3") ",",
        REPLY_OK,
        LIST("[" METADATA("b", "3") "]", AT_7),
    };

    begin(replies, COUNT_OF(replies), 1 << 20);
    then_request_has(3, "watch=true");
    ck_assert_str_eq(buffer_text(&trace), "[+a[+b]");
    end();
}

TEST(a_flood_closes_the_watch_until_the_inbox_is_emptied_and_loses_nothing)
{
    const char *replies[] = {
        LIST("[]", AT_7),
        REPLY_OK EVENT("ADDED", "a", "8") EVENT("ADDED", "b", "9"),
    };
    int delivered = 0;

    begin(replies, COUNT_OF(replies), 1);
    RUN_UNTIL(&loop, feed_cursor(feed) == 9 && !feed_is_watching(feed));
    ck_assert_uint_eq(server.requests.count, 2);
    inbox_drain(inbox, count_event, &delivered);
    ck_assert_int_eq(delivered, 2);
    then_request_has(2, "resourceVersion=9 ");
    ck_assert_str_eq(buffer_text(&trace), "[]+a+b");
    end();
}

TEST(a_list_that_falls_silent_is_reported_again_and_again_before_it_is_abandoned)
{
    begin(NULL, 0, SIZE_MAX);
    RUN_UNTIL(&loop, times_stuck == 2);
    ck_assert_uint_eq(server.requests.count, 1);
    end();
}

TEST(a_list_that_stays_silent_has_frozen_and_is_asked_for_on_a_new_connection)
{
    patience_ms = 100;
    begin(NULL, 0, SIZE_MAX);
    then_request_has(1, "limit=");
    ck_assert_int_eq(times_frozen, 1);
    ck_assert_str_eq(feed_trouble(feed), "cannot list nodes: frozen");
    end();
}
