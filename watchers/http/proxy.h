/* proxy.h - which proxy a request takes, by the rules of kubectl and of any Go program.
 *
 * libcurl's own differ: it reads ALL_PROXY, ignores HTTP_PROXY, knows no port in NO_PROXY, and
 * applies NO_PROXY to a proxy that was asked for by name. */
#ifndef TEPHRA_WATCHERS_HTTP_PROXY_H
#define TEPHRA_WATCHERS_HTTP_PROXY_H

#include "core/base/arena.h"

/* The proxy for `url` as libcurl takes it, or "" for none. It is `chosen` unless that is empty.
 * Then it is HTTPS_PROXY or HTTP_PROXY, by the scheme, except for loopback and what NO_PROXY names.
 * Each variable may be in lower case instead. */
const char *proxy_for(struct arena *arena, const char *url, const char *chosen);

/* The parts of a URL; all empty if it is none. An IPv6 host has its brackets. */
struct url_parts {
    const char *scheme;
    const char *host;
    const char *port; /* The scheme's, if none is given. */
    const char *path;
};

struct url_parts url_split(struct arena *arena, const char *url);

#endif
