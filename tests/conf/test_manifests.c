#include "conf/manifests.h"

#include "conf/encoding.h"
#include "conf/file.h"
#include "tests/conf/fixture.h"

#define POD "apiVersion: v1\nkind: Pod\n"
#define POD_JSON "{\"apiVersion\":\"v1\",\"kind\":\"Pod\",\"name\":"

static bool trace_object(void *context, const struct manifest *manifest, struct error *error)
{
    const char **trace = context;

    (void)error;
    *trace = arena_printf(&fixture_arena, "%s%s:%u %s/%s %s; ", *trace, manifest->file,
                          manifest->line, manifest->api_version, manifest->kind,
                          json_of(doc_get(manifest->object, "name")));
    return true;
}

/* The objects, and then any error. */
static const char *read_path(const char *path)
{
    const char *trace = "";
    struct error error;

    if (manifests_read(path, trace_object, &trace, &error))
        return trace;
    return arena_printf(&fixture_arena, "%s%s", trace, error.message);
}

static const char *const CASES[][2] = {
    {"# c\n---\n" POD "name: 1\n--- # c\n---\n" POD_JSON "2}" POD_JSON "3}\n" POD_JSON "4}\n---",
     "m:3 v1/Pod 1; m:8 v1/Pod 2; m:8 v1/Pod 3; m:9 v1/Pod 4; "},
    {UTF8_BYTE_ORDER_MARK POD UTF8_BYTE_ORDER_MARK "---\r\n" POD,
     "m:1 v1/Pod null; m:4 v1/Pod null; "},
    {"apiVersion: v1\nitems:\n- " POD_JSON "1}\n- " POD_JSON "2}\nkind: List\n",
     "m:3 v1/Pod 1; m:4 v1/Pod 2; "},
    {"apiVersion: v1\nkind: NodeList\nitems:\n- name: 1\n", "m:4 v1/Node 1; "},
    {"{\"items\":[{\"name\":1},\n" POD_JSON "2}],\"kind\":\"NodeList\",\"apiVersion\":\"v2\"}",
     "m:1 v2/Node 1; m:2 v1/Pod 2; "},
    {"items:\n- &p {apiVersion: v1, kind: Pod, name: [a]}\n- {<<: *p, kind: Job}\n",
     "m:2 v1/Pod [\"a\"]; m:3 v1/Job [\"a\"]; "},
    {"spare: &all\n- " POD_JSON "1}\nitems: *all\n", "m:2 v1/Pod 1; "},
    {"items: &all\n- " POD_JSON "1}\nspare: *all\n", "m:2 v1/Pod 1; "},
    {"kind: List\nitems: []\n---\nkind: List\nitems:\n", ""},
    {POD "name: {metadata: {managedFields: [&a 1], uid: *a}}",
     "m:1 v1/Pod {\"metadata\":{\"uid\":1}}; "},
    {POD "---\n\nkind: Pod\n", "m:1 v1/Pod null; m:5: the object has no apiVersion"},
    {"apiVersion: v1\nkind: 3\n", "m:2: kind must be a string, not an integer"},
    {"apiVersion: v1\nkind: List\nitems:\n- name: 1\n", "m:4: the object has no kind"},
    {"kind: List\napiVersion: v1\nitems:\n- items: []\n", "m:4: a list cannot hold another list"},
    {"items: []\nitems: []\n", "m:2: a second `items` in one list; is a --- missing?"},
    {"apiVersion: v1\nkind: 'Pod '\n", "m:2: \"Pod \" is no valid kind"},
    {"apiVersion: V1\nkind: Pod\n", "m:1: \"V1\" is no valid apiVersion"},
    {"kind:" UTF8_NO_BREAK_SPACE "Pod\n", "m:1: a no-break space follows a colon; use a plain one"},
    {"items: x\n", "m:1: items must be a list, not a string"},
    {"\n[" POD_JSON "1}]",
     "m:2: expected a Kubernetes object, with apiVersion and kind, not a list"},
    {"{\"items\":[" POD_JSON "1},\n" POD_JSON,
     "m:1 v1/Pod 1; m:2: invalid JSON: the text ends inside the value from line 2"},
};

TEST_EACH(a_file_gives_its_objects_or_an_error_with_their_lines, COUNT_OF(CASES))
{
    given_file("m", CASES[_i][0]);
    ck_assert_str_eq(read_path("m"), CASES[_i][1]);
}

TEST_EACH(utf16_is_read_in_either_byte_order, 2)
{
    const char *text = POD_JSON "1}\r\n" POD_JSON "\"\xE9\"}";
    size_t size = 2 * strlen(text) + 2;
    char *wide = ARENA_ARRAY(&fixture_arena, char, size);

    wide[_i] = '\xFF';
    wide[1 - _i] = '\xFE';
    for (size_t i = 0; text[i]; i++)
        wide[2 * i + 2 + (size_t)_i] = text[i];
    given_bytes("m", (struct bytes){wide, size});
    ck_assert_str_eq(read_path("m"), "m:1 v1/Pod 1; m:2 v1/Pod \"é\"; ");
    given_bytes("m", (struct bytes){wide, size - 1});
    ck_assert_str_eq(read_path("m"), "m:2: invalid UTF-16");
}

TEST(a_folder_gives_its_manifest_files_in_name_order)
{
    given_file("d/b.json", POD_JSON "2}");
    given_file("d/a.yml", POD "name: 1");
    given_file("d/README.md", "Not: [read");
    given_file("d/.hidden.yaml", "Not: [read");
    given_file("d/below.yaml/notes", "Not: [read");
    ck_assert_str_eq(read_path("d/"), "d/a.yml:1 v1/Pod 1; d/b.json:1 v1/Pod 2; ");
    CHECK_HAS(read_path("d/below.yaml"), "has no .yaml, .yml or .json file");
    ck_assert_str_eq(read_path("absent"), "absent: No such file or directory");
}

static bool check_whole(void *context, const struct manifest *manifest, struct error *error)
{
    (void)error;
    *(int64_t *)context += doc_integer(doc_get(manifest->object, "name"), -1);
    return true;
}

TEST(a_whole_number_with_a_point_is_an_integer)
{
    struct error error;
    int64_t sum = 0;

    CHECK_OK(manifests_parse("m", bytes_of(POD "name: 2.0\n---\n" POD_JSON "1e2}"), check_whole,
                             &sum, &error),
             error);
    ck_assert_int_eq(sum, 102);
}

TEST(the_limits_count_each_item_of_a_list_alone)
{
    const char *item =
        arena_printf(&fixture_arena, POD_JSON "1,\"x\":\"%s\"},", repeated("x", 1 << 20));
    const char *list =
        arena_printf(&fixture_arena, "{\"items\":[%s" POD_JSON "1}]}", repeated(item, 65));
    struct error error;
    int64_t sum = 0;

    CHECK_OK(manifests_parse("m", bytes_of(list), check_whole, &sum, &error), error);
    ck_assert_int_eq(sum, 66);
}

TEST(a_file_over_its_limit_is_refused)
{
    struct buffer contents = {0};
    struct error error;

    given_file("f", "12345");
    CHECK_OK(file_read("f", 5, &contents, &error), error);
    ck_assert(!file_read("f", 4, &contents, &error));
    CHECK_HAS(error.message, "f: larger than");
    buffer_deinit(&contents);
}
