/* kubeconfig.c - which source to use, and the server that it names. */
#include "conf/kubeconfig.h"

#include <strings.h>
#include <unistd.h>

#include "conf/file.h"
#include "conf/kubeconfig_entry.h"
#include "core/base/text.h"

#define SERVICE_ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"

static const struct kubeconfig UNSET = {
    .source = "",
    .server = "",
    .namespace = "",
    .proxy_url = "",
    .authority = {"", ""},
    .tls_server_name = "",
    .certificate = {"", ""},
    .key = {"", ""},
    .token = "",
    .token_file = "",
    .username = "",
    .password = "",
    .exec = {.command = "", .api_version = "", .install_hint = ""},
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static bool has_scheme(const char *url, const char *scheme)
{
    size_t length = strlen(scheme);

    return !strncasecmp(url, scheme, length) && text_starts_with(url + length, "://");
}

/* NULL if it is no URL of a server. A bare host is reached by https if `secure`, as in kubectl. */
static const char *server_url(struct arena *arena, const char *server, bool secure)
{
    const char *scheme_end = strstr(server, "://");
    const char *rest = scheme_end ? scheme_end + strlen("://") : server;
    size_t length = strlen(rest);

    if (scheme_end && !has_scheme(server, "http") && !has_scheme(server, "https"))
        return NULL;
    if (!*rest || strchr("/:", *rest) || strpbrk(rest, " \t\r\n?#"))
        return NULL;
    while (rest[length - 1] == '/')
        length--;
    secure = scheme_end ? has_scheme(server, "https") : secure;
    return arena_printf(arena, "%s://%.*s", secure ? "https" : "http", (int)length, rest);
}

static bool use_master(struct kubeconfig *config, const char *master, bool secure,
                       struct error *error)
{
    const char *url = server_url(&config->arena, master, secure);

    config->server = or_empty(url);
    return url || error_set(error, ERROR_USAGE, "--master: \"%s\" is no http or https URL", master);
}

static bool has_tls_fields(const struct kubeconfig_entry *cluster,
                           const struct kubeconfig_entry *user)
{
    return *entry_text(cluster, "certificate-authority") ||
           *entry_text(cluster, "certificate-authority-data") ||
           doc_boolean(doc_get(cluster->fields, "insecure-skip-tls-verify"), false) ||
           *entry_text(user, "client-certificate") || *entry_text(user, "client-certificate-data");
}

static void read_server(struct kubeconfig *config, const struct kubeconfig_entry *cluster,
                        const char *master, bool secure)
{
    struct kubeconfig_files *files = cluster->files;
    const char *server = entry_line(cluster, "server");
    const char *proxy = entry_line(cluster, "proxy-url");

    if (*master)
        files->failed = files->failed || !use_master(config, master, secure, files->error);
    else
        config->server = or_empty(server_url(&config->arena, server, secure));
    if (!*config->server)
        entry_fail(cluster, "server",
                   *server ? "server is no http or https URL" : "no server is set");
    if (*proxy && !has_scheme(proxy, "http") && !has_scheme(proxy, "https") &&
        !has_scheme(proxy, "socks5"))
        entry_fail(cluster, "proxy-url",
                   "proxy-url must start with http://, https:// or socks5://");
    config->proxy_url = proxy;
}

static void read_trust(struct kubeconfig *config, const struct kubeconfig_entry *cluster)
{
    static const char insecure_key[] = "insecure-skip-tls-verify";

    config->authority = entry_pem(cluster, "certificate-authority");
    config->insecure = doc_boolean(entry_field(cluster, insecure_key, DOC_BOOLEAN), false);
    config->tls_server_name = entry_line(cluster, "tls-server-name");
    if (config->insecure && (*config->authority.file || *config->authority.data))
        entry_fail(cluster, insecure_key, "give a certificate authority or %s, not both",
                   insecure_key);
    if (strpbrk(config->tls_server_name, " /?#@"))
        entry_fail(cluster, "tls-server-name", "tls-server-name must be a host's name alone");
}

static void read_context(struct kubeconfig *config, const struct kubeconfig_entry *top,
                         const struct kubeconfig_request *request)
{
    const char *master = or_empty(request->master);
    const char *name =
        *or_empty(request->context) ? request->context : entry_text(top, "current-context");

    if (!*name && !*master)
        entry_fail(top, "current-context", "no current-context is set");

    struct kubeconfig_entry context = entry_find(top, "current-context", ENTRY_CONTEXT, name);
    struct kubeconfig_entry cluster =
        entry_find(&context, "cluster", ENTRY_CLUSTER, entry_text(&context, "cluster"));
    struct kubeconfig_entry user =
        entry_find(&context, "user", ENTRY_USER, entry_text(&context, "user"));

    config->source = arena_printf(&config->arena, "%s%s%s", file_label(context.file),
                                  *name ? ", context " : "", name);
    config->namespace = entry_line(&context, "namespace");
    read_server(config, &cluster, master, has_tls_fields(&cluster, &user));
    if (!has_scheme(config->server, "https"))
        return;
    read_trust(config, &cluster);
    kubeconfig_read_user(config, &user, &cluster);
}

static struct text_list default_paths(struct arena *arena)
{
    const char *listed = or_empty(getenv("KUBECONFIG"));
    const char *home = or_empty(getenv("HOME"));
    struct text_list paths = {0};

    if (*listed)
        return text_split(arena, listed, ':');
    if (*home)
        ARENA_PUSH(arena, &paths, file_join(arena, home, ".kube/config"));
    return paths;
}

static bool load_files(struct kubeconfig *config, const struct kubeconfig_request *request,
                       struct error *error)
{
    struct kubeconfig_files files = {.arena = &config->arena, .error = error};

    if (*or_empty(request->path)) {
        kubeconfig_files_add(&files, request->path, false);
    } else {
        struct text_list paths = default_paths(&config->arena);

        ARRAY_EACH (path, &paths)
            if (**path)
                kubeconfig_files_add(&files, *path, true);
    }
    if (files.failed)
        return false;
    if (!files.top.file)
        return error_set(error, ERROR_NOT_FOUND,
                         "no cluster to connect to: there is no --kubeconfig or --master, no pod's "
                         "service account, and no file at %s",
                         *or_empty(getenv("KUBECONFIG")) ? "$KUBECONFIG" : "~/.kube/config");
    read_context(config, &files.top, request);
    return !files.failed;
}

/* False if this is no pod, or the pod has no token. */
static bool use_service_account(struct kubeconfig *config, const char *folder)
{
    struct arena *arena = &config->arena;
    const char *host = or_empty(getenv("KUBERNETES_SERVICE_HOST"));
    const char *port = or_empty(getenv("KUBERNETES_SERVICE_PORT"));
    const char *token_file = file_join(arena, folder, "token");
    const char *authority = file_join(arena, folder, "ca.crt");
    struct buffer namespace = {0};
    struct error absent;

    if (!*host || !*port || access(token_file, R_OK))
        return false;
    config->source = "in-cluster";
    config->server =
        arena_printf(arena, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    config->token_file = token_file;
    config->authority.file = access(authority, R_OK) ? "" : authority;
    if (kubeconfig_read_token(file_join(arena, folder, "namespace"), &namespace, &absent))
        config->namespace = arena_copy_text(arena, buffer_text(&namespace));
    buffer_deinit(&namespace);
    return true;
}

bool kubeconfig_load(struct kubeconfig *config, const struct kubeconfig_request *request,
                     struct error *error)
{
    const char *folder = or_empty(request->service_account_folder);

    *config = UNSET;
    if (*or_empty(request->path) || *or_empty(request->context))
        return load_files(config, request, error);
    if (*or_empty(request->master)) {
        config->source = "--master";
        return use_master(config, request->master, false, error);
    }
    return use_service_account(config, *folder ? folder : SERVICE_ACCOUNT_FOLDER) ||
           load_files(config, request, error);
}

void kubeconfig_deinit(struct kubeconfig *config)
{
    arena_deinit(&config->arena);
    *config = UNSET;
}
