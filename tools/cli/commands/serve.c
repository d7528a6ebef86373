#include <unistd.h>

#include "core/base/timestamp.h"
#include "tools/api/server.h"
#include "tools/scheduler/http/socket.h"
#include "watchers/system/log.h"

struct serve_options {
    const char *address;
    const char *kubeconfig;
    struct replica_access replicas;
    struct worker_limits limits;
    int64_t reload_period_ms;
};

static const struct flag serve_flags[] = {
    {"listen-address", FLAG_TEXT(struct serve_options, address), .value_name = "HOST:PORT",
     .initial = ":8443", .help = "Where to serve HTTPS"},
    {"tls-cert-file", FLAG_TEXT(struct serve_options, replicas.certificate_file),
     .value_name = "FILE", .required = true, .help = "The certificate, which all replicas share"},
    {"tls-private-key-file", FLAG_TEXT(struct serve_options, replicas.key_file),
     .value_name = "FILE", .required = true, .help = "Its key"},
    {"kubeconfig", FLAG_TEXT(struct serve_options, kubeconfig), .value_name = "FILE",
     .help = "How to reach the API server, outside a pod"},
    {"replica", FLAG_LIST(struct serve_options, replicas.addresses), .value_name = "HOST:PORT",
     .help = "Where a replica serves. Name every one, this one too"},
    {"ca-cert-file", FLAG_TEXT(struct serve_options, replicas.authority_file), .value_name = "FILE",
     .help = "With replicas: the authority of their certificate"},
    {"server-name", FLAG_TEXT(struct serve_options, replicas.server_name), .value_name = "NAME",
     .initial = "tephra-api.volcano-system.svc",
     .help = "With replicas: the name that their certificate must be for"},
    {"max-questions", FLAG_INTEGER(struct serve_options, limits.concurrency), .initial = "3",
     .minimum = 1, .help = "How many are answered at once"},
    {"question-timeout", FLAG_DURATION(struct serve_options, limits.timeout_ms), .initial = "25s",
     .minimum = 1, .help = "How long one may wait for its turn, and how long it may then take"},
    {"question-memory", FLAG_SIZE(struct serve_options, limits.memory_bytes), .initial = "512Mi",
     .minimum = 1 << 20, .help = "How much memory one may take"},
    {"reload-period", FLAG_DURATION(struct serve_options, reload_period_ms), .initial = "1m",
     .minimum = 100, .help = "How often certificates and authorities are read again"},
};

static void pass_on(struct arena *arena, struct text_list *flags, const char *name,
                    const char *value)
{
    if (value)
        ARENA_PUSH(arena, flags, arena_printf(arena, "--%s=%s", name, value));
}

static struct text_list worker_flags_of(const struct invocation *call)
{
    const struct serve_options *options = call->options;
    const struct replica_access *replicas = &options->replicas;
    struct text_list flags = {0};

    ARRAY_EACH (journal, &call->journals)
        pass_on(call->arena, &flags, "journal", *journal);
    ARRAY_EACH (address, &replicas->addresses)
        pass_on(call->arena, &flags, "replica", *address);
    pass_on(call->arena, &flags, "tls-cert-file", replicas->certificate_file);
    pass_on(call->arena, &flags, "tls-private-key-file", replicas->key_file);
    pass_on(call->arena, &flags, "ca-cert-file", replicas->authority_file);
    pass_on(call->arena, &flags, "server-name", replicas->server_name);
    pass_on(call->arena, &flags, "kubeconfig", options->kubeconfig);
    return flags;
}

/* True with what has replaced the trust, or false at a signal. */
static bool await_change(const struct serve_options *options, const struct trust *trust,
                         struct trust *next)
{
    while (!web_wait_for_signal(options->reload_period_ms)) {
        struct error error;

        if (!trust_load(&options->replicas, options->kubeconfig, next, &error))
            log_warning("keeping the certificates and authorities in use: %s", error.message);
        else if (!trust_equal(trust, next))
            return true;
        arena_deinit(&next->arena);
    }
    return false;
}

/* A change of certificates ends every connection, so none keeps a trust that has been withdrawn.
 * The socket stays open meanwhile. */
static bool serve_on(int socket, const struct serve_options *options, struct answer_server *server,
                     struct error *error)
{
    for (bool changed = true; changed;) {
        const struct web_options routes = answer_server_routes(server);
        struct MHD_Daemon *daemon;
        struct trust next;

        server->workers = workers_create(&options->limits);
        if (!web_start(socket, &routes, &daemon, error)) {
            workers_destroy(server->workers);
            return false;
        }
        changed = await_change(options, &server->trust, &next);
        workers_stop(server->workers);
        MHD_stop_daemon(daemon);
        workers_destroy(server->workers);
        if (changed) {
            log_info("a certificate or an authority has changed");
            arena_deinit(&server->trust.arena);
            server->trust = next;
        }
    }
    return true;
}

static bool serve_run(struct invocation *call, struct error *error)
{
    const struct serve_options *options = call->options;
    struct answer_server server = {.journals = call->journals,
                                   .worker_flags = worker_flags_of(call)};
    int socket, port;

    if (options->replicas.addresses.count && !options->replicas.authority_file)
        return error_set(error, ERROR_USAGE, "--replica needs --ca-cert-file");
    log_configure(LOG_FORMAT_TEXT, LOG_LEVEL_INFO);
    web_hold_signals();

    bool ok = trust_load(&options->replicas, options->kubeconfig, &server.trust, error) &&
              socket_listen(options->address, &socket, &port, error);

    if (ok) {
        log_info("serving " API_GROUP " on port %d", port);
        ok = serve_on(socket, options, &server, error);
        close(socket);
    }
    arena_deinit(&server.trust.arena);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", serve_flags);

const struct command serve_command = {
    .name = "serve",
    .summary = "Answer questions through the Kubernetes API",
    .description =
        "It offers explain, jobs, queues, incidents, usage and report to kubectl-tephra, as an "
        "aggregated API. It runs beside each replica of the scheduler, and only reads journals.\n"
        "It believes only the API server's client certificate. Who has rights in one namespace "
        "learns no name from another. tools/deploy/serve.yaml installs it.",
    .examples = {{"Beside a single replica",
                  "tephra serve --tls-cert-file tls.crt --tls-private-key-file tls.key"}},
    .journal = JOURNAL_FLAG_MANY,
    .flags = &table,
    .options_size = sizeof(struct serve_options),
    .lasts = true,
    .run = serve_run,
};
