/* command.c - from the words of a command line to an exit status. */
#include "tools/cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "core/base/text.h"
#include "tools/api/remote.h"
#include "tools/cli/catalog.h"
#include "tools/cli/help.h"
#include "tools/cli/scheduler_flags.h"
#include "watchers/system/allocator.h"
#include "watchers/system/clock.h"
#include "watchers/system/log.h"

struct command_request {
    const struct command *command; /* NULL until one is named. */
    const char *group;             /* A first word with sub-commands. */
    struct text_list words;        /* Those after the name. */
    bool help;
};

bool invocation_has_flag(const struct invocation *call, const char *name)
{
    return text_list_has(&call->given, name);
}

static const char *next_name(struct text_list *words)
{
    if (!words->count || words->items[0][0] == '-')
        return NULL;
    words->count--;
    return *words->items++;
}

static bool has_word(const struct text_list *words, const char *wanted)
{
    ARRAY_EACH (word, words) {
        if (text_equal(*word, "--"))
            break;
        if (text_equal(*word, wanted))
            return true;
    }
    return false;
}

static bool refuse_name(struct arena *arena, const char *group, const char *name,
                        struct error *error)
{
    struct text_list names = catalog_words(arena, group);
    const char *prefix = group ? arena_printf(arena, "%s ", group) : "";

    /* "verify" for "journal verify". */
    for (const struct command *const *command = COMMANDS; !group && *command; command++) {
        const char *space = strchr((*command)->name, ' ');

        if (space && text_equal(space + 1, name))
            return error_set(error, ERROR_USAGE, "unknown command \"%s\"; did you mean %s?", name,
                             (*command)->name);
    }
    return error_set(error, ERROR_USAGE, "unknown command \"%s%.200s\"%s", prefix, name,
                     flags_suggest(arena, prefix, name, &names));
}

static bool read_name(struct arena *arena, struct command_request *request, struct error *error)
{
    const char *first = next_name(&request->words);

    request->help = has_word(&request->words, "--help") || has_word(&request->words, "-help") ||
                    has_word(&request->words, "-h") || (!first && !request->words.count);
    if (first && text_equal(first, "help")) {
        request->help = true;
        first = next_name(&request->words);
    }
    if (!first && request->help)
        return true;
    if (!first)
        first = "run";

    request->command = catalog_find(first);
    if (request->command)
        return true;

    struct text_list seconds = catalog_words(arena, first);
    if (!seconds.count)
        return refuse_name(arena, NULL, first, error);
    request->group = first;

    const char *second = next_name(&request->words);
    if (!second)
        return request->help ||
               error_set(error, ERROR_USAGE, "\"%s\" needs a command after it, such as \"%s %s\"",
                         first, first, seconds.items[0]);
    request->command = catalog_find(arena_printf(arena, "%s %s", first, second));
    return request->command || refuse_name(arena, first, second, error);
}

/* vc-scheduler ignores operands, and its chart passes one. But `tephra --journal DIR export` must
 * not start to schedule a cluster. */
static bool ignore_operands(struct invocation *call, struct error *error)
{
    struct text_list names = catalog_words(call->arena, NULL);

    ARRAY_EACH (operand, &call->operands) {
        if (text_list_has(&names, *operand) || text_equal(*operand, "help"))
            return error_set(error, ERROR_USAGE, "the command \"%s\" must come before the flags",
                             *operand);
        log_info("ignoring the argument \"%s\"", *operand);
    }
    call->operands.count = 0;
    return true;
}

static bool check_operands(const struct command *command, const struct invocation *call,
                           struct error *error)
{
    bool boolean;

    if (call->operands.count < command->minimum_operands)
        return error_set(error, ERROR_USAGE, "\"%s\" needs %s", command->name, command->operands);
    if (call->operands.count <= command->maximum_operands)
        return true;

    const char *extra = call->operands.items[command->maximum_operands];
    return error_set(error, ERROR_USAGE, "unexpected argument \"%.200s\"%s", extra,
                     strlen(extra) > 1 && text_to_boolean(extra, &boolean)
                         ? "; a switch takes its value after \"=\""
                         : "");
}

static bool choose_journal(const struct command *command, struct invocation *call,
                           struct error *error)
{
    const char *inherited = getenv("TEPHRA_JOURNAL");

