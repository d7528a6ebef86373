/* http.h - /metrics, /healthz and /readyz, served on the caller's libuv loop.
 *
 * Open and close it on that loop's thread, or before the loop runs. No request waits for the
 * thread that owns the core. */
#ifndef TEPHRA_TOOLS_SCHEDULER_HTTP_HTTP_H
#define TEPHRA_TOOLS_SCHEDULER_HTTP_HTTP_H

#include "core/base/buffer.h"
#include "core/base/error.h"

struct http_server;
struct metrics;
struct uv_loop_s;

struct http_options {
    bool metrics;
    bool health;
    const char *metrics_address; /* HOST:PORT, [IPV6]:PORT, or :PORT for every interface. */
    const char *health_address;
    /* With all three, health is served over HTTPS. */
    const char *authority_file;
    const char *certificate_file;
    const char *key_file;
};

enum http_probe {
    HTTP_PROBE_HEALTH,    /* Is the process able to work? A standby is. */
    HTTP_PROBE_READINESS, /* Is it healthy, and are its lists complete? */
};

/* Called on the loop's thread, and must not block. When it answers false it appends why. */
typedef bool http_prober(void *context, enum http_probe probe, struct buffer *reason);

/* Listens on what the options enable, which may be nothing. Borrows the metrics until closed.
 * Even after a failure, the loop must run once more before it is closed. */
MUST_CHECK bool http_server_open(struct uv_loop_s *loop, const struct http_options *options,
                                 struct metrics *metrics, http_prober *prober, void *context,
                                 struct http_server **server, struct error *error);
/* The ports in use, which matter when port 0 was asked for; 0 if that part is not served. */
int http_server_metrics_port(const struct http_server *server);
int http_server_health_port(const struct http_server *server);
/* Stops listening. The memory is released by the loop's next turn. Accepts NULL. */
void http_server_close(struct http_server *server);

#endif
