#include "conf/json.h"
#include "tests/support/suite.h"
#include "watchers/load_query.h"

static struct doc parse(struct arena *arena, const char *json)
{
    struct error error;
    struct doc doc;

    CHECK_OK(json_parse(arena, "reply", (struct bytes){json, strlen(json)}, &doc, &error), error);
    return doc;
}

TEST(a_node_name_stays_text_in_a_query)
{
    const struct text_list nodes = {(const char *[]){"a.b", "\"}|\\&"}, 2, 2};
    struct buffer url = {0};

    ck_assert_int_eq(prometheus_url(&url, "http://127.0.0.1/p/", LOAD_METRIC_CPU, &nodes, 0), 2);
    ck_assert_ptr_eq(strstr(buffer_text(&url), "http://127.0.0.1/p/api/v1/query?query=avg"),
                     url.data);
    ck_assert_ptr_nonnull(strstr(url.data, "%22a%5C%5C.b%7C%5C%5Cx22%5C%5Cx7d%5C%5Cx7c%5C%5Cx5c"
                                           "%5C%5Cx26%22"));
    buffer_deinit(&url);
}

TEST(many_nodes_are_asked_about_in_short_queries)
{
    struct arena arena = {0};
    struct text_list nodes = {0};
    uint32_t first = 0;
    int queries = 0;

    for (int i = 0; i < 500; i++)
        ARENA_PUSH(&arena, &nodes, arena_printf(&arena, "ip-10-0-0-%03d.internal", i));
    for (; first < nodes.count; queries++) {
        struct buffer url = {0};

        first += prometheus_url(&url, "http://127.0.0.1", LOAD_METRIC_MEMORY, &nodes, first);
        ck_assert_uint_lt(url.size, 4096);
        buffer_deinit(&url);
    }
    ck_assert_int_eq(first, 500);
    ck_assert_int_eq(queries, 16);
    arena_deinit(&arena);
}

TEST(what_is_no_number_is_no_reading_and_an_error_is_no_answer)
{
    struct arena arena = {0};
    struct load_readings readings = {0};
    struct error error;
    struct doc reply =
        parse(&arena, "{\"data\": {\"resultType\": \"vector\", \"result\": ["
                      "{\"metric\": {\"instance\": \"a\"}, \"value\": [1, \"NaN\"]},"
                      "{\"metric\": {\"instance\": \"b\"}, \"value\": [1, \"+Inf\"]},"
                      "{\"metric\": {\"instance\": \"c\"}, \"value\": []}, 7,"
                      "{\"metric\": {\"instance\": \"d\"}, \"value\": [1, \"12.5\"]}]}}");

    CHECK_OK(prometheus_read(&arena, &reply, 99, &readings, &error), error);
    ck_assert_int_eq(readings.count, 1);
    ck_assert_str_eq(readings.items[0].node, "d");
    ck_assert_int_eq(readings.items[0].milli_percent, 12500);
    reply = parse(&arena, "{\"status\": \"error\", \"error\": \"too many samples\"}");
    ck_assert(!prometheus_read(&arena, &reply, 99, &readings, &error));
    ck_assert_str_eq(error.message, "too many samples");
    ck_assert(!custom_metrics_read(&arena, &reply, 99, &readings, &error));
    arena_deinit(&arena);
}
