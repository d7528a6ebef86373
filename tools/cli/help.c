#include "tools/cli/help.h"

#include "core/base/text.h"
#include "tools/cli/catalog.h"
#include "tools/cli/terminal.h"

#define LINE_WIDTH 80
#define HELP_COLUMN 30

/* Continues the line from `column`, indents to `indent`, and ends the last line. */
static void print_wrapped(struct arena *arena, const char *text, int column, int indent)
{
    struct text_list words = text_split(arena, text, ' ');
    bool fresh = true;

    ARRAY_EACH (word, &words) {
        int length = (int)strlen(*word);

        if (!length)
            continue;
        if (fresh ? column > indent : column + 1 + length > LINE_WIDTH) {
            terminal_newline();
            column = 0;
            fresh = true;
        }
        int gap = fresh ? indent - column : 1;
        terminal_print(STYLE_PLAIN, "%*s%s", gap, "", *word);
        column += gap + length;
        fresh = false;
    }
    terminal_newline();
}

static void print_paragraphs(struct arena *arena, const char *text)
{
    struct text_list paragraphs = text_split(arena, text, '\n');

    ARRAY_EACH (paragraph, &paragraphs)
        if (**paragraph) {
            terminal_newline();
            print_wrapped(arena, *paragraph, 0, 0);
        }
}

static void print_heading(const char *title)
{
    terminal_newline();
    terminal_line(STYLE_BOLD, "%s:", title);
}

static void print_examples(const struct example *examples)
{
    for (size_t i = 0; i < COMMAND_EXAMPLE_LIMIT && examples[i].line; i++) {
        if (!i)
            print_heading("Examples");
        terminal_line(STYLE_DIM, "  # %s", examples[i].purpose);
        terminal_line(STYLE_PLAIN, "  %s", examples[i].line);
    }
}

static void print_commands(const char *prefix)
{
    struct grid grid;

    print_heading("Commands");
    grid_init(&grid, ",");
    grid.indent = 2;
    for (const struct command *const *command = COMMANDS; *command; command++)
        if (text_starts_with((*command)->name, prefix)) {
            grid_add(&grid, STYLE_PLAIN, "%s", (*command)->name);
            grid_add(&grid, STYLE_PLAIN, "%s", (*command)->summary);
        }
    grid_finish(&grid);
}

static void print_table(struct arena *arena, const struct flag_table *table)
{
    const char *unexplained = "";

    for (const struct flag *flag = table->flags; flag < table->flags + table->count; flag++) {
        if (!flag->help) {
            unexplained = arena_printf(arena, "%s --%s", unexplained, flag->name);
            continue;
        }
        const char *synopsis = catalog_flag_synopsis(arena, flag);
        int column = 2 + (int)strlen(synopsis);

        terminal_print(STYLE_PLAIN, "  %s", synopsis);
        if (column + 2 > HELP_COLUMN) {
            terminal_newline();
            column = 0;
        }
        print_wrapped(arena, catalog_flag_help(arena, flag), column, HELP_COLUMN);
    }
    if (*unexplained)
        print_wrapped(arena, unexplained, 0, 2);
}

void help_print_program(struct arena *arena)
{
    terminal_line(STYLE_PLAIN, "Usage: tephra COMMAND [flags]");
    print_paragraphs(arena, PROGRAM_DESCRIPTION);
    print_commands("");
    print_examples(PROGRAM_EXAMPLES);
    print_paragraphs(arena, "\"tephra COMMAND --help\" lists a command's flags, and \"tephra "
                            "--version\" prints the version. Exit status: 0 done, 1 the answer is "
                            "no, 2 the job could not be done.");
}

void help_print_group(struct arena *arena, const char *group)
{
    terminal_line(STYLE_PLAIN, "Usage: tephra %s COMMAND [flags]", group);
    print_commands(arena_printf(arena, "%s ", group));
}

void help_print_command(struct arena *arena, const struct command *command)
{
    struct flag_table_list tables = catalog_tables(arena, command);
    const char *title = "";

    terminal_line(STYLE_PLAIN, "Usage: %s", catalog_usage(arena, command));
    print_paragraphs(arena, arena_printf(arena, "%s.\n%s", command->summary,
                                         command->description ? command->description : ""));
    print_examples(command->examples);
    ARRAY_EACH (table, &tables) {
        if (!text_equal((*table)->title, title))
            print_heading((*table)->title);
        title = (*table)->title;
        print_table(arena, *table);
    }
}
