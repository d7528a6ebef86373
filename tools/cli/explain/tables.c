#include "tools/cli/explain/tables.h"

#include "replay/explain/inquiry.h"
#include "tools/cli/terminal.h"

enum {
    HEAD_ROWS = 8,
    TAIL_ROWS = 16,
};

static bool has_unit(const char *key, const char *unit)
{
    const char *last = strrchr(key, '_');

    return last && text_equal(last + 1, unit);
}

const char *cell_text(struct arena *arena, const struct doc *map, const char *key)
{
    const struct doc *value = doc_path(map, key);

    if (doc_is(value, DOC_BOOLEAN))
        return value->boolean ? "yes" : "";
    if (doc_is(value, DOC_REAL))
        return arena_printf(arena, "%.2f", value->real);
    if (!doc_is(value, DOC_INTEGER))
        return doc_text(value);
    if (has_unit(key, "ms"))
        return arena_copy_text(arena, duration_rounded(value->integer).text);
    if (has_unit(key, "us"))
        return arena_printf(arena, "%.2fms", (double)value->integer / 1000);
    return arena_printf(arena, "%" PRId64, value->integer);
}

static bool is_filled(struct arena *arena, const struct doc *rows, const char *key)
{
    DOC_EACH_ITEM (row, rows)
        if (*cell_text(arena, row, key))
            return true;
    return false;
}

static void print(struct arena *arena, const char *title, const struct doc *rows,
                  const char *columns, uint32_t left_out)
{
    const struct text_list specs = text_split(arena, columns, ',');
    const char *headings = "";
    struct text_list keys = {0};
    struct grid grid;

    ARRAY_EACH (spec, &specs) {
        const int length = (int)strcspn(*spec, "=");

        if (!is_filled(arena, rows, *spec + length + 1))
            continue;
        headings = arena_printf(arena, "%s%s%.*s", headings, keys.count ? "," : "", length, *spec);
        ARENA_PUSH(arena, &keys, *spec + length + 1);
    }
    if (!keys.count)
        return;
    if (title) {
        terminal_newline();
        terminal_line(STYLE_BOLD, "%s", title);
    }
    grid_init(&grid, headings);
    grid.indent = title ? 2 : 0;
    for (uint32_t index = 0; index < rows->count; index++) {
        const bool gap = left_out && index == HEAD_ROWS;

        ARRAY_EACH (key, &keys)
            grid_add(&grid, STYLE_PLAIN, "%s",
                     gap ? (key == keys.items ? "..." : "")
                         : cell_text(arena, &rows->items[index], *key));
        index += gap ? left_out - 1 : 0;
    }
    grid_finish(&grid);
    if (left_out)
        terminal_line(STYLE_DIM, "  %" PRIu32 " rows are left out; -o json has all.", left_out);
}

void table_print(struct arena *arena, const char *title, const struct doc *rows,
                 const char *columns)
{
    print(arena, title, rows, columns, 0);
}

void table_print_abridged(struct arena *arena, const char *title, const struct doc *rows,
                          const char *columns)
{
    const uint32_t count = doc_count(rows);

    print(arena, title, rows, columns,
          count > HEAD_ROWS + TAIL_ROWS + 1 ? count - HEAD_ROWS - TAIL_ROWS : 0);
}
