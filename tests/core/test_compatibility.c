#include "conf/file.h"
#include "core/base/text.h"
#include "core/config/policies.h"
#include "tests/support/suite.h"

static void expect_listed(const char *page, const char *name, const struct argument *arguments)
{
    struct arena arena = {0};

    ck_assert_msg(strstr(page, arena_printf(&arena, "`%s`", name)), "%s is not listed", name);
    for (; arguments && arguments->name; arguments++) {
        bool is_prefix = arguments->name[strlen(arguments->name) - 1] == '.';

        expect_listed(page, arena_printf(&arena, "%s%s", arguments->name, is_prefix ? "NAME" : ""),
                      NULL);
    }
    arena_deinit(&arena);
}

TEST(the_compatibility_page_lists_every_action_plugin_and_argument)
{
    struct buffer page = {0};
    struct error error;

    CHECK_OK(
        file_read(TEPHRA_SOURCE_DIR "/docs/reference/compatibility.md", 1 << 20, &page, &error),
        error);
    for (const struct action *const *action = ACTIONS; *action; action++)
        expect_listed(buffer_text(&page), (*action)->name, (*action)->arguments);
    for (const struct plugin *const *plugin = PLUGINS; *plugin; plugin++)
        expect_listed(buffer_text(&page), (*plugin)->name, (*plugin)->arguments);
    buffer_deinit(&page);
}

TEST(the_reasons_page_explains_every_code)
{
    struct buffer page = {0};
    struct error error;

    CHECK_OK(file_read(TEPHRA_SOURCE_DIR "/docs/reference/reasons.md", 1 << 20, &page, &error),
             error);
    for (size_t code = REASON_NONE + 1; code < REASON_CODE_COUNT; code++)
        expect_listed(buffer_text(&page), REASON_NAMES[code], NULL);
    buffer_deinit(&page);
}
