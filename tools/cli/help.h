/* help.h - what --help prints. */
#ifndef TEPHRA_TOOLS_CLI_HELP_H
#define TEPHRA_TOOLS_CLI_HELP_H

#include "tools/cli/command.h"

void help_print_program(struct arena *arena);
/* `group` is a first word that has sub-commands, such as "journal". */
void help_print_group(struct arena *arena, const char *group);
void help_print_command(struct arena *arena, const struct command *command);

#endif
