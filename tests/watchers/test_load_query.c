#include "conf/json.h"
#include "tests/support/suite.h"
#include "watchers/load/load_query.h"

static struct doc parse(struct arena *arena, const char *json)
{
    struct error error;
    struct doc doc;

    CHECK_OK(json_parse(arena, "reply", (struct bytes){json, strlen(json)}, &doc, &error), error);
    return doc;
}

static const struct metrics_source PROMETHEUS = {METRICS_PROMETHEUS,
                                                 .address = "http://127.0.0.1/p/"};

TEST(a_node_name_stays_text_in_a_query)
{
    struct arena arena = {0};
    struct load_query query = {&PROMETHEUS, .nodes = {(const char *[]){"a.b", "\"}|\\&"}, 2, 2}};
    const char *url = load_query_request(&arena, &query).url;

    ck_assert_int_eq(query.nodes.count, 2);
    ck_assert_ptr_eq(strstr(url, "http://127.0.0.1/p/api/v1/query?query=avg"), url);
    ck_assert_ptr_nonnull(
        strstr(url, "%22a%5C%5C.b%7C%5C%5Cx22%5C%5Cx7d%5C%5Cx7c%5C%5Cx5c%5C%5Cx26%22"));
    arena_deinit(&arena);
}

TEST(many_nodes_are_asked_about_in_short_queries)
{
    struct arena arena = {0};
    struct load_query query = {&PROMETHEUS, .metric = LOAD_METRIC_MEMORY};

    for (int i = 0; i < 500; i++)
        ARENA_PUSH(&arena, &query.nodes, arena_printf(&arena, "ip-10-0-0-%03d.internal", i));
    ck_assert_uint_lt(strlen(load_query_request(&arena, &query).url), 4096);
    ck_assert_int_eq(query.nodes.count, 33);
    arena_deinit(&arena);
}

TEST(what_is_no_number_is_no_reading_and_an_error_is_no_answer)
{
    struct arena arena = {0};
    const struct load_query query = {.source = &PROMETHEUS};
    struct load_readings readings = {0};
    struct error error;
    struct doc reply =
        parse(&arena, "{\"data\": {\"resultType\": \"vector\", \"result\": ["
                      "{\"metric\": {\"instance\": \"a\"}, \"value\": [1, \"NaN\"]},"
                      "{\"metric\": {\"instance\": \"b\"}, \"value\": [1, \"+Inf\"]},"
                      "{\"metric\": {\"instance\": \"c\"}, \"value\": []}, 7,"
                      "{\"metric\": {\"instance\": \"d\"}, \"value\": [1, \"12.5\"]}]}}");

    CHECK_OK(load_query_read(&arena, &query, &reply, 99, &readings, &error), error);
    ck_assert_int_eq(readings.count, 1);
    ck_assert_str_eq(readings.items[0].node, "d");
    ck_assert_int_eq(readings.items[0].milli_percent, 12500);
    reply = parse(&arena, "{\"status\": \"error\", \"error\": \"too many samples\"}");
    ck_assert(!load_query_read(&arena, &query, &reply, 99, &readings, &error));
    ck_assert_str_eq(load_reply_complaint(&reply), "too many samples");
    arena_deinit(&arena);
}
