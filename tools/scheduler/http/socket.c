#include "tools/scheduler/http/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/text.h"

/* Returns -1 and leaves errno if it fails. */
static int listen_at(const struct addrinfo *where)
{
    const int on = 1, off = 0;
    int descriptor = socket(where->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (where->ai_family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
    if (!bind(descriptor, where->ai_addr, where->ai_addrlen) && !listen(descriptor, SOMAXCONN))
        return descriptor;

    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

static bool listen_on_host(const char *host, const char *port, int *descriptor, struct error *error)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int code = getaddrinfo(host, port, &hints, &found);

    if (code)
        return error_set(error, ERROR_IO, "%s", gai_strerror(code));
    *descriptor = -1;
    for (const struct addrinfo *where = found; where && *descriptor < 0; where = where->ai_next)
        *descriptor = listen_at(where);
    if (*descriptor < 0)
        error_format(error, ERROR_IO, "%s", strerror(errno));
    freeaddrinfo(found);
    return *descriptor >= 0;
}

static int bound_port(int descriptor)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } name = {.six = {0}};
    socklen_t size = sizeof(name);

    getsockname(descriptor, &name.any, &size);
    return ntohs(name.any.sa_family == AF_INET6 ? name.six.sin6_port : name.four.sin_port);
}

bool socket_listen(const char *address, int *descriptor, int *port, struct error *error)
{
    const char *colon = strrchr(address, ':');
    char host[NI_MAXHOST];
    int64_t number;

    if (!colon || !text_to_integer(colon + 1, &number) || number < 0 || number > UINT16_MAX)
        return error_set(error, ERROR_USAGE, "\"%.200s\" is not HOST:PORT", address);

    int brackets = address[0] == '[' && colon[-1] == ']';
    snprintf(host, sizeof(host), "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    /* An IPv6 socket serves both families, but a node may have IPv6 switched off. */
    bool listening = *host ? listen_on_host(host, colon + 1, descriptor, error)
                           : listen_on_host("::", colon + 1, descriptor, error) ||
                                 listen_on_host("0.0.0.0", colon + 1, descriptor, error);
    if (!listening)
        return error_wrap(error, "cannot listen on %.200s", address);
    *port = bound_port(*descriptor);
    return true;
}
