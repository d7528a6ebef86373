/* tables.h - lists of maps as aligned tables. */
#ifndef TEPHRA_TOOLS_CLI_EXPLAIN_TABLES_H
#define TEPHRA_TOOLS_CLI_EXPLAIN_TABLES_H

#include "core/base/doc.h"

/* For people: a field that ends in _ms or _us is a duration. "" if it is absent. */
const char *cell_text(struct arena *arena, const struct doc *map, const char *key);

/* `columns` is a comma list of HEADING=field, with the alignment of grid_init(). A column that is
 * empty throughout is left out, and so is the whole of an empty table. With a title, the table is
 * set off and indented. */
void table_print(struct arena *arena, const char *title, const struct doc *rows,
                 const char *columns);
/* The same, but of a long list only the beginning and the end. */
void table_print_abridged(struct arena *arena, const char *title, const struct doc *rows,
                          const char *columns);

#endif
