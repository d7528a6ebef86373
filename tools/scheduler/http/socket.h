/* socket.h - a listening socket from an address as Go programs take it. */
#ifndef TEPHRA_TOOLS_SCHEDULER_HTTP_SOCKET_H
#define TEPHRA_TOOLS_SCHEDULER_HTTP_SOCKET_H

#include "core/base/error.h"

/* `address` is HOST:PORT, [IPV6]:PORT, or :PORT for every interface. Port 0 takes a free one. The
 * socket does not block, and is closed on exec. */
MUST_CHECK bool socket_listen(const char *address, int *descriptor, int *port, struct error *error);

#endif
