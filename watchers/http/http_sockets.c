#include "watchers/http/http_sockets.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/queue.h>

#include "core/base/memory.h"
#include "watchers/system/alarm.h"

/* From this many calls on, reads are spaced out once a credit of time is spent. */
#define PACED_FROM_CALLS 8
#define READ_GAP_MS 20
#define READ_CREDIT_MS 640
#define BACKLOG_BYTES 16384

struct http_socket {
    uv_poll_t poll;
    LIST_ENTRY(http_socket) link;
    struct http_sockets *owner;
    curl_socket_t descriptor;
    int wanted; /* These two are libuv's events. */
    int watched;
    bool corked;
};

struct http_sockets {
    uv_loop_t *loop;
    CURLM *multi;
    LIST_HEAD(, http_socket) all;
    socket_driver *drive;
    void *context;
    bool paced;
    struct alarm *rest;   /* While it is set, no socket is watched for input. */
    int64_t next_read_ms; /* Lies in the past by as much credit as there is. */
};

static void on_ready(uv_poll_t *poll, int status, int events);

static void watch(struct http_socket *socket)
{
    int events = socket->wanted & ~(alarm_is_set(socket->owner->rest) ? UV_READABLE : 0);

    if (events != socket->watched)
        uv_poll_start(&socket->poll, events, on_ready);
    socket->watched = events;
}

static void watch_all(void *context)
{
    const struct http_sockets *sockets = context;

    for (struct http_socket *socket = LIST_FIRST(&sockets->all); socket;
         socket = LIST_NEXT(socket, link))
        watch(socket);
}

/* A backlog of input is never left waiting, or a long list would crawl. Nor is there any rest
 * among several connections, where the busiest would starve the others. */
static void pace_reads(struct http_sockets *sockets)
{
    struct http_socket *only = LIST_FIRST(&sockets->all);
    int64_t now_ms = (int64_t)uv_now(sockets->loop);
    int64_t paid_ms = MAXIMUM(sockets->next_read_ms, now_ms - READ_CREDIT_MS);
    int unread_bytes;

    sockets->next_read_ms = MINIMUM(paid_ms, now_ms) + READ_GAP_MS;
    if (sockets->next_read_ms <= now_ms || !only || LIST_NEXT(only, link) ||
        ioctl(only->descriptor, FIONREAD, &unread_bytes) || unread_bytes >= BACKLOG_BYTES)
        return;
    alarm_set(sockets->rest, sockets->next_read_ms - now_ms);
    watch(only);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    struct http_socket *socket = poll->data;
    struct http_sockets *sockets = socket->owner;

    if (status < 0)
        socket->watched = 0; /* libuv stops watching after an error. */

    int running = sockets->drive(sockets->context, socket->descriptor,
                                 (status < 0 ? CURL_CSELECT_ERR : 0) |
                                     (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                                     (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
    if (sockets->paced && running >= PACED_FROM_CALLS && (events & UV_READABLE))
        pace_reads(sockets);
}

static void set_cork(struct http_socket *socket, bool corked)
{
    if (socket->corked != corked)
        setsockopt(socket->descriptor, IPPROTO_TCP, TCP_CORK, &(int){corked}, sizeof(int));
    socket->corked = corked;
}

void http_sockets_cork(struct http_sockets *sockets, bool corked)
{
    for (struct http_socket *socket = LIST_FIRST(&sockets->all); socket;
         socket = LIST_NEXT(socket, link))
        set_cork(socket, corked && sockets->paced);
}

static void socket_free(uv_handle_t *handle)
{
    free(handle->data);
}

/* The connection itself may stay open, for a later call. */
static void socket_close(struct http_socket *socket)
{
    set_cork(socket, false);
    LIST_REMOVE(socket, link);
    uv_close((uv_handle_t *)&socket->poll, socket_free);
}

static int on_socket_change(CURL *easy, curl_socket_t descriptor, int wanted, void *context,
                            void *assigned)
{
    struct http_sockets *sockets = context;
    struct http_socket *socket = assigned;

    (void)easy;
    if (wanted == CURL_POLL_REMOVE) {
        if (socket)
            socket_close(socket);
        return 0;
    }
    if (!socket) {
        socket = NEW(struct http_socket);
        if (uv_poll_init_socket(sockets->loop, &socket->poll, descriptor)) {
            free(socket);
            return -1;
        }
        socket->poll.data = socket;
        socket->owner = sockets;
        socket->descriptor = descriptor;
        LIST_INSERT_HEAD(&sockets->all, socket, link);
        curl_multi_assign(sockets->multi, descriptor, socket);
    }
    socket->wanted =
        (wanted & CURL_POLL_IN ? UV_READABLE : 0) | (wanted & CURL_POLL_OUT ? UV_WRITABLE : 0);
    watch(socket);
    return 0;
}

struct http_sockets *http_sockets_create(uv_loop_t *loop, socket_driver *drive, void *context)
{
    struct http_sockets *sockets = NEW(struct http_sockets);

    *sockets = (struct http_sockets){.loop = loop,
                                     .drive = drive,
                                     .context = context,
                                     .rest = alarm_create(loop, watch_all, sockets)};
    LIST_INIT(&sockets->all);
    return sockets;
}

void http_sockets_destroy(struct http_sockets *sockets)
{
    alarm_destroy(sockets->rest);
    free(sockets);
}

void http_sockets_attach(struct http_sockets *sockets, CURLM *multi)
{
    sockets->multi = multi;
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, sockets);
}

void http_sockets_detach(struct http_sockets *sockets)
{
    curl_multi_setopt(sockets->multi, CURLMOPT_SOCKETFUNCTION, NULL);
    while (!LIST_EMPTY(&sockets->all))
        socket_close(LIST_FIRST(&sockets->all));
}

void http_sockets_pace(struct http_sockets *sockets)
{
    sockets->paced = true;
}
