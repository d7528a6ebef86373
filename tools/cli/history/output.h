/* output.h - what the commands that read a journal share in printing. */
#ifndef TEPHRA_TOOLS_CLI_HISTORY_OUTPUT_H
#define TEPHRA_TOOLS_CLI_HISTORY_OUTPUT_H

#include "replay/history/history.h"
#include "tools/cli/terminal.h"

/* Indented, with a final newline, on standard output. */
void output_json(const struct doc *doc);
/* Writes the buffer to standard output, and clears it. */
void output_flush(struct buffer *buffer);
/* Fails if writing to `path` would destroy a journal. */
MUST_CHECK bool output_check_path(const char *path, struct error *error);
/* Fails for "-", which would otherwise become a folder of that name. */
MUST_CHECK bool output_check_folder(const char *path, struct error *error);
/* Replaces a file whole or not at all. Like a journal, it is private to its owner. */
MUST_CHECK bool output_file(const char *path, struct bytes contents, struct error *error);

/* Begins the bar, and returns what moves it. */
struct history_progress output_progress(struct progress_bar *bar, const char *label);

/* For a command that lists what remains of a range, which might pass for all of it. */
void output_warn_of_gaps(const struct doc *answer);

struct scheduler_conf;

/* Reads the conf of a what-if, which must be valid, and warns of what it would ignore. Release it
 * whatever the result. */
MUST_CHECK bool read_other_conf(const char *path, struct scheduler_conf *conf, struct error *error);

/* "s" unless the count is 1. */
const char *plural(int64_t count);

/* ERROR_USAGE if both ends are given and leave no time between them. */
MUST_CHECK bool check_time_range(int64_t since_ms, int64_t until_ms, struct error *error);

#endif
