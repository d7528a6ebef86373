/* csv.h - RFC 4180 rows in UTF-8. A text that a spreadsheet would run as a formula gets a leading
 * apostrophe, and so does one that begins with an apostrophe: removing one undoes it. */
#ifndef TEPHRA_TOOLS_CLI_HISTORY_CSV_H
#define TEPHRA_TOOLS_CLI_HISTORY_CSV_H

#include "core/base/array.h"
#include "core/base/doc.h"

/* Each appends one line. */
void csv_write_header(struct buffer *out, const struct text_list *columns);
/* An absent field is empty, and a list or a map is JSON. */
void csv_write_row(struct buffer *out, const struct text_list *columns, const struct doc *row);

#endif
