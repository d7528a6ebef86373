#include "tests/support/capture.h"
#include "tests/support/suite.h"
#include "tools/cli/terminal.h"

TEST(a_table_aligns_by_columns_on_the_screen_and_has_no_colour_in_a_file)
{
    const char *const cells[] = {"训练", "7", "", "a\tb", "12345", "ok"};
    struct grid grid;

    capture_begin(stdout);
    grid_init(&grid, "QUEUE,>PODS,NOTE");
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        grid_add(&grid, STYLE_BAD, "%s", cells[i]);
    grid_finish(&grid);
    ck_assert_str_eq(capture_end(), "QUEUE   PODS  NOTE\n"
                                    "训练       7\n"
                                    "a\\tb   12345  ok\n");
}

TEST(a_line_shows_control_characters_as_escapes)
{
    capture_begin(stdout);
    terminal_line(STYLE_PLAIN, "%s", "\033]0;title\a\r");
    ck_assert_str_eq(capture_end(), "\\x1b]0;title\\x07\\x0d\n");
}

TEST(progress_is_drawn_only_on_a_terminal_and_then_erased)
{
    struct progress_bar progress;

    capture_begin(stderr);
    progress_begin(&progress, "Replaying");
    progress.next_draw_us = 0;
    progress_update(&progress, 1, 4);
    progress.enabled = true;
    progress_update(&progress, 2, 4);
    progress_end(&progress);
    ck_assert_str_eq(capture_end(), "Replaying [===============               ]  50%\r\033[K");
}

TEST(sizes_take_the_largest_fitting_unit)
{
    struct arena arena = {0};

    ck_assert_str_eq(terminal_size_text(&arena, 1023), "1023 B");
    ck_assert_str_eq(terminal_size_text(&arena, 1536), "1.5 KiB");
    ck_assert_str_eq(terminal_size_text(&arena, (1 << 20) - 1), "1.0 MiB");
    ck_assert_str_eq(terminal_size_text(&arena, INT64_MAX), "8.0 EiB");
    arena_deinit(&arena);
}
