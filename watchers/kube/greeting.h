/* greeting.h - the first two questions to an API server: which version, and which cluster? */
#ifndef TEPHRA_WATCHERS_KUBE_GREETING_H
#define TEPHRA_WATCHERS_KUBE_GREETING_H

#include "watchers/kube/api.h"

struct greeting;

/* Called once, from the loop, with an error or else with the answers. `cluster` is the UID of the
 * namespace kube-system. */
typedef void greeting_done(void *context, const struct error *error, int64_t minor_version,
                           const char *cluster);

/* A server that cannot be reached is tried for `patience_ms`; a refusal ends it at once. The
 * client is borrowed, so its connection serves what comes next. */
struct greeting *greeting_open(struct api *api, struct http_client *client, int64_t patience_ms,
                               greeting_done *done, void *context);
void greeting_close(struct greeting *greeting);

#endif
