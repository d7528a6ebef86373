/* terminal.h - output for people: lines, aligned tables and a progress bar.
 *
 * Everything printed here is made harmless first: a control character, even a newline, is shown
 * as an escape. Styles take effect only on a terminal, and never with NO_COLOR. For machines'
 * formats, write to stdout directly. */
#ifndef TEPHRA_TOOLS_CLI_TERMINAL_H
#define TEPHRA_TOOLS_CLI_TERMINAL_H

#include <stdbool.h>

#include "core/base/array.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
};

/* Part of a line, on standard output. */
void terminal_print(enum style style, const char *format, ...) PRINTF_LIKE(2);
/* The same, and ends the line. */
void terminal_line(enum style style, const char *format, ...) PRINTF_LIKE(2);
void terminal_newline(void);

struct grid_cell {
    const char *text;
    enum style style;
};

/* A table, filled cell by cell and row by row. */
struct grid {
    struct arena arena;
    struct text_list headings;
    struct ARRAY_OF(struct grid_cell) cells;
    int indent;
};

/* `headings` is a comma list; a leading > aligns that column to the right: "QUEUE,>PODS". If all
 * are empty, as in ",", there is no heading row. */
void grid_init(struct grid *grid, const char *headings);
void grid_add(struct grid *grid, enum style style, const char *format, ...) PRINTF_LIKE(3);
/* Prints the table, and releases it. */
void grid_finish(struct grid *grid);

/* A bar on standard error, if that is a terminal and the work has taken half a second. */
struct progress_bar {
    const char *label;
    int64_t next_draw_us;
    bool enabled;
};

void progress_begin(struct progress_bar *progress, const char *label);
/* Cheap enough for every record. A total of 0 is unknown, and shows the count alone. */
void progress_update(struct progress_bar *progress, int64_t done, int64_t total);
/* Removes the bar. Call it before printing results. */
void progress_end(struct progress_bar *progress);

/* For people: "512 B", "1.5 MiB". */
const char *terminal_size_text(struct arena *arena, int64_t size_bytes);

#endif
