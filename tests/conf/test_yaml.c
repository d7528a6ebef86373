#include "conf/yaml.h"

#include "conf/encoding.h"
#include "tests/conf/fixture.h"

static struct doc parse(const char *text)
{
    struct error error;
    struct doc doc;

    CHECK_OK(yaml_parse(&fixture_arena, "in", bytes_of(text), &doc, &error), error);
    return doc;
}

static const char *refusal(const char *text)
{
    struct error error;
    struct doc doc;

    ck_assert(!yaml_parse(&fixture_arena, "in", bytes_of(text), &doc, &error));
    return arena_copy_text(&fixture_arena, error.message);
}

static const char *yaml_of(const struct doc *doc)
{
    struct buffer out = {0};

    yaml_write(&out, doc);

    const char *text = arena_copy_text(&fixture_arena, buffer_text(&out));
    buffer_deinit(&out);
    return text;
}

static const char *const AS_JSON[][2] = {
    {"[y, N, Yes, NO, on, Off, TRUE, tRUE, 'yes']",
     "[true,false,true,false,true,false,true,\"tRUE\",\"yes\"]"},
    {"[010, 08, 0o17, 0x1F, 0b11, 1_000, 1e3, -.5, +1, '010']",
     "[8,8,15,31,3,1000,1000,-0.5,1,\"010\"]"},
    {"- 1:30\n- 2026-01-01\n- 1.2.3\n- 0x\n- 12e3456\n- 4Gi\n- .\n- inf\n- 0x1p3",
     "[\"1:30\",\"2026-01-01\",\"1.2.3\",\"0x\",\"12e3456\",\"4Gi\",\".\",\"inf\",\"0x1p3\"]"},
    {"[.5_5, ._5, _1]", "[0.55,\"._5\",\"_1\"]"},
    {"a:\nb: ~\nc: Null\nd: ''", "{\"a\":null,\"b\":null,\"c\":null,\"d\":\"\"}"},
    {"on: 1\n0x10: 2\n1.50: 3", "{\"true\":1,\"16\":2,\"1.5\":3}"},
    {"[!!str 1, !!int '2', !!float 3, !!binary aGk=, !x 4]", "[\"1\",2,3,\"hi\",\"4\"]"},
    {"a: 1\nb: 2\na: 3", "{\"a\":3,\"b\":2}"},
    {"[&a {k: [1]}, *a, &a 2, *a]", "[{\"k\":[1]},{\"k\":[1]},2,2]"},
    {"[&a {p: 1, q: 1}, {p: 2, <<: *a, q: 2}]", "[{\"p\":1,\"q\":1},{\"p\":1,\"q\":2}]"},
    {"<<: [{k: first}, {k: second, l: 1}]", "{\"k\":\"first\",\"l\":1}"},
    {"'<<': 1", "{\"<<\":1}"},
    {"", "null"},
    {"# only\n---\n---  # this\n\n...\n", "null"},
    {"%YAML 1.1\n---\na: 1\n...\n", "{\"a\":1}"},
    {"--- {a: 1}", "{\"a\":1}"},
    {"---\r\n" UTF8_BYTE_ORDER_MARK "a: |\r\n  x\r\n  ---\r\n", "{\"a\":\"x\\n---\\n\"}"},
    {"# JSON\n{\n\t\"a\": \"\\ud83d\\ude00\"\n} # done", "{\"a\":\"😀\"}"},
    {"{\"a\": 1, b: [2,],}", "{\"a\":1,\"b\":[2]}"},
};

TEST_EACH(yaml_is_read_as_kubectl_does, COUNT_OF(AS_JSON))
{
    struct doc doc = parse(AS_JSON[_i][0]);

    ck_assert_str_eq(json_of(&doc), AS_JSON[_i][1]);
}

