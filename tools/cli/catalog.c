#include "tools/cli/catalog.h"

#include "core/base/text.h"
#include "tools/cli/scheduler_flags.h"

#define COMMAND(name) extern const struct command name##_command;
#include "tools/cli/commands/list.h"
#undef COMMAND

const struct command *const COMMANDS[] = {
#define COMMAND(name) &name##_command,
#include "tools/cli/commands/list.h"
#undef COMMAND
    NULL,
};

const char TEPHRA_VERSION[] = PROJECT_VERSION;

const char PROGRAM_DESCRIPTION[] =
    "tephra schedules Kubernetes batch jobs as vc-scheduler does. Every event that it sees and "
    "every decision that it makes goes into a journal first, so it restarts safely, replays any "
    "cycle byte for byte, and can say why a job waits or who evicted it.\n"
    "With flags and no command, \"run\" is meant, so vc-scheduler's arguments work unchanged.";

const struct example PROGRAM_EXAMPLES[] = {
    {"Schedule manifests without a cluster", "tephra simulate cluster.yaml --journal demo"},
    {"Ask why a job is pending", "tephra explain job/train -n ml --journal demo"},
    {"List the evictions", "tephra export --type evict --journal demo"},
    {"Watch a real cluster, and write nothing to it",
     "tephra run --dry-run --kubeconfig ~/.kube/config --journal shadow"},
    {NULL, NULL},
};

static const struct flag journal_flag[] = {
    {"journal", FLAG_REPEATED(struct invocation, journals), .value_name = "DIR",
     .help = "The journal's directory (default $TEPHRA_JOURNAL)"},
};
static const struct flag journals_flag[] = {
    {"journal", FLAG_REPEATED(struct invocation, journals), .value_name = "DIR",
     .help =
         "A journal, or a folder of them such as an archive; may repeat (default $TEPHRA_JOURNAL)"},
};
static const struct flag output_flag[] = {
    {"output", FLAG_CHOICE(struct invocation, output, "text", "json"), .letter = 'o',
     .initial = "text", .help = "Print for people, or for programs"},
};

static const struct flag_table journal_table = FLAG_TABLE("Flags", journal_flag);
static const struct flag_table journals_table = FLAG_TABLE("Flags", journals_flag);
static const struct flag_table output_table = FLAG_TABLE("Flags", output_flag);

const struct command *catalog_find(const char *name)
{
    for (const struct command *const *command = COMMANDS; *command; command++)
        if (text_equal((*command)->name, name))
            return *command;
    return NULL;
}

struct text_list catalog_words(struct arena *arena, const char *group)
{
    struct text_list found = {0};

    for (const struct command *const *command = COMMANDS; *command; command++) {
        struct text_list words = text_split(arena, (*command)->name, ' ');

        if (!group && !text_list_has(&found, words.items[0]))
            ARENA_PUSH(arena, &found, words.items[0]);
        if (group && words.count == 2 && text_equal(words.items[0], group))
            ARENA_PUSH(arena, &found, words.items[1]);
    }
    return found;
}

static struct flag_binding_list bind_tables(const struct command *command, struct invocation *call,
                                            size_t scheduler_tables)
{
    struct flag_binding_list bindings = {0};
    bool many = command->journal == JOURNAL_FLAG_MANY;

    if (command->journal)
        ARENA_PUSH(call->arena, &bindings,
                   (struct flag_binding){many ? &journals_table : &journal_table, call});
    if (command->output)
        ARENA_PUSH(call->arena, &bindings, (struct flag_binding){&output_table, call});
    if (command->flags)
        ARENA_PUSH(call->arena, &bindings, (struct flag_binding){command->flags, call->options});
    for (size_t i = 0; command->scheduler && i < scheduler_tables && SCHEDULER_FLAG_TABLES[i]; i++)
        ARENA_PUSH(call->arena, &bindings,
                   (struct flag_binding){SCHEDULER_FLAG_TABLES[i], call->scheduler});
    return bindings;
}

struct flag_binding_list catalog_bind(const struct command *command, struct invocation *call)
{
    return bind_tables(command, call, SIZE_MAX);
}

struct flag_table_list catalog_tables(struct arena *arena, const struct command *command)
{
    bool live = command->scheduler == SCHEDULER_FLAGS_LIVE;
    struct invocation call = {.arena = arena};
    struct flag_binding_list bindings =
        bind_tables(command, &call, live ? SIZE_MAX : SCHEDULER_DECIDING_TABLES);
    struct flag_table_list tables = {0};

    ARRAY_EACH (binding, &bindings)
        ARENA_PUSH(arena, &tables, binding->table);
    return tables;
}

struct flag_list catalog_flags(struct arena *arena, const struct command *command)
{
    struct flag_table_list tables = catalog_tables(arena, command);
    struct flag_list flags = {0};

    ARRAY_EACH (table, &tables)
        for (size_t i = 0; i < (*table)->count; i++)
            ARENA_PUSH(arena, &flags, &(*table)->flags[i]);
    return flags;
}

const char *catalog_usage(struct arena *arena, const struct command *command)
{
    struct flag_list flags = catalog_flags(arena, command);
    const char *usage = arena_printf(arena, "tephra %s", command->name);

    if (command->operands)
        usage = arena_printf(arena, "%s %s", usage, command->operands);
    ARRAY_EACH (flag, &flags)
        if ((*flag)->required)
            usage = arena_printf(arena, "%s --%s %s", usage, (*flag)->name,
                                 flag_value_name(arena, *flag));
    return flags.count ? arena_printf(arena, "%s [flags]", usage) : usage;
}

const char *catalog_flag_synopsis(struct arena *arena, const struct flag *flag)
{
    const char *value = flag_value_name(arena, flag);

    return arena_printf(arena, "%s--%s%s%s",
                        flag->letter ? arena_printf(arena, "-%c, ", flag->letter) : "", flag->name,
                        *value ? " " : "", value);
}

const char *catalog_flag_help(struct arena *arena, const struct flag *flag)
{
    const char *help = flag->help ? flag->help : "";

    if (!flag->initial || !*flag->initial)
        return help;
    return arena_printf(arena, "%s (default %s)", help, flag->initial);
}
