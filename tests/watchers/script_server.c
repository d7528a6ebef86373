#include "tests/watchers/script_server.h"

#include <string.h>

#include "tests/support/suite.h"

#define REQUEST_BYTES 8192

static void on_room(uv_handle_t *handle, size_t suggested_size, uv_buf_t *room)
{
    struct script_server *server = handle->data;

    (void)suggested_size;
    *room = uv_buf_init(ARENA_ARRAY(&server->arena, char, REQUEST_BYTES + 1), REQUEST_BYTES);
}

static void on_request(uv_stream_t *peer, ssize_t size, const uv_buf_t *room)
{
    struct script_server *server = peer->data;
    size_t index = server->requests.count;

    uv_read_stop(peer);
    if (size <= 0)
        return;
    ARENA_PUSH(&server->arena, &server->requests, room->base);
    if (index >= server->reply_count)
        return;

    const char *text = server->replies[index];
    uv_buf_t reply = uv_buf_init((char *)text, (unsigned)strlen(text));

    ck_assert_int_eq(uv_try_write(peer, &reply, 1), (int)reply.len);
    uv_close((uv_handle_t *)peer, NULL);
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct script_server *server = listener->data;
    uv_tcp_t *peer = ARENA_NEW(&server->arena, uv_tcp_t);

    ck_assert_int_eq(status, 0);
    uv_tcp_init(listener->loop, peer);
    peer->data = server;
    ARENA_PUSH(&server->arena, &server->peers, peer);
    ck_assert_int_eq(uv_accept(listener, (uv_stream_t *)peer), 0);
    uv_read_start((uv_stream_t *)peer, on_room, on_request);
}

void script_server_open(struct script_server *server, uv_loop_t *loop, const char *const *replies,
                        size_t reply_count)
{
    struct sockaddr_in address;
    int size = sizeof(address);

    *server = (struct script_server){.replies = replies, .reply_count = reply_count};
    uv_tcp_init(loop, &server->listener);
    server->listener.data = server;
    uv_ip4_addr("127.0.0.1", 0, &address);
    ck_assert_int_eq(uv_tcp_bind(&server->listener, (struct sockaddr *)&address, 0), 0);
    ck_assert_int_eq(uv_listen((uv_stream_t *)&server->listener, 16, on_connection), 0);
    uv_tcp_getsockname(&server->listener, (struct sockaddr *)&address, &size);
    server->url = arena_printf(&server->arena, "http://127.0.0.1:%d", ntohs(address.sin_port));
}

void script_server_close(struct script_server *server)
{
    uv_loop_t *loop = server->listener.loop;

    ARRAY_EACH (peer, &server->peers)
        if (!uv_is_closing((uv_handle_t *)*peer))
            uv_close((uv_handle_t *)*peer, NULL);
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(loop), 0);
    arena_deinit(&server->arena);
}
