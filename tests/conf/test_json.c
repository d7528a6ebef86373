#include "conf/json.h"

#include <math.h>
#include <stdlib.h>

#include "conf/encoding.h"
#include "tests/conf/fixture.h"

static struct doc parse(const char *text)
{
    struct error error;
    struct doc doc;

    CHECK_OK(json_parse(&fixture_arena, "in", bytes_of(text), &doc, &error), error);
    return doc;
}

static const char *refusal(const char *text)
{
    struct error error;
    struct doc doc;

    ck_assert(!json_parse(&fixture_arena, "in", bytes_of(text), &doc, &error));
    return arena_copy_text(&fixture_arena, error.message);
}

static const char *const REWRITTEN[][2] = {
    {" {\"a\": [1, true, null, {}], \"b\": []} ", "{\"a\":[1,true,null,{}],\"b\":[]}"},
    {"[9223372036854775807,-9223372036854775808]", "[9223372036854775807,-9223372036854775808]"},
    {"9223372036854775808", "9223372036854776000"},
    {"{\"a\":1,\"b\":2,\"a\":3}", "{\"a\":3,\"b\":2}"},
    {"\"\\ud83d\\ude00 \\u00e9\"", "\"😀 é\""},
    {"\"a\\u0000b\\n\\\"\\\\\\u001b\"", "\"a\\u0000b\\n\\\"\\\\\\u001b\""},
    {"{\"a\\u0000\":1,\"a\":2}", "{\"a" UTF8_REPLACEMENT "\":1,\"a\":2}"},
    {"[0.1,1e21,1e20,1e-6,1.5e-7,-0.0,5e-324,123.456,0.30000000000000004]",
     "[0.1,1e+21,100000000000000000000,0.000001,1.5e-7,-0,5e-324,123.456,0.30000000000000004]"},
};

TEST_EACH(json_is_read_and_written_as_go_does, COUNT_OF(REWRITTEN))
{
    struct doc doc = parse(REWRITTEN[_i][0]);

    ck_assert_str_eq(json_of(&doc), REWRITTEN[_i][1]);
}

static const char *const REFUSED[][2] = {
    {"", "in:1: invalid JSON: there is no value"},
    {"{\n\"a\": 1,\n}", "in:3: invalid JSON"},
    {"{\"a\":\n[1,\n2", "in:3: invalid JSON: the text ends inside the value from line 2"},
    {"{} \"cut", "in:1: invalid JSON"},
    {"{}\n{}", "in:2: a second document"},
    {"[1e999]", "in:1: a number is too large"},
    {"\"\xFF\"", "in:1: invalid JSON"},
};

TEST_EACH(bad_json_is_refused_with_its_line, COUNT_OF(REFUSED))
{
    CHECK_HAS(refusal(REFUSED[_i][0]), REFUSED[_i][1]);
}

TEST(json_values_carry_their_lines)
{
    struct doc doc = parse("\n{\"a\": 1\n,\"b\":\n\n[\n\"x\"]}");

    ck_assert_uint_eq(doc.line, 2);
    ck_assert_uint_eq(doc_get(&doc, "a")->line, 2);
    ck_assert_uint_eq(doc_get(&doc, "b")->line, 5);
    ck_assert_uint_eq(doc_get(&doc, "b")->items[0].line, 6);
}

TEST(the_last_duplicate_wins_in_a_large_map_too)
{
    const char *text = "{";

    for (int i = 0; i < 200; i++)
        text = arena_printf(&fixture_arena, "%s\"k%d\":%d%s", text, i % 50, i, i < 199 ? "," : "}");

    struct doc doc = parse(text);
    ck_assert_uint_eq(doc_count(&doc), 50);
    ck_assert_int_eq(doc_integer(doc_get(&doc, "k7"), 0), 157);
}

TEST(json_beyond_a_limit_is_refused)
{
    const char *closing = repeated("]", DOC_DEPTH_LIMIT);

    parse(arena_printf(&fixture_arena, "%s%s", repeated("[", DOC_DEPTH_LIMIT), closing));
    CHECK_HAS(refusal(repeated("[", DOC_DEPTH_LIMIT + 1)), "nested more than 64");
    CHECK_HAS(refusal(arena_printf(&fixture_arena, "[%s0]", repeated("0,", READING_VALUE_LIMIT))),
              "more than 4000000 values");
    CHECK_HAS(refusal(arena_printf(&fixture_arena, "\"%sx\"",
                                   repeated(repeated("x", 1024), READING_TEXT_LIMIT_BYTES / 1024))),
              "more than 64 MiB");
}

