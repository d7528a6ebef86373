#include "tools/api/remote.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/api/client.h"
#include "tools/api/questions.h"
#include "tools/cli/catalog.h"
#include "tools/cli/terminal.h"
#include "watchers/kube/api.h"
#include "watchers/system/log.h"

/* Beyond the minute after which the API server gives up. */
#define ANSWER_TIMEOUT_MS (70 * SECOND_MS)

/* In a pod, kubectl uses the service account only if there is no kubeconfig. */
static bool has_kubeconfig(struct arena *arena)
{
    const char *files = getenv("KUBECONFIG");
    const char *home = getenv("HOME");

    return (files && *files) ||
           (home && !access(arena_printf(arena, "%s/.kube/config", home), F_OK));
}

/* Empty for the whole cluster. */
static const char *namespace_asked(const struct api_question *question,
                                   const struct invocation *call, const struct kubeconfig *config)
{
    const struct remote *remote = call->remote;
    struct text_list parts = {0};

    if (!question->view || remote->all_namespaces)
        return "";
    if (remote->namespace)
        return remote->namespace;
    ARRAY_EACH (operand, &call->operands) {
        const struct text_list more = text_split(call->arena, *operand, '/');

        ARRAY_EACH (part, &more)
            ARENA_PUSH(call->arena, &parts, *part);
    }
    if (parts.count == 3) /* KIND/NAMESPACE/NAME */
        return parts.items[1];
    return *config->namespace ? config->namespace : "default";
}

static bool ask(struct blocking_client *client, const struct api_question *question,
                struct invocation *call, struct doc *answer, struct error *error)
{
    const struct kubeconfig_request from = {
        .path = call->remote->kubeconfig,
        .context = call->remote->context,
        .service_account_folder = has_kubeconfig(call->arena) ? "/dev/null" : NULL,
    };
    const char *url;

    if (!client_log_in(client, &from, error) ||
        !api_question_url(question, call, namespace_asked(question, call, &client->config), &url,
                          error))
        return false;
    if (client_call_api(client, url, NULL, ANSWER_TIMEOUT_MS, call->arena, answer, error))
        return true;
    if (client->status == STATUS_NOT_FOUND && !doc_path(answer, "details.group"))
        return error_set(error, ERROR_NOT_FOUND,
                         "%s has no API " API_GROUP ": \"tephra serve\" is not installed there",
                         client->config.server);
    if (client->status == STATUS_FORBIDDEN || doc_path(answer, "details.group") || !client->status)
        return false;
    return error_wrap(error, "the API server did not reach \"tephra serve\"");
}

bool remote_answer(const struct command *command, struct invocation *call, struct doc *answer,
                   struct error *error)
{
    struct blocking_client client;

    client_init(&client);

    const bool ok = ask(&client, api_question_find(command->name), call, answer, error);
    const int64_t unreachable = doc_integer(doc_get(answer, "unreachable_journals"), 0);

    client_deinit(&client);
    if (ok && unreachable)
        log_warning("part of the history may be lacking: %" PRId64 " of the replicas' journals %s "
                    "out of reach",
                    unreachable, unreachable == 1 ? "is" : "are");
    return ok;
}

/* The command line. */

static const char PLUGIN_FLAGS[] =
    "Flags of every command under kubectl, which has no --journal:\n"
    "  -n, --namespace NS    The namespace to ask about (default: the context's)\n"
    "  -A, --all-namespaces  Ask about the whole cluster, which needs a cluster role\n"
    "  --kubeconfig FILE     As for kubectl\n"
    "  --context NAME        As for kubectl\n";

static const struct flag remote_flags[] = {
    {"namespace", FLAG_TEXT(struct remote, namespace), .letter = 'n'},
    {"all-namespaces", FLAG_BOOLEAN(struct remote, all_namespaces), .letter = 'A'},
    {"kubeconfig", FLAG_TEXT(struct remote, kubeconfig)},
    {"context", FLAG_TEXT(struct remote, context)},
};

/* How many words one of those flags takes if it begins with this one; else 0. */
static uint32_t remote_flag_words(const char *word)
{
    for (const struct flag *flag = remote_flags; flag < remote_flags + COUNT_OF(remote_flags);
         flag++) {
        const bool is_long = text_starts_with(word, "--") && text_starts_with(word + 2, flag->name);
        const bool is_short = flag->letter && word[0] == '-' && word[1] == flag->letter;
        const size_t length = is_long ? 2 + strlen(flag->name) : 2;

        if (is_short || (is_long && (!word[length] || word[length] == '=')))
            return word[length] || flag->type == FLAG_TYPE_BOOLEAN ? 1 : 2;
    }
    return 0;
}

/* kubectl's flags may stand anywhere, also before the command. */
static bool split_words(struct arena *arena, const struct text_list *words, struct remote *remote,
                        struct text_list *rest, struct error *error)
{
    static const struct flag_table table = FLAG_TABLE("Flags", remote_flags);
    struct flag_binding binding = {&table, remote};
    struct text_list own = {0};
    struct flag_result result;
    uint32_t left = 0;

    ARRAY_EACH (word, words) {
        left = left || text_list_has(rest, "--") ? left : remote_flag_words(*word);
        ARENA_PUSH(arena, left ? &own : rest, *word);
        left -= left > 0;
    }
    return flags_parse(arena, &(struct flag_binding_list){&binding, 1, 1}, &own, 0, &result, error);
}

static void print_help(void)
{
    struct grid grid;

    printf("Ask the cluster's scheduler, with your own kubeconfig and rights.\n\n"
           "Usage:\n  kubectl tephra COMMAND [flags]\n\nCommands:\n");
    grid_init(&grid, ",");
    grid.indent = 2;
    for (const struct command *const *command = COMMANDS; *command; command++)
        if (api_question_find((*command)->name) || text_equal((*command)->name, "ui")) {
            grid_add(&grid, STYLE_PLAIN, "%s", (*command)->name);
            grid_add(&grid, STYLE_PLAIN, "%s", (*command)->summary);
        }
    grid_finish(&grid);
    printf("\n%s\nExample:\n  kubectl tephra explain job/train -n ml\n", PLUGIN_FLAGS);
}

static enum exit_status dispatch(const struct text_list *words, const struct remote *remote)
{
    const uint32_t skipped = words->count && text_equal(words->items[0], "help");
    const char *name = words->count > skipped ? words->items[skipped] : "--help";

    if (text_equal(name, "--help") || text_equal(name, "-h")) {
        print_help();
        return EXIT_STATUS_DONE;
    }
    if (!api_question_find(name) && !text_equal(name, "ui") && !text_equal(name, "version") &&
        !text_equal(name, "--version")) {
        log_error("\"%.200s\" is no command under kubectl (see \"kubectl tephra --help\")", name);
        return EXIT_STATUS_FAILED;
    }

    const enum exit_status status = command_main(words, remote);

    if (skipped || text_list_has(words, "--help") || text_list_has(words, "-h"))
        printf("\n%s", PLUGIN_FLAGS);
    return status;
}

enum exit_status plugin_main(const struct text_list *words)
{
    enum exit_status status = EXIT_STATUS_FAILED;
    struct arena arena = {0};
    struct remote remote = {0};
    struct text_list rest = {0};
    struct error error;

    if (split_words(&arena, words, &remote, &rest, &error))
        status = dispatch(&rest, &remote);
    else
        log_error("%s (see \"kubectl tephra --help\")", error.message);
    arena_deinit(&arena);
    return status;
}
