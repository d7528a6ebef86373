#include <string.h>

#include "conf/yaml.h"
#include "core/model/request.h"
#include "core/record/kept.h"
#include "core/record/pack.h"
#include "core/record/record.h"
#include "core/write.h"
#include "tests/support/suite.h"

static struct arena arena;

static struct doc parse(const char *yaml)
{
    struct error error;
    struct doc doc;

    CHECK_OK(yaml_parse(&arena, "test", (struct bytes){yaml, strlen(yaml)}, &doc, &error), error);
    return doc;
}

static struct bytes lasting(struct buffer *buffer)
{
    struct bytes bytes = {arena_copy(&arena, buffer->data, buffer->size), buffer->size};

    buffer_deinit(buffer);
    return bytes;
}

static struct bytes kept(enum kind kind, const char *yaml)
{
    struct doc doc = parse(yaml);
    struct buffer out = {0};

    kept_pack(&out, kind, &doc);
    return lasting(&out);
}

TEST(secrets_and_noise_are_not_kept_and_order_does_not_matter)
{
    struct bytes plain =
        kept(KIND_POD,
             "{metadata: {name: p, labels: {a: '1', b: '2'}}, spec: {containers: [{name: c}]}}");
    struct bytes noisy = kept(
        KIND_POD,
        "{spec: {containers: [{env: [{name: KEY, value: secret}], command: [sh], name: c}]},"
        " status: {conditions: [{type: PodScheduled, status: 'False'}], podIP: 10.0.0.1},"
        " metadata: {labels: {b: '2', a: '1'}, resourceVersion: '7', managedFields: [{}], name: p,"
        "  annotations: {kubectl.kubernetes.io/last-applied-configuration: secret}}}");

    ck_assert(bytes_equal(plain, noisy));
}

TEST(empty_is_kept_where_it_differs_from_absent)
{
    ck_assert(!bytes_equal(kept(KIND_POD_GROUP, "{spec: {minResources: {}}}"),
                           kept(KIND_POD_GROUP, "{spec: {}}")));
    ck_assert(bytes_equal(kept(KIND_POD_GROUP, "{spec: {minTaskMember: {}}}"),
                          kept(KIND_POD_GROUP, "{}")));
}

TEST(a_fault_is_named_by_its_path_and_line)
{
    struct doc node = parse("spec:\n  taints:\n  - key: a\n  - key: 7\n");
    struct error error;
    uint32_t line;

    ck_assert(!kept_check(KIND_NODE, &node, &line, &error));
    ck_assert_str_eq(error.message, "spec.taints[1].key: must be a string, not an integer");
    ck_assert_uint_eq(line, 4);
}

TEST(a_document_survives_packing)
{
    struct doc doc = parse(
        "{a: [1, -300, 5000000000, 1.5, true, null, '', [], {}], '': {b: {c: [[x]]}}, d: last}");
    struct buffer out = {0};

    for (int i = 0; i < 20; i++)
        doc_add(&arena, &doc, arena_printf(&arena, "key%d", i), doc_of_integer(i));
    pack_doc(&out, &doc);

    struct doc again = unpack_trusted(&arena, lasting(&out));
    ck_assert(doc_equal(&doc, &again));
    ck_assert_str_eq(doc_text(doc_get(&again, "d")), "last");
}

static const struct bytes MALFORMED[] = {
    {"", 0},
    {"\x92\x01", 2},
    {"\x01\x01", 2},
    {"\x81\x01\x01", 3},
    {"\xdd\x10\x00\x00\x00", 5},
    {"\xa5zz", 3},
    {"\xc1", 1},
};

TEST_EACH(malformed_msgpack_is_refused, COUNT_OF(MALFORMED))
{
    struct error error;
    struct doc doc;

    ck_assert(!unpack_doc(&arena, MALFORMED[_i], &doc, &error));
    ck_assert_int_eq(error.kind, ERROR_CORRUPT);
}

