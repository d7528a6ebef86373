/* completion.c - completion scripts, made from the table of commands so that they cannot drift. */
#include <stdio.h>

#include "core/base/text.h"
#include "tools/cli/catalog.h"

static bool names_a_path(const char *value_name)
{
    return value_name &&
           (strstr(value_name, "FILE") || strstr(value_name, "DIR") || strstr(value_name, "PATH"));
}

static const char *join(struct arena *arena, const struct text_list *words)
{
    const char *joined = "";

    ARRAY_EACH (word, words)
        joined = arena_printf(arena, "%s%s%s", joined, *joined ? " " : "", *word);
    return joined;
}

/* "a|b" as "a b". */
static const char *alternatives(struct arena *arena, const char *text)
{
    struct text_list words = text_split(arena, text, '|');

    return join(arena, &words);
}

/* Operands written as "bash|zsh" are the very words. */
static bool operands_are_words(const struct command *command)
{
    return command->operands &&
           !command->operands[strspn(command->operands, "abcdefghijklmnopqrstuvwxyz|")];
}

/* Calls `put` for each first word that has sub-commands, with those. */
static void put_groups(struct arena *arena, void (*put)(const char *group, const char *words))
{
    struct text_list firsts = catalog_words(arena, NULL);

    ARRAY_EACH (first, &firsts) {
        struct text_list seconds = catalog_words(arena, *first);

        if (seconds.count)
            put(*first, join(arena, &seconds));
    }
}

static void put_bash_value(struct arena *arena, const struct flag *flag)
{
    const char *value = flag_value_name(arena, flag);

    printf("        --%s", flag->name);
    if (flag->letter)
        printf("|-%c", flag->letter);
    if (flag->choices)
        printf(") words='%s' ;;\n", alternatives(arena, value));
    else
        printf(") %s ;;\n", names_a_path(value) ? "files=1" : "return");
}

static void put_bash_command(struct arena *arena, const struct command *command)
{
    struct flag_list flags = catalog_flags(arena, command);

    printf("    '%s '*)\n        case $previous in\n", command->name);
    ARRAY_EACH (flag, &flags)
        if ((*flag)->type != FLAG_TYPE_BOOLEAN && !(*flag)->discard)
            put_bash_value(arena, *flag);
    printf("        *) flags='--help");
    ARRAY_EACH (flag, &flags)
        if (!(*flag)->discard)
            printf(" --%s", (*flag)->name);
    printf("'%s", names_a_path(command->operands) ? " files=1" : "");
    if (operands_are_words(command))
        printf(" words='%s'", alternatives(arena, command->operands));
    puts(" ;;\n        esac ;;");
}

static void put_bash_group(const char *group, const char *words)
{
    printf("    '%s ') words='%s' ;;\n", group, words);
}

static void put_bash(struct arena *arena)
{
    struct text_list firsts = catalog_words(arena, NULL);

    puts("# shellcheck shell=bash\n"
         "_tephra() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}\n"
         "    local words='' flags='' files=''\n"
         "    COMPREPLY=()\n"
         "    # Bash makes three words of --flag=value.\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    [[ $current == = ]] && current=''\n"
         "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in");
    printf("    ' '|'help ') words='%s' flags='--help --version' ;;\n", join(arena, &firsts));
    put_groups(arena, put_bash_group);
    for (const struct command *const *command = COMMANDS; *command; command++)
        put_bash_command(arena, *command);
    puts("    esac\n"
         "    if [[ $current == -* || -z $words$files ]]; then\n"
         "        words=$flags\n"
         "    elif [[ $files ]]; then\n"
         "        compopt -o default\n"
         "    fi\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "}\n"
         "complete -F _tephra tephra");
}

/* Inside single quotes, with a backslash before each of `special`. */
static void put_zsh_text(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void put_zsh_flag(struct arena *arena, const struct flag *flag, const char *spelling)
{
    const char *value = flag_value_name(arena, flag);
    bool repeats = flag->type == FLAG_TYPE_LIST || flag->type == FLAG_TYPE_REPEATED;

    printf(" \\\n            '%s%s[", repeats ? "*" : "", spelling);
    put_zsh_text(flag->help ? flag->help : "", "[]\\:");
    putchar(']');
    if (flag->choices)
        printf(":value:(%s)", alternatives(arena, value));
    else if (*value)
        printf(":value:%s", names_a_path(value) ? "_files" : " ");
    putchar('\'');
}

static void put_zsh_command(struct arena *arena, const struct command *command)
{
    struct flag_list flags = catalog_flags(arena, command);
    int depth = strchr(command->name, ' ') ? 2 : 1;

    printf("    '%s '*)\n        shift %d words\n        (( CURRENT -= %d ))\n"
           "        _arguments '--help[Show help]'",
           command->name, depth, depth);
    ARRAY_EACH (entry, &flags) {
        const struct flag *flag = *entry;
        bool valued = flag->type != FLAG_TYPE_BOOLEAN;

        if (!flag->discard)
            put_zsh_flag(arena, flag, arena_printf(arena, "--%s%s", flag->name, valued ? "=" : ""));
        if (flag->letter)
            put_zsh_flag(arena, flag,
                         arena_printf(arena, "-%c%s", flag->letter, valued ? "+" : ""));
    }
    if (operands_are_words(command))
        printf(" ':operand:(%s)'", alternatives(arena, command->operands));
    else if (command->operands)
        printf(" '*:operand:%s'", names_a_path(command->operands) ? "_files" : " ");
    puts(" ;;");
}

static void put_zsh_group(const char *group, const char *words)
{
    printf("    '%s ') compadd %s ;;\n", group, words);
}

static void put_zsh(struct arena *arena)
{
    struct text_list firsts = catalog_words(arena, NULL);

    puts("#compdef tephra\n_tephra() {\n    case \"${words[2,CURRENT-1]} \" in");
    printf("    ' '|'help ') compadd %s ;;\n", join(arena, &firsts));
    put_groups(arena, put_zsh_group);
    for (const struct command *const *command = COMMANDS; *command; command++)
        put_zsh_command(arena, *command);
    puts("    esac\n}\n"
         "# Loaded from fpath, this file is the function; sourced, it only registers it.\n"
         "if [[ $funcstack[1] == _tephra ]]; then _tephra \"$@\"; else compdef _tephra tephra; fi");
}

static bool completion_run(struct invocation *call, struct error *error)
{
    const char *shell = call->operands.items[0];

    if (text_equal(shell, "bash"))
        put_bash(call->arena);
    else if (text_equal(shell, "zsh"))
        put_zsh(call->arena);
    else
        return error_set(error, ERROR_USAGE, "\"%.200s\" is not bash or zsh", shell);
    return true;
}

const struct command completion_command = {
    .name = "completion",
    .summary = "Print a shell's completion script",
    .examples = {{"Complete commands and flags in this shell", "source <(tephra completion bash)"}},
    .operands = "bash|zsh",
    .minimum_operands = 1,
    .maximum_operands = 1,
    .run = completion_run,
};