    if (!command->journal)
        return true;
    if (call->remote)
        return !call->journals.count ||
               error_set(error, ERROR_USAGE, "kubectl asks the cluster; for --journal, run tephra");
    if (!call->journals.count && inherited && *inherited)
        ARENA_PUSH(call->arena, &call->journals, inherited);
    if (text_list_has(&call->journals, ""))
        return error_set(error, ERROR_USAGE, "--journal is empty");
    if (call->journals.count > 1 && command->journal != JOURNAL_FLAG_MANY)
        return error_set(error, ERROR_USAGE, "\"%s\" takes only one --journal", command->name);
    if (call->journals.count)
        call->journal = call->journals.items[0];
    return call->journal || command->journal == JOURNAL_FLAG_OPTIONAL ||
           error_set(error, ERROR_USAGE, "give --journal DIR, or set TEPHRA_JOURNAL");
}

static bool prepare(const struct command *command, const struct text_list *words,
                    struct invocation *call, struct error *error)
{
    bool live = command->scheduler == SCHEDULER_FLAGS_LIVE;
    struct flag_result result;

    call->now_ms = clock_wall_ms();
    call->options = arena_allocate(call->arena, 1, MAXIMUM(command->options_size, 1));
    if (command->scheduler)
        call->scheduler = scheduler_options_create(call->arena, live);

    struct flag_binding_list bindings = catalog_bind(command, call);
    if (!flags_parse(call->arena, &bindings, words, call->now_ms, &result, error))
        return false;
    call->operands = result.operands;
    call->given = result.given;

    if (command->scheduler &&
        !scheduler_options_finish(call->arena, call->scheduler, &call->given, error))
        return false;
    if (live) {
        /* A peer that hangs up must not end a daemon. */
        signal(SIGPIPE, SIG_IGN);
        if (!ignore_operands(call, error))
            return false;
    }
    return check_operands(command, call, error) && choose_journal(command, call, error);
}

static bool wants_version(const struct text_list *words)
{
    return has_word(words, "--version") || has_word(words, "-version") ||
           has_word(words, "--version=true") ||
           (words->count == 1 && text_equal(words->items[0], "version"));
}

static bool find_answer(const struct command *command, struct invocation *call, struct doc *answer,
                        struct error *error)
{
    if (!command->answer)
        return error_set(error, ERROR_USAGE, "\"%s\" needs a journal at hand", command->name);
    return call->remote ? remote_answer(command, call, answer, error)
                        : command->answer(call, answer, error);
}

bool command_answer(const struct command *command, const struct text_list *words,
                    const struct remote *remote, struct arena *arena, struct doc *answer,
                    struct error *error)
{
    struct invocation call = {.arena = arena, .remote = remote};

    return prepare(command, words, &call, error) && find_answer(command, &call, answer, error);
}

static bool run(const struct command *command, struct invocation *call, struct error *error)
{
    struct doc answer = {0};

    if (!command->lasts)
        allocator_prefer_speed();
    if (command->run)
        return command->run(call, error);
    return find_answer(command, call, &answer, error) && command->print(call, &answer, error);
}

static bool serve(struct command_request *request, struct invocation *call, struct error *error)
{
    if (wants_version(&request->words)) {
        printf("tephra %s (rules revision %d)\n", TEPHRA_VERSION, RULES_REVISION);
        return true;
    }
    if (!read_name(call->arena, request, error))
        return false;
    if (!request->help)
        return prepare(request->command, &request->words, call, error) &&
               run(request->command, call, error);

    if (request->command)
        help_print_command(call->arena, request->command);
    else if (request->group)
        help_print_group(call->arena, request->group);
    else
        help_print_program(call->arena);
    return true;
}

static enum exit_status report(const struct command_request *request, const struct invocation *call,
                               const struct error *error)
{
    const char *topic = request->command ? request->command->name : request->group;

    /* What was printed comes first, where both streams go to one place. */
    fflush(stdout);
    if (error->kind == ERROR_USAGE)
        log_error("%s (see \"tephra %s%s--help\")", error->message, topic ? topic : "",
                  topic ? " " : "");
    else
        log_error("%s", error->message);
    return call->answer_is_no || error->kind == ERROR_CORRUPT ? EXIT_STATUS_NO : EXIT_STATUS_FAILED;
}

static bool flush_output(void)
{
    errno = 0;
    if (!fflush(stdout) && !ferror(stdout))
        return true;
    log_error("cannot write to standard output%s%s", errno ? ": " : "",
              errno ? strerror(errno) : "");
    return false;
}

enum exit_status command_main(const struct text_list *words, const struct remote *remote)
{
    struct arena arena = {0};
    struct command_request request = {.words = *words};
    struct invocation call = {.arena = &arena, .remote = remote};
    struct error error = {0};
    enum exit_status status;

    if (!serve(&request, &call, &error))
        status = report(&request, &call, &error);
    else if (!flush_output())
        status = EXIT_STATUS_FAILED;
    else
        status = call.answer_is_no ? EXIT_STATUS_NO : EXIT_STATUS_DONE;
    arena_deinit(&arena);
    return status;
}
