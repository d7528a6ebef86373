/* kubeconfig.h - where the API server is and how to prove who we are. Data only: no networking,
 * and no program is run.
 *
 * No text is NULL: what is not set is empty. Paths are absolute. The files that they name could be
 * read at loading, but their contents are left to the caller, who must follow their rotation. */
#ifndef TEPHRA_CONF_KUBECONFIG_H
#define TEPHRA_CONF_KUBECONFIG_H

#include "core/base/array.h"
#include "core/base/doc.h"
#include "core/base/error.h"

/* At most one of the two is set. */
struct pem_source {
    const char *file;
    const char *data; /* PEM, no longer in base64. */
};

/* A program that prints an ExecCredential. */
struct exec_plugin {
    const char *command; /* Empty if there is none or it is not to be used. Without a /: on PATH. */
    struct text_list arguments;   /* After the command. */
    struct text_list environment; /* NAME=VALUE to add, with KUBERNETES_EXEC_INFO last. */
    const char *api_version;      /* What its answer must carry. */
    const char *install_hint;     /* To show if the command is missing. */
};

struct kubeconfig {
    const char *source;    /* For logs: the file and context, or "in-cluster". */
    const char *server;    /* With a scheme and any path prefix, without a final slash. */
    const char *namespace; /* The context's or the pod's; may be empty. */
    const char *proxy_url; /* http, https or socks5. Empty: the environment decides. */

    /* If the server is plain http, all that follows is empty. */
    struct pem_source authority; /* Replaces the system's roots. */
    bool insecure;               /* Check neither chain nor name. */
    const char *tls_server_name;
    struct pem_source certificate; /* Both or neither. */
    struct pem_source key;
    const char *token;
    const char *token_file; /* Outranks `token` whenever it can be read. */
    const char *username;   /* Basic authentication; never beside a token. */
    const char *password;
    struct exec_plugin exec;
    struct text_list impersonation; /* Whole header lines: "Impersonate-User: ada". */

    struct arena arena; /* Holds all of the above. */
};

/* NULL or empty means not given. */
struct kubeconfig_request {
    const char *path;    /* --kubeconfig */
    const char *context; /* Instead of current-context. */
    const char *master;  /* --master: replaces the server, and is enough by itself. */
    const char *service_account_folder; /* Instead of the one that the kubelet mounts. */
};

/* Takes the first of: `path` or `master`; the pod's service account, unless a context is asked
 * for; the files of $KUBECONFIG, merged; ~/.kube/config. Errors name the file and line.
 * Initialises `config`; release it whatever the result. */
MUST_CHECK bool kubeconfig_load(struct kubeconfig *config, const struct kubeconfig_request *request,
                                struct error *error);
void kubeconfig_deinit(struct kubeconfig *config);

/* Replaces `token` with the file's trimmed contents. If the file is unreadable, empty or unfit
 * for a header, it fails and leaves `token`, the last good value, as it was. */
MUST_CHECK bool kubeconfig_read_token(const char *path, struct buffer *token, struct error *error);

/* What an exec plugin printed: a token, or a certificate with its key in PEM, or both. */
struct exec_credential {
    const char *token;
    const char *certificate;
    const char *key;
    int64_t expires_ms; /* TIME_NEVER if it does not say. */
};

MUST_CHECK bool exec_credential_parse(struct arena *arena, const struct exec_plugin *plugin,
                                      struct bytes output, struct exec_credential *credential,
                                      struct error *error);

#endif
