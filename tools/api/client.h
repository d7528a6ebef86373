/* client.h - HTTP requests for a program that has nothing to do but wait for the reply. */
#ifndef TEPHRA_TOOLS_API_CLIENT_H
#define TEPHRA_TOOLS_API_CLIENT_H

#include "watchers/kube/credentials.h"

/* It must stay in place, and belongs to one thread. It keeps its connections open. */
struct blocking_client {
    uv_loop_t loop;
    struct http_client *http;
    struct kubeconfig config;
    struct credentials *credentials; /* NULL until client_log_in(). */
    int status;                      /* Of the last reply; 0 if there was none. */
    struct buffer body;              /* Of the last reply. */
    bool waiting;
    struct error failure;
};

void client_init(struct blocking_client *client);
void client_deinit(struct blocking_client *client);

/* The request needs no callbacks. It fails only if no whole reply came. */
MUST_CHECK bool client_send(struct blocking_client *client, struct http_request *request,
                            struct error *error);

/* Loads a kubeconfig, and runs its exec plugin if it has one. Call it once. */
MUST_CHECK bool client_log_in(struct blocking_client *client, const struct kubeconfig_request *from,
                              struct error *error);
/* A GET of an escaped path on the API server or, with a body, a POST. Any status but a success is
 * an error with the server's message. */
MUST_CHECK bool client_call_api(struct blocking_client *client, const char *path,
                                const struct doc *body, int64_t timeout_ms, struct arena *arena,
                                struct doc *reply, struct error *error);

#endif
