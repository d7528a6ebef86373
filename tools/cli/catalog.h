/* catalog.h - the commands and their flags, as dispatch, help, the manual and completion see them.
 */
#ifndef TEPHRA_TOOLS_CLI_CATALOG_H
#define TEPHRA_TOOLS_CLI_CATALOG_H

#include "tools/cli/command.h"

#define PROGRAM_SUMMARY "a journaled, drop-in replacement for Volcano's scheduler"

extern const char PROGRAM_DESCRIPTION[];
/* Ends in one without a line. */
extern const struct example PROGRAM_EXAMPLES[];

struct flag_table_list ARRAY_OF(const struct flag_table *);
struct flag_list ARRAY_OF(const struct flag *);

/* NULL if there is none. */
const struct command *catalog_find(const char *name);
/* The first word of every name, once each; with a `group` such as "journal", the second words. */
struct text_list catalog_words(struct arena *arena, const char *group);

/* Every table that the command accepts, bound to the parts of `call`. */
struct flag_binding_list catalog_bind(const struct command *command, struct invocation *call);
/* The tables worth showing. Neighbours with the same title form one section. */
struct flag_table_list catalog_tables(struct arena *arena, const struct command *command);
/* Their flags. */
struct flag_list catalog_flags(struct arena *arena, const struct command *command);

/* "tephra explain KIND/NAME [flags]" */
const char *catalog_usage(struct arena *arena, const struct command *command);
/* "-n, --namespace NS" */
const char *catalog_flag_synopsis(struct arena *arena, const struct flag *flag);
/* Its help, with its default. */
const char *catalog_flag_help(struct arena *arena, const struct flag *flag);

#endif
