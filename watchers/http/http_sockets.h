/* http_sockets.h - the sockets of one libcurl multi handle, watched on a libuv loop. */
#ifndef TEPHRA_WATCHERS_HTTP_HTTP_SOCKETS_H
#define TEPHRA_WATCHERS_HTTP_HTTP_SOCKETS_H

#include <curl/curl.h>
#include <stdbool.h>
#include <uv.h>

struct http_sockets;

/* Is given libcurl's CURL_CSELECT bits. Returns how many calls are under way. */
typedef int socket_driver(void *context, curl_socket_t descriptor, int events);

struct http_sockets *http_sockets_create(uv_loop_t *loop, socket_driver *drive, void *context);
void http_sockets_destroy(struct http_sockets *sockets);

void http_sockets_attach(struct http_sockets *sockets, CURLM *multi);
/* Before the multi handle is cleaned up. */
void http_sockets_detach(struct http_sockets *sockets);

/* See http_client_pace(). */
void http_sockets_pace(struct http_sockets *sockets);
/* If they are paced, what is sent between corking and uncorking shares packets. */
void http_sockets_cork(struct http_sockets *sockets, bool corked);

#endif