static const char *const REFUSED[][2] = {
    {"a:\n\tb: 1", "in:2: invalid YAML: found character that cannot start any token; indent with"},
    {"---\n\n---\na: 1\n b: 2", "in:5: invalid YAML"},
    {"a: 1\nb: \"x\n\n", "from line 2"},
    {"a: 1\nb: caf\xE9\n", "in:2: invalid YAML"},
    {"```yaml\na: 1\n```", "; remove the Markdown fence"},
    {"a:" UTF8_NO_BREAK_SPACE "1\nb: 2", "; use plain spaces, not no-break ones"},
    {"a: .inf", "in:1: .inf is not a number"},
    {"a: &a [*a]", "in:1: an alias has no complete anchor"},
    {"&a\n---\n*a", "in:3: an alias has no complete anchor"},
    {"<<: 1", "in:1: << takes a map"},
    {"a: 1\nb: {{ .Values.b }}", "in:2: a key cannot be a map; is this a template"},
    {"a: !!int x", "in:1: a !!int value is not an integer"},
    {"a: 1\n...\nb: 2", "in:3: invalid YAML"},
    {"a: 1\n---\nb: 2", "in:3: a second document"},
    {"{\"a\": 1\n\"b\": 2}", "in:2: invalid JSON"},
};

TEST_EACH(bad_yaml_is_refused_with_its_line, COUNT_OF(REFUSED))
{
    CHECK_HAS(refusal(REFUSED[_i][0]), REFUSED[_i][1]);
}

TEST(an_alias_is_a_copy_that_may_be_changed)
{
    struct doc doc = parse("[&a {k: 1}, *a]");

    doc_put(&fixture_arena, &doc.items[1], "k", doc_of_integer(2));
    ck_assert_str_eq(json_of(&doc), "[{\"k\":1},{\"k\":2}]");
}

TEST(deep_nesting_is_refused_also_through_aliases)
{
    const char *opening = repeated("[", 40);
    const char *closing = repeated("]", 40);

    CHECK_HAS(refusal(repeated("[", 100000)), "nested more than 64");
    CHECK_HAS(refusal(repeated("- ", 100000)), "nested more than 64");
    CHECK_HAS(refusal(arena_printf(&fixture_arena, "- &a %s%s\n- %s*a%s", opening, closing, opening,
                                   closing)),
              "in:2: nested more than 64");
}

TEST(aliases_that_multiply_are_refused)
{
    const char *text = "- &0 lol\n";

    for (int level = 1; level < 12; level++)
        text = arena_printf(&fixture_arena, "%s- &%d [%s]\n", text, level,
                            repeated(arena_printf(&fixture_arena, "*%d,", level - 1), 9));
    CHECK_HAS(refusal(text), "aliases expand to more than");
}

TEST(yaml_is_written_in_block_style_with_the_quotes_it_needs)
{
    struct doc doc =
        parse("{a: [x, 'no', '010', '', '1:30', 2.0, 1e30, ~], 'y': {}, c: \"l\\nm\\n\", "
              "t: '2026-01-01T00:00:00Z', q: 4Gi}");

    ck_assert_str_eq(yaml_of(&doc), "a:\n- x\n- \"no\"\n- \"010\"\n- \"\"\n- \"1:30\"\n- 2.0\n"
                                    "- 1.0e+30\n- null\n\"y\": {}\nc: |\n  l\n  m\n"
                                    "t: \"2026-01-01T00:00:00Z\"\nq: 4Gi\n");
}

TEST(any_string_reads_back_the_same_as_key_and_value)
{
    static const char *const pieces[] = {" ",
                                         "\n",
                                         "\r",
                                         "\t",
                                         "---",
                                         "...",
                                         "#",
                                         ": ",
                                         "-",
                                         "'",
                                         "\"",
                                         "\\",
                                         "{",
                                         "<<",
                                         "1",
                                         "e",
                                         ".",
                                         "y",
                                         "%",
                                         "😀",
                                         "\1",
                                         "\xC2\x85",
                                         "\xE2\x80\xA8",
                                         "~",
                                         "_",
                                         "?",
                                         "0x",
                                         UTF8_BYTE_ORDER_MARK};
    uint64_t random = 7;

    for (int round = 0; round < 20000; round++) {
        const char *text = "";
        struct doc doc = DOC_EMPTY_MAP;

        for (int i = 0; i <= round % 5; i++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            text = arena_printf(&fixture_arena, "%s%s", text,
                                pieces[(random >> 33) % COUNT_OF(pieces)]);
        }
        doc_put(&fixture_arena, &doc, text, doc_of_text(text));

        struct doc again = parse(yaml_of(&doc));
        ck_assert_msg(doc_equal(&doc, &again), "%s became %s", json_of(&doc), json_of(&again));
    }
}