TEST(whatever_a_document_holds_its_json_is_valid)
{
    struct doc list = DOC_EMPTY_LIST;

    doc_push(&fixture_arena, &list, doc_of_text("a\xC0\xAF\xED\xA0\x80é\xF0\x9F"));
    doc_push(&fixture_arena, &list, doc_of_real(NAN));
    doc_push(&fixture_arena, &list, (struct doc){.type = DOC_BYTES, .count = 2, .text = "\xFF"});
    ck_assert_str_eq(json_of(&list), "[\"a�����é��\",null,\"/wA=\"]");
}

TEST(any_real_reads_back_the_same)
{
    uint64_t bits = 1;

    for (int i = 0; i < 5000; i++) {
        struct doc doc = doc_of_real(0);

        bits = bits * 6364136223846793005U + 1442695040888963407U;
        memcpy(&doc.real, &bits, sizeof(bits));
        ck_assert(!isfinite(doc.real) || strtod(json_of(&doc), NULL) == doc.real);
    }
}

TEST(indented_json_keeps_empty_containers_on_one_line)
{
    struct doc doc = parse("{\"a\":[1,{}],\"b\":[]}");
    struct buffer out = {0};

    json_write_indented(&out, &doc);
    ck_assert_str_eq(buffer_text(&out), "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}");
    buffer_deinit(&out);
}

static bool trace_document(void *trace, struct arena *arena, struct doc *doc, struct error *error)
{
    (void)arena;
    (void)error;
    buffer_printf(trace, "%u %s\n", doc->line, json_of(doc));
    return true;
}

static bool trace_item(void *trace, struct arena *arena, struct doc *item,
                       const struct doc *envelope, struct error *error)
{
    buffer_printf(trace, "item of %s: ", json_of(envelope));
    return trace_document(trace, arena, item, error);
}

TEST(a_stream_gives_the_same_wherever_its_chunks_are_cut)
{
    struct bytes text = bytes_of(
        "{\"object\":{\"metadata\":{\"managedFields\":[{\"f\":[1]}],\"name\":\"é\\n\"}}}\n"
        "{\"kind\":\"L\",\"items\":[{\"managedFields\":1},\n{\"items\":[25]}],\"metadata\":{}}{}\n"
        "{\"cut\":\"of");

    for (size_t step = 1; step <= text.size; step++) {
        struct buffer trace = {0};
        struct error error;
        struct json_stream *stream = json_stream_create(&(struct reading){
            .name = "watch",
            .skip_managed_fields = true,
            .on_document = trace_document,
            .on_item = trace_item,
            .context = &trace,
        });

        for (size_t at = 0; at < text.size; at += step)
            CHECK_OK(json_stream_feed(stream,
                                      (struct bytes){text.data + at, MINIMUM(step, text.size - at)},
                                      &error),
                     error);
        ck_assert_str_eq(buffer_text(&trace), "1 {\"object\":{\"metadata\":{\"name\":\"é\\n\"}}}\n"
                                              "item of {\"kind\":\"L\"}: 2 {\"managedFields\":1}\n"
                                              "item of {\"kind\":\"L\"}: 3 {\"items\":[25]}\n"
                                              "2 {\"kind\":\"L\",\"items\":[],\"metadata\":{}}\n"
                                              "3 {}\n");
        ck_assert(!json_stream_finish(stream, &error));
        CHECK_HAS(error.message, "watch:4: ");
        json_stream_destroy(stream);
        buffer_deinit(&trace);
    }
}

static bool refuse_document(void *calls, struct arena *arena, struct doc *doc, struct error *error)
{
    (void)arena;
    (void)doc;
    ++*(int *)calls;
    return error_set(error, ERROR_REFUSED, "no");
}

TEST(a_sink_that_fails_stops_the_stream_for_good)
{
    int calls = 0;
    struct error error;
    struct json_stream *stream = json_stream_create(
        &(struct reading){.name = "watch", .on_document = refuse_document, .context = &calls});

    ck_assert(!json_stream_feed(stream, bytes_of("{}{}"), &error));
    ck_assert(!json_stream_feed(stream, bytes_of("{}"), &error));
    ck_assert_int_eq(calls, 1);
    ck_assert_int_eq(error.kind, ERROR_REFUSED);
    json_stream_destroy(stream);
}