TEST(deep_nesting_is_refused)
{
    char nested[200];
    struct error error;
    struct doc doc;

    memset(nested, 0x91, sizeof(nested));
    nested[sizeof(nested) - 1] = 1;
    ck_assert(!unpack_doc(&arena, (struct bytes){nested, sizeof(nested)}, &doc, &error));
    ck_assert_str_eq(error.message, "msgpack is nested too deeply");
}

TEST(a_later_releases_fields_and_records_are_skipped)
{
    struct doc known = parse("[5, 1000, {novel: [1], leading: true}, more]");
    struct doc unknown = parse("[99, 1000, {}]");
    struct buffer out = {0};
    struct record record;
    struct error error;

    pack_doc(&out, &known);
    CHECK_OK(record_unpack(&arena, lasting(&out), &record, &error), error);
    ck_assert(record.type == RECORD_LEADER && record.leader.leading);
    ck_assert_str_eq(record.leader.holder, "");
    pack_doc(&out, &unknown);
    CHECK_OK(record_unpack(&arena, lasting(&out), &record, &error), error);
    ck_assert_int_eq(record.type, RECORD_UNKNOWN);
}

TEST(a_merge_loses_no_field_and_leaves_one_condition_of_a_type)
{
    struct doc group = parse(
        "{spec: {mine: 1}, status: {running: 2, conditions: [{type: Inqueued, reason: Enqueued},"
        " {type: Theirs}, {type: Inqueued, reason: Enqueued}]}}");
    struct doc changes =
        parse("{status: {running: null, conditions: [{type: Inqueued, reason: Dequeued}]}}");
    struct doc expected = parse("{spec: {mine: 1}, status: {conditions: [{type: Inqueued, reason: "
                                "Dequeued}, {type: Theirs}]}}");

    ck_assert(write_merge(&arena, &group, &changes));
    ck_assert(doc_equal(&group, &expected));
    ck_assert(!write_merge(&arena, &group, &changes));
}

TEST(a_merge_sees_no_change_in_times_or_notation)
{
    struct doc object = parse(
        "{allocated: {memory: 1Gi}, conditions: [{type: Scheduled, lastTransitionTime: then}]}");
    struct doc changes = parse(
        "{allocated: {memory: 1024Mi}, conditions: [{type: Scheduled, lastTransitionTime: now}]}");

    ck_assert(!write_merge(&arena, &object, &changes));
}

#define ASKS(cpu) "resources: {requests: {cpu: " #cpu "}}"

static const struct {
    const char *pod;
    int64_t millicores;
} REQUESTS[] = {
    {"spec: {containers: [{" ASKS(1) "}, {" ASKS(250m) "}], overhead: {cpu: 10m}}", 1260},
    {"spec: {containers: [{" ASKS(1) "}], initContainers: [{" ASKS(3) "}, {" ASKS(2) "}]}", 3000},
    {"spec: {containers: [{" ASKS(1) "}], initContainers: [{" ASKS(
         3) "}, {restartPolicy: Always, " ASKS(1) "}]}",
     3000},
    {"spec: {containers: [{" ASKS(1) "}], initContainers: [{restartPolicy: Always, " ASKS(
         1) "}, {" ASKS(3) "}]}",
     4000},
    {"spec: {containers: [{" ASKS(1) "}], " ASKS(5) ", overhead: {cpu: 1}}", 6000},
    {"spec: {containers: [{name: c, " ASKS(1) "}]}, status: {containerStatuses: [{name: c, " ASKS(
         2) "}]}",
     2000},
    {"spec: {containers: [{name: c, " ASKS(9) "}]}, status: {containerStatuses: [{name: c, " ASKS(
         2) "}],"
            " conditions: [{type: PodResizePending, reason: Infeasible}]}",
     2000},
};

TEST_EACH(a_pods_request_follows_the_full_formula, COUNT_OF(REQUESTS))
{
    struct doc pod = parse(arena_printf(&arena, "{%s}", REQUESTS[_i].pod));
    struct demands request = pod_request(&arena, &pod, REQUEST_RESIZED | REQUEST_POD_LEVEL);

    ck_assert_int_eq(quantity_milli(demands_get(&request, "cpu")), REQUESTS[_i].millicores);
}
