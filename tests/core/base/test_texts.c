#include <inttypes.h>
#include <stdio.h>

#include "core/base/doc.h"
#include "tests/support/suite.h"

#define CHECK_AS_LIBC(arena, ...)                                     \
    do {                                                              \
        char expected[1024];                                          \
        struct buffer appended = {0};                                 \
                                                                      \
        snprintf(expected, sizeof(expected), __VA_ARGS__);            \
        buffer_printf(&appended, __VA_ARGS__);                        \
        ck_assert_str_eq(buffer_text(&appended), expected);           \
        ck_assert_str_eq(arena_printf(arena, __VA_ARGS__), expected); \
        buffer_deinit(&appended);                                     \
    } while (0)

TEST(texts_of_every_length_are_formatted_as_by_libc)
{
    struct arena arena = {0};
    char text[300] = "";

    for (size_t length = 0; length + 1 < sizeof(text); length++) {
        CHECK_AS_LIBC(&arena, "%s", text);
        CHECK_AS_LIBC(&arena, "%s: %" PRId64 " of %d.", text, INT64_MIN, INT32_MIN);
        CHECK_AS_LIBC(&arena, "%d%% of %s, %.3s, %5d, %zu", 0, text, text, 7, length);
        text[length] = (char)('a' + length % 26);
    }
    arena_deinit(&arena);
}

TEST(keys_of_every_length_are_told_apart_by_each_letter)
{
    struct arena arena = {0};

    for (size_t length = 1; length <= 70; length++) {
        char *key = memset(ARENA_ARRAY(&arena, char, length + 1), 'a', length);
        struct doc map = DOC_EMPTY_MAP;

        doc_add(&arena, &map, arena_copy_text(&arena, key), doc_of_integer(1));
        ck_assert(doc_get(&map, key) && doc_path(&map, key) && !doc_get(&map, key + 1));
        for (size_t at = 0; at < length; at++) {
            key[at] = 'b';
            ck_assert(!doc_get(&map, key));
            key[at] = 'a';
        }
    }
    arena_deinit(&arena);
}
