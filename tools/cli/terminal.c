#include "tools/cli/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/text.h"
#include "watchers/system/clock.h"
#include "watchers/system/log.h"
#include "watchers/system/printable.h"

#define COLUMN_GAP 2
#define PROGRESS_DELAY_US 500000
#define PROGRESS_PERIOD_US 100000
#define PROGRESS_BAR "=============================="

static bool is_capable_terminal(int descriptor)
{
    const char *name = getenv("TERM");

    return isatty(descriptor) && !(name && text_equal(name, "dumb"));
}

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR");

    return !(refusal && *refusal) && is_capable_terminal(STDOUT_FILENO);
}

static void put_styled(enum style style, const char *printable)
{
    static const int codes[] = {[STYLE_BOLD] = 1,
                                [STYLE_DIM] = 2,
                                [STYLE_GOOD] = 32,
                                [STYLE_WARNING] = 33,
                                [STYLE_BAD] = 31};

    if (style != STYLE_PLAIN && wants_colour())
        printf("\033[%dm%s\033[0m", codes[style], printable);
    else
        fputs(printable, stdout);
}

__attribute__((format(printf, 2, 0))) static void
put_formatted(enum style style, const char *format, va_list arguments)
{
    struct buffer text = {0};

    printable_format(&text, format, arguments);
    put_styled(style, buffer_text(&text));
    buffer_deinit(&text);
}

void terminal_print(enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    put_formatted(style, format, arguments);
    va_end(arguments);
}

void terminal_line(enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    put_formatted(style, format, arguments);
    va_end(arguments);
    terminal_newline();
}

void terminal_newline(void)
{
    putchar('\n');
}

static bool aligns_right(const char *heading)
{
    return heading[0] == '>';
}

void grid_init(struct grid *grid, const char *headings)
{
    *grid = (struct grid){0};
    grid->headings = text_split(&grid->arena, headings, ',');
    if (headings[strspn(headings, ",> ")])
        ARRAY_EACH (heading, &grid->headings)
            grid_add(grid, STYLE_BOLD, "%s", *heading + aligns_right(*heading));
}

void grid_add(struct grid *grid, enum style style, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    printable_format(&text, format, arguments);
    va_end(arguments);
    ARENA_PUSH(&grid->arena, &grid->cells,
               (struct grid_cell){arena_copy_text(&grid->arena, buffer_text(&text)), style});
    buffer_deinit(&text);
}

/* Padding is owed until something follows it, so no line ends in blanks. */
static void print_row(const struct grid *grid, uint32_t first, const size_t *widths)
{
    size_t owed = (size_t)grid->indent;

    for (uint32_t i = 0; i < grid->headings.count && first + i < grid->cells.count; i++) {
        const struct grid_cell *cell = &grid->cells.items[first + i];
        size_t slack = widths[i] - printable_width(cell->text);
        size_t before = aligns_right(grid->headings.items[i]) ? slack : 0;

        owed += before;
        if (*cell->text) {
            printf("%*s", (int)owed, "");
            put_styled(cell->style, cell->text);
            owed = 0;
        }
        owed += slack - before + COLUMN_GAP;
    }
    terminal_newline();
}

void grid_finish(struct grid *grid)
{
    uint32_t columns = grid->headings.count;
    size_t *widths = ARENA_ARRAY(&grid->arena, size_t, columns);

    ASSERT(columns > 0);
    for (uint32_t i = 0; i < grid->cells.count; i++) {
        size_t width = printable_width(grid->cells.items[i].text);

        widths[i % columns] = MAXIMUM(widths[i % columns], width);
    }
    for (uint32_t first = 0; first < grid->cells.count; first += columns)
        print_row(grid, first, widths);
    arena_deinit(&grid->arena);
    *grid = (struct grid){0};
}

void progress_begin(struct progress_bar *progress, const char *label)
{
    *progress = (struct progress_bar){label, clock_steady_us() + PROGRESS_DELAY_US,
                                      is_capable_terminal(STDERR_FILENO)};
}

void progress_update(struct progress_bar *progress, int64_t done, int64_t total)
{
    const int width = sizeof(PROGRESS_BAR) - 1;
    char line[80];

    if (!progress->enabled || clock_steady_us() < progress->next_draw_us)
        return;
    progress->next_draw_us = clock_steady_us() + PROGRESS_PERIOD_US;

    if (total > 0) {
        double part = MAXIMUM(0, MINIMUM(1, (double)done / (double)total));

        snprintf(line, sizeof(line), "%.30s [%-*.*s] %3d%%", progress->label, width,
                 (int)(part * width), PROGRESS_BAR, (int)(part * 100));
    } else {
        snprintf(line, sizeof(line), "%.30s %" PRId64, progress->label, done);
    }
    log_show_status(line);
}

void progress_end(struct progress_bar *progress)
{
    if (progress->enabled)
        log_show_status("");
    progress->enabled = false;
}

const char *terminal_size_text(struct arena *arena, int64_t size_bytes)
{
    const char *prefix = "KMGTPE";
    double size = (double)size_bytes / 1024;

    if (size_bytes < 1024)
        return arena_printf(arena, "%" PRId64 " B", size_bytes);
    for (; size >= 1023.95; prefix++)
        size /= 1024;
    return arena_printf(arena, "%.1f %ciB", size, *prefix);
}
