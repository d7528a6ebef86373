/* manual.c - the man page, made from the table of commands so that the two cannot disagree. */
#include <stdio.h>

#include "core/base/text.h"
#include "tools/cli/catalog.h"

/* Prints one line of text. The leading \& keeps a first dot from being read as a request. */
static void put_text(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        switch (*text) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '~':
            fputs("\\(ti", stdout);
            break;
        default:
            putchar(*text);
        }
    }
    putchar('\n');
}

static void put_paragraphs(struct arena *arena, const char *text)
{
    struct text_list paragraphs = text_split(arena, text, '\n');

    ARRAY_EACH (paragraph, &paragraphs)
        if (**paragraph) {
            puts(".PP");
            put_text(*paragraph);
        }
}

static void put_entry(const char *term, const char *meaning)
{
    puts(".TP\n.B");
    put_text(term);
    put_text(meaning);
}

static void put_examples(struct arena *arena, const struct example *examples)
{
    for (size_t i = 0; i < COMMAND_EXAMPLE_LIMIT && examples[i].line; i++) {
        puts(".PP");
        put_text(arena_printf(arena, "%s:", examples[i].purpose));
        puts(".RS\n.EX");
        put_text(examples[i].line);
        puts(".EE\n.RE");
    }
}

static void put_flags(struct arena *arena, const struct command *command)
{
    struct flag_table_list tables = catalog_tables(arena, command);
    const char *title = "";

    ARRAY_EACH (table, &tables) {
        if (!text_equal((*table)->title, title))
            printf(".PP\n.I \"%s\"\n.PP\n", (*table)->title);
        title = (*table)->title;
        for (size_t i = 0; i < (*table)->count; i++) {
            const struct flag *flag = &(*table)->flags[i];

            if (flag->help)
                put_entry(catalog_flag_synopsis(arena, flag), catalog_flag_help(arena, flag));
            else
                put_text(arena_printf(arena, "--%s", flag->name));
        }
    }
}

static void put_command(struct arena *arena, const struct command *command)
{
    puts(".SS");
    put_text(catalog_usage(arena, command));
    put_text(arena_printf(arena, "%s.", command->summary));
    if (command->description)
        put_paragraphs(arena, command->description);
    put_examples(arena, command->examples);
    put_flags(arena, command);
}

static void put_conventions(struct arena *arena)
{
    puts(".SH VALUES");
    put_text("A flag takes its value after = or as the next word; a switch only after =.");
    put_entry("DURATION", "Such as 250ms, 90s, 1h30m or 7d.");
    put_entry("SIZE", "Such as 500Mi, 10Gi or 2G.");
    put_entry("TIME", "RFC 3339, a date (its start, in UTC), or a duration ago.");
    puts(".SH EXIT STATUS");
    put_entry("0", "Done.");
    put_entry("1", "The answer is no: a replay differs, a journal is damaged, a conf is invalid.");
    put_entry("2", "The job could not be done: wrong usage, unreadable input, failed I/O.");
    puts(".SH ENVIRONMENT");
    put_entry("TEPHRA_JOURNAL", "The default of --journal.");
    put_entry("NO_COLOR", "If not empty, a terminal gets no colour.");
    puts(".SH EXAMPLES");
    put_examples(arena, PROGRAM_EXAMPLES);
}

static bool manual_run(struct invocation *call, struct error *error)
{
    (void)error;
    printf(".TH TEPHRA 1 \"\" \"tephra %s\" \"User Commands\"\n", TEPHRA_VERSION);
    /* A hyphenated flag could not be copied. The macros restore hyphenation from HY. */
    puts(".nr HY 0\n.nh\n.ad l");
    puts(".SH NAME\ntephra \\- " PROGRAM_SUMMARY);
    puts(".SH SYNOPSIS\n.B tephra\n.I COMMAND\n.RI [ flags ]");
    puts(".SH DESCRIPTION");
    put_paragraphs(call->arena, PROGRAM_DESCRIPTION);
    puts(".SH COMMANDS");
    for (const struct command *const *command = COMMANDS; *command; command++)
        put_command(call->arena, *command);
    put_conventions(call->arena);
    return true;
}

const struct command manual_command = {
    .name = "manual",
    .summary = "Print the man page",
    .examples = {{"Read it without installing it", "tephra manual | man -l -"}},
    .run = manual_run,
};
