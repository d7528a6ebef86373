/* trust.h - whom `serve` believes: the API server, and the other replicas. Nobody else. */
#ifndef TEPHRA_TOOLS_API_TRUST_H
#define TEPHRA_TOOLS_API_TRUST_H

#include "tools/api/replicas.h"
#include "tools/api/web.h"

/* All of it may be replaced while the server runs. Texts are PEM, and live in the arena. */
struct trust {
    struct arena arena;
    const char *certificate; /* Our own. */
    const char *key;
    const char *replica_authority; /* Empty without replicas. */
    const char *server_name;
    const char
        *proxy_authority; /* Of the certificate with which the API server passes requests on. */
    struct text_list proxy_names; /* Its common name is one of these; any, if there are none. */
};

/* Reads the files, and what the API server publishes about itself in kube-system. Release the
 * arena whatever the result. */
MUST_CHECK bool trust_load(const struct replica_access *files, const char *kubeconfig,
                           struct trust *trust, struct error *error);
bool trust_equal(const struct trust *left, const struct trust *right);

/* Both judge the certificate that the client has shown and proved to be its own. */
bool trust_is_api_server(const struct trust *trust, const struct web_request *request);
bool trust_is_replica(const struct trust *trust, const struct web_request *request);

#endif
