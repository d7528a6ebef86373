/* credentials.h - a kubeconfig at work: the way to the server, and the current proof of identity.
 *
 * Files are read again each minute and after a rejection, and an exec plugin runs again before its
 * answer expires and after a rejection. The last good value serves meanwhile, so only the very
 * first request ever waits. */
#ifndef TEPHRA_WATCHERS_KUBE_CREDENTIALS_H
#define TEPHRA_WATCHERS_KUBE_CREDENTIALS_H

#include "conf/kubeconfig.h"
#include "watchers/http/http.h"

struct credentials;

/* Called once, from the loop. `error` is NULL if requests can be sent. */
typedef void credentials_ready(void *context, const struct error *error);

/* Borrows `config` until it is closed. */
struct credentials *credentials_open(uv_loop_t *loop, const struct kubeconfig *config,
                                     credentials_ready *ready, void *context);
void credentials_close(struct credentials *credentials);

/* What every URL begins with. */
const char *credentials_base_url(const struct credentials *credentials);
/* Sets the route and adds headers, which last until the loop next runs. */
void credentials_apply(const struct credentials *credentials, struct arena *arena,
                       struct http_request *request);
/* The server did not accept them, or we did not accept the server. */
void credentials_rejected(struct credentials *credentials);

#endif
