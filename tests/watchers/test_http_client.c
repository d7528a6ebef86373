#include <stdio.h>
#include <string.h>

#include "tests/support/suite.h"
#include "tests/watchers/script_server.h"
#include "watchers/http/http.h"

static uv_loop_t loop;
static struct script_server server;
static struct http_client *client;
static char heard[512];

static void begin(const char *const *replies, size_t count)
{
    uv_loop_init(&loop);
    script_server_open(&server, &loop, replies, count);
    client = http_client_create(&loop);
}

static void end(void)
{
    http_client_destroy(client);
    script_server_close(&server);
}

static void on_done(void *context, const struct http_reply *reply)
{
    const char *note = http_reply_header(reply, "note", 0);

    (void)context;
    snprintf(heard, sizeof(heard), "%d|%s|%s|%s%s", reply->status, note ? note : "",
             reply->timed_out ? "late"
             : reply->failure ? reply->failure
                              : reply->body.data,
             reply->unsent ? "un" : "", "sent");
}

static struct http_call *submit(struct http_request request)
{
    static const struct http_route direct = {.proxy = ""};

    heard[0] = '\0';
    request.url = server.url;
    request.route = &direct;
    request.on_done = on_done;
    return http_send(client, &request);
}

static const char *outcome(void)
{
    RUN_UNTIL(&loop, heard[0]);
    return heard;
}

TEST(a_call_carries_its_method_headers_and_body_and_follows_no_redirect)
{
    const char *replies[] = {"HTTP/1.1 302 Found\r\nLocation: /other\r\nNote: hello\r\n\r\nmoved"};
    const char *header = "Colour: green";

    begin(replies, COUNT_OF(replies));
    submit((struct http_request){.method = "PUT", .headers = {&header, 1, 1}, .body = {"abc", 3}});
    ck_assert_str_eq(outcome(), "302|hello|moved|sent");
    ck_assert(strstr(server.requests.items[0], "PUT / HTTP/1.1\r\n"));
    ck_assert(strstr(server.requests.items[0], "\r\nColour: green\r\n"));
    ck_assert(strstr(server.requests.items[0], "\r\n\r\nabc"));
    end();
}

TEST(a_reply_over_the_limit_fails_the_call)
{
    const char *replies[] = {REPLY_OK "12345", REPLY_OK "123456"};

    begin(replies, COUNT_OF(replies));
    submit((struct http_request){.reply_limit_bytes = 5});
    ck_assert_str_eq(outcome(), "200||12345|sent");
    submit((struct http_request){.reply_limit_bytes = 5});
    ck_assert_str_eq(outcome(), "200||the reply is too large|sent");
    end();
}

TEST(a_header_with_a_line_break_is_never_sent)
{
    const char *header = "Colour: green\r\nSize: large";

    begin(NULL, 0);
    submit((struct http_request){.headers = {&header, 1, 1}});
    ck_assert_str_eq(outcome(), "0||a header holds a line break|unsent");
    end();
}

TEST(silence_ends_in_a_timeout_or_a_reset_and_a_cancelled_call_says_nothing)
{
    begin(NULL, 0);
    http_cancel(submit((struct http_request){0}));
    submit((struct http_request){0});
    RUN_UNTIL(&loop, server.requests.count);
    http_client_reset(client, "frozen");
    ck_assert_str_eq(outcome(), "0||frozen|sent");
    submit((struct http_request){.timeout_ms = 20});
    ck_assert(strstr(outcome(), "0||late|"));
    end();
}

static bool read_flag(void *context)
{
    return *(bool *)context;
}

TEST(a_guard_stops_a_call_that_was_accepted_but_has_not_left)
{
    const char *replies[] = {REPLY_OK "fine"};
    bool allowed = true;

    begin(replies, COUNT_OF(replies));
    http_client_guard(client, read_flag, &allowed);
    submit((struct http_request){.method = "DELETE"});
    allowed = false;
    ck_assert_str_eq(outcome(), "0||no longer allowed|unsent");
    allowed = true;
    submit((struct http_request){0});
    ck_assert_str_eq(outcome(), "200||fine|sent");
    ck_assert(strstr(server.requests.items[0], "GET /"));
    end();
}

enum {
    STREAMS = 8,
    PIECES = 100,
};

static bool count_piece(void *pieces, struct bytes piece)
{
    (void)piece;
    ++*(int *)pieces;
    return true;
}

static void tell_peers(const char *text)
{
    ARRAY_EACH (peer, &server.peers) {
        uv_buf_t buffer = uv_buf_init((char *)text, (unsigned)strlen(text));

        ck_assert_int_eq(uv_try_write((uv_stream_t *)*peer, &buffer, 1), (int)buffer.len);
    }
}

TEST(a_flood_on_one_connection_of_a_paced_client_starves_no_other)
{
    int pieces[STREAMS] = {0};
    int fewest = 0;
    int most = 0;

    begin(NULL, 0);
    http_client_pace(client);
    for (int i = 0; i < STREAMS; i++)
        submit((struct http_request){.on_data = count_piece, .context = &pieces[i]});
    RUN_UNTIL(&loop, server.requests.count == STREAMS);
    tell_peers(REPLY_OK);
    while (most < PIECES) {
        tell_peers("x");
        uv_sleep(1);
        uv_run(&loop, UV_RUN_NOWAIT);
        fewest = PIECES;
        for (int i = 0; i < STREAMS; i++) {
            fewest = MINIMUM(fewest, pieces[i]);
            most = MAXIMUM(most, pieces[i]);
        }
    }
    ck_assert_int_gt(fewest, PIECES / 2);
    end();
}