TEST(a_stream_refuses_a_string_without_end)
{
    struct bytes chunk = bytes_of(repeated("x", 1 << 20));
    struct json_stream *stream = json_stream_create(&(struct reading){.name = "watch"});
    struct error error;
    int chunks = 0;

    CHECK_OK(json_stream_feed(stream, bytes_of("[\""), &error), error);
    while (chunks < 200 && json_stream_feed(stream, chunk, &error))
        chunks++;
    ck_assert_int_le(chunks, 128);
    CHECK_HAS(error.message, "more than 64 MiB");
    json_stream_destroy(stream);
}

/* Feeds a watch in the pieces that libcurl gives, and returns what it has delivered by then. */
static const char *watch_events(const char *events, bool skip_managed_fields)
{
    enum {
        PIECE_BYTES = 16 << 10
    };
    struct bytes text = bytes_of(events);
    struct buffer trace = {0};
    struct error error;
    struct json_stream *stream = json_stream_create(&(struct reading){
        .name = "watch",
        .skip_managed_fields = skip_managed_fields,
        .from_server = true,
        .on_document = trace_document,
        .context = &trace,
    });

    for (size_t at = 0; at < text.size; at += PIECE_BYTES) {
        struct bytes piece = {text.data + at, MINIMUM(PIECE_BYTES, text.size - at)};

        CHECK_OK(json_stream_feed(stream, piece, &error), error);
    }
    json_stream_destroy(stream);

    const char *delivered = arena_copy_text(&fixture_arena, buffer_text(&trace));
    buffer_deinit(&trace);
    return delivered;
}

TEST(nothing_that_a_server_stores_in_managed_fields_stops_a_watch)
{
    const char *events = arena_printf(
        &fixture_arena,
        "{\"metadata\":{\"managedFields\":[1e999,\"\xFF\",%s1%s],\"name\":\"a\"}}\n{}\n",
        repeated("{\"f\":", 10000), repeated("}", 10000));

    ck_assert_str_eq(watch_events(events, true), "1 {\"metadata\":{\"name\":\"a\"}}\n2 {}\n");
    ck_assert_str_eq(watch_events(events, false),
                     arena_printf(&fixture_arena,
                                  "1 {\"metadata\":{\"managedFields\":[null,\"" UTF8_REPLACEMENT
                                  "\",%snull%s],\"name\":\"a\"}}\n2 {}\n",
                                  repeated("{\"f\":", DOC_DEPTH_LIMIT - 3),
                                  repeated("}", DOC_DEPTH_LIMIT - 3)));
}

TEST(the_longest_string_that_a_server_stores_is_delivered_with_its_event)
{
    const char *escapes = repeated(repeated("\\u003c", 1500), 1024);
    const char *events = arena_printf(&fixture_arena, "{\"a\":\"%s\"}\n{\"b\":1}\n", escapes);
    const char *expected = arena_printf(&fixture_arena, "1 {\"a\":\"%s\"}\n2 {\"b\":1}\n",
                                        repeated(repeated("<", 1500), 1024));

    ck_assert(!strcmp(watch_events(events, true), expected));
}

TEST(an_annotation_must_be_one_whole_object)
{
    static const char *const texts[] = {
        "",          "{",        "[]",         "7",          "\"a\"",       "{} x",
        "{\"a\"}",   "{\"a\":}", "{\"a\":1,}", "{\"a\":01}", "{\"a\":1.}",  "{\"a\":1e}",
        "{\"a\":-}", "{\"a",     "{\"a\\",     "{\"\\u12",   "{\"\\x\":1}", "{\"\n\":1}"};
    struct arena arena = {0};
    struct doc doc;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_msg(!json_parse_object(&arena, texts[i], &doc), "%s", texts[i]);
    ck_assert(json_parse_object(&arena, "null", &doc));
    arena_deinit(&arena);
}

TEST(base64_round_trips_and_refuses_what_is_not)
{
    static const char *const pairs[][2] = {
        {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"foob\xFF", "Zm9vYv8="}};
    static const char *const bad[] = {"Zg", "Z===", "Zg=a", "Zm9-"};
    struct buffer out = {0};

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        buffer_clear(&out);
        base64_encode(&out, bytes_of(pairs[i][0]));
        ck_assert_str_eq(buffer_text(&out), pairs[i][1]);
        buffer_clear(&out);
        ck_assert(base64_decode(&out, bytes_of(pairs[i][1])));
        ck_assert_str_eq(buffer_text(&out), pairs[i][0]);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert(!base64_decode(&out, bytes_of(bad[i])));
    buffer_deinit(&out);
}
