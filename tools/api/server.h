/* server.h - the routes of `serve`: discovery and answers for the API server, and the journals'
 * blobs for the other replicas. */
#ifndef TEPHRA_TOOLS_API_SERVER_H
#define TEPHRA_TOOLS_API_SERVER_H

#include "tools/api/trust.h"
#include "tools/api/workers.h"

/* Nothing in it may change while it is being served. */
struct answer_server {
    struct trust trust;
    struct text_list journals;
    struct workers *workers;
    struct text_list worker_flags; /* Those that every question has. */
};

struct web_options answer_server_routes(struct answer_server *server);

#endif
