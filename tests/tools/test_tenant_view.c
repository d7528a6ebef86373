#include "conf/json.h"
#include "tests/support/suite.h"
#include "tools/api/tenant_view.h"

static const struct visible_map TABLE[] = {
    {"", "namespace summary notes", NULL},
    {"wait", "message", "due_to"},
    {"wait.rows", "namespace name", NULL},
    {NULL, NULL, NULL},
};

/* JSON with single quotes. */
static struct doc parsed(struct arena *arena, const char *text)
{
    char *json = arena_copy_text(arena, text);
    struct error error;
    struct doc doc;

    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    CHECK_OK(json_parse(arena, "test", (struct bytes){json, strlen(json)}, &doc, &error), error);
    return doc;
}

/* NULL: it is refused. */
static void then_view_is(const char *answer, const char *expected)
{
    struct arena arena = {0};
    const struct doc whole = parsed(&arena, answer);
    struct doc view;

    ck_assert_int_eq(tenant_view(&arena, TABLE, "ml", &whole, &view), expected != NULL);
    if (expected) {
        const struct doc wanted = parsed(&arena, expected);

        ck_assert_msg(doc_equal(&view, &wanted), "the view of %s is not %s", answer, expected);
    }
    arena_deinit(&arena);
}

TEST(only_an_answer_about_the_namespace_is_shown)
{
    then_view_is("{'namespace':'web','summary':'x'}", NULL);
    then_view_is("{'summary':'about a queue'}", NULL);
}

TEST(a_text_or_a_map_that_is_not_listed_stays_out)
{
    then_view_is("{'namespace':'ml','new':'secret','news':['secret'],'more':{'secret':1},'count':2,"
                 "'wait':{'summary':'secret','message':'full','wait':{'message':'secret'}}}",
                 "{'namespace':'ml','count':2,'wait':{'message':'full'}}");
}

TEST(a_row_of_another_namespace_stays_out)
{
    then_view_is("{'namespace':'ml','wait':{'rows':[{'namespace':'ml2','name':'secret'},"
                 "{'namespace':'ml','name':'train','web/secret':1}]}}",
                 "{'namespace':'ml','wait':{'rows':[{'namespace':'ml','name':'train'}]}}");
}

TEST_EACH(a_foreign_name_is_hidden_in_any_text, 6)
{
    static const char *const sentences[][2] = {
        {"for web/secret.", "for another namespace's job."},
        {"(ml2/secret,ml/train)", "(another namespace's job,ml/train)"},
        {"job/web/secret job/ml/train", "another namespace's job job/ml/train"},
        {"ml/web/secret", "another namespace's job"},
        {"web/secret.v2-0: full", "another namespace's job: full"},
        {"8 nvidia.com/gpu, 1 count/pods", "8 nvidia.com/gpu, 1 count/pods"},
    };
    struct doc answer = DOC_EMPTY_MAP, view;
    struct arena arena = {0};

    doc_add(&arena, &answer, "namespace", doc_of_text("ml"));
    doc_push(&arena, doc_add(&arena, &answer, "notes", DOC_EMPTY_LIST),
             doc_of_text(sentences[_i][0]));
    *doc_open(&arena, &answer, "wait.due_to") = doc_of_text("secret");
    ck_assert(tenant_view(&arena, TABLE, "ml", &answer, &view));
    ck_assert_str_eq(doc_text(doc_get(&view, "notes")->items), sentences[_i][1]);
    ck_assert_str_eq(doc_text(doc_path(&view, "wait.due_to")), "another namespace's job");
    arena_deinit(&arena);
}
