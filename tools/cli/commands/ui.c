/* Other users of the machine can reach 127.0.0.1 too, and so can any page in the browser. So every
 * path begins with a secret that only the terminal shows. */
#include <openssl/crypto.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "journal/reader.h"
#include "tools/api/remote.h"
#include "tools/api/workers.h"
#include "tools/cli/report/page.h"
#include "tools/scheduler/http/socket.h"

#define SECRET_BYTES 16

struct ui_options {
    int64_t port;
    const char *namespace;
};

static const struct flag ui_flags[] = {
    {"port", FLAG_INTEGER(struct ui_options, port), .help = "On 127.0.0.1 (default: a free one)"},
    {"namespace", FLAG_TEXT(struct ui_options, namespace), .letter = 'n', .value_name = "NS",
     .help = "Show only this namespace's jobs"},
};

struct ui_server {
    const char *prefix; /* /SECRET/ */
    struct workers *workers;
    struct text_list worker_flags;
};

static void route(void *context, const struct web_request *request, struct web_reply *reply)
{
    const struct ui_server *server = context;
    const size_t length = strlen(server->prefix);

    if (strlen(request->path) < length || CRYPTO_memcmp(request->path, server->prefix, length)) {
        web_fail(reply, MHD_HTTP_FORBIDDEN, "open the whole address that \"tephra ui\" printed");
        return;
    }

    const char *name = request->path + length;

    if (!*name) {
        reply->type = "text/html; charset=utf-8";
        report_page_write(&reply->body, NULL);
    } else if (text_equal(name, "report") || text_equal(name, "explain")) {
        workers_answer(server->workers, name, api_question_find(name), &server->worker_flags,
                       request, reply);
    } else {
        web_fail(reply, MHD_HTTP_NOT_FOUND, "there is no such page");
    }
}

static struct text_list worker_flags_of(const struct invocation *call)
{
    const struct ui_options *options = call->options;
    const struct remote *remote = call->remote;
    const char *namespace = remote ? remote->namespace : options->namespace;
    struct arena *arena = call->arena;
    struct text_list flags = {0};

    ARRAY_EACH (journal, &call->journals)
        ARENA_PUSH(arena, &flags, arena_printf(arena, "--journal=%s", *journal));
    if (namespace)
        ARENA_PUSH(arena, &flags, arena_printf(arena, "--namespace=%s", namespace));
    if (remote)
        ARENA_PUSH(arena, &flags, "--through-api");
    if (remote && remote->all_namespaces)
        ARENA_PUSH(arena, &flags, "--all-namespaces");
    if (remote && remote->kubeconfig)
        ARENA_PUSH(arena, &flags, arena_printf(arena, "--kubeconfig=%s", remote->kubeconfig));
    if (remote && remote->context)
        ARENA_PUSH(arena, &flags, arena_printf(arena, "--context=%s", remote->context));
    return flags;
}

static const char *secret_prefix(struct arena *arena)
{
    unsigned char secret[SECRET_BYTES];
    const char *digits = "";

    ASSERT(getrandom(secret, sizeof(secret), 0) == (ssize_t)sizeof(secret));
    for (size_t i = 0; i < sizeof(secret); i++)
        digits = arena_printf(arena, "%s%02x", digits, secret[i]);
    return arena_printf(arena, "/%s/", digits);
}

static bool check_journals(const struct invocation *call, struct error *error)
{
    ARRAY_EACH (journal, &call->journals) {
        struct journal_reader *reader;

        if (!journal_reader_open(*journal, &reader, error))
            return false;
        journal_reader_close(reader);
    }
    return true;
}

static bool ui_run(struct invocation *call, struct error *error)
{
    static const struct worker_limits limits = {.concurrency = 2, .timeout_ms = 10 * MINUTE_MS};
    const struct ui_options *options = call->options;
    struct ui_server server = {secret_prefix(call->arena), NULL, worker_flags_of(call)};
    const struct web_options routes = {.handle = route, .context = &server};
    struct MHD_Daemon *daemon;
    int socket, port;

    web_hold_signals();
    if (!check_journals(call, error) ||
        !socket_listen(arena_printf(call->arena, "127.0.0.1:%lld", (long long)options->port),
                       &socket, &port, error))
        return false;
    server.workers = workers_create(&limits);

    const bool ok = web_start(socket, &routes, &daemon, error);

    if (ok) {
        printf("Open http://127.0.0.1:%d%s in a browser. Ctrl-C ends it.\n", port, server.prefix);
        fflush(stdout);
        while (!web_wait_for_signal(HOUR_MS))
            continue;
        workers_stop(server.workers);
        MHD_stop_daemon(daemon);
    }
    workers_destroy(server.workers);
    close(socket);
    return ok;
}

static const struct flag_table table = FLAG_TABLE("Flags", ui_flags);

const struct command ui_command = {
    .name = "ui",
    .summary = "Serve the report's page, live, on 127.0.0.1",
    .description = "It prints an address with a secret in it. The page follows the journal, and "
                   "shows what explain says about the job that is selected. As \"kubectl tephra "
                   "ui\" it asks the cluster instead.",
    .examples = {{"Watch a journal", "tephra ui --journal /var/lib/tephra/journal"}},
    .journal = JOURNAL_FLAG_MANY,
    .flags = &table,
    .options_size = sizeof(struct ui_options),
    .lasts = true,
    .run = ui_run,
};
