/* script_server.h - an HTTP/1.1 server on 127.0.0.1 that gives fixed replies, on the test's loop.
 */
#ifndef TEPHRA_TESTS_WATCHERS_SCRIPT_SERVER_H
#define TEPHRA_TESTS_WATCHERS_SCRIPT_SERVER_H

#include <uv.h>

#include "core/base/array.h"

#define REPLY_OK "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"

/* Runs the loop until the condition holds. Check's timeout ends a wait that is in vain. */
#define RUN_UNTIL(loop, condition) \
    while (!(condition))           \
    uv_sleep(1), uv_run(loop, UV_RUN_NOWAIT)

struct script_server {
    uv_tcp_t listener;
    struct arena arena;
    const char *url;
    const char *const *replies;
    size_t reply_count;
    struct text_list requests; /* What came first on each connection. */
    struct ARRAY_OF(uv_tcp_t *) peers;
};

/* The nth connection gets the nth reply and is closed. Later ones get silence. */
void script_server_open(struct script_server *server, uv_loop_t *loop, const char *const *replies,
                        size_t reply_count);
/* Also runs the loop to its end, and checks that nothing else was left open on it. */
void script_server_close(struct script_server *server);

#endif
