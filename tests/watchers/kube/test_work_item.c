#include <inttypes.h>

#include "conf/json.h"
#include "conf/yaml.h"
#include "core/base/text.h"
#include "tests/support/suite.h"
#include "watchers/kube/work_item.h"

#define LATE_WRITE_MS 5000
#define LATER_MS 60000

static struct arena arena;
static struct settings settings;
static struct work_item_world world;
static struct work_item work_item;
static struct buffer told;
static struct api_request request;
static int64_t now_ms = 1;

static struct doc parse(const char *text)
{
    struct doc doc;
    struct error error;

    CHECK_OK(yaml_parse(&arena, "test", (struct bytes){text, strlen(text)}, &doc, &error), error);
    return doc;
}

static void on_outcome(void *context, const struct closure *closure)
{
    (void)context;
    buffer_printf(&told, "%" PRId64 " %s;", closure->first.cycle, OUTCOME_NAMES[closure->outcome]);
}

static void on_notice(void *context, const struct write *write)
{
    (void)context;
    buffer_printf(&told, "%s;", write->notice.reason);
}

static void on_stale(void *context, enum kind kind)
{
    (void)context;
    buffer_printf(&told, "stale %s;", kind_info(kind)->name);
}

static struct doc object_at(int version, const char *fields)
{
    struct doc object = parse(fields);

    *doc_open(&arena, &object, "metadata.uid") = doc_of_text("u");
    *doc_open(&arena, &object, "metadata.resourceVersion") =
        doc_of_text(arena_printf(&arena, "%d", version));
    return object;
}

static void watch_shows(int version, const char *fields)
{
    struct doc object = object_at(version, fields);

    object_cache_put(world.object_cache, work_item.kind, &object);
}

static void given(enum kind kind, const char *fields)
{
    settings = settings_default();
    world = (struct work_item_world){object_cache_create(&settings), LATE_WRITE_MS, on_outcome,
                                     on_notice, .on_stale = on_stale};
    work_item = (struct work_item){.uid = "u", .kind = kind};
    watch_shows(1, fields);
}

/* Cycle 0 makes it a report. */
static void add(enum write_type type, int64_t cycle, const char *changes, const char *reason)
{
    struct write *write = write_create(type, work_item.kind, "ml", "x", "u");

    write->intent.cycle = cycle;
    write->changes = parse(changes);
    write->notice.reason = reason;
    work_item_add(&work_item, write);
}

/* The next request as "VERB/SUBRESOURCE", or else "wait" or "done". */
static const char *next(void)
{
    static const char *const verbs[] = {[API_GET] = "get",
                                        [API_CREATE] = "post",
                                        [API_UPDATE] = "put",
                                        [API_PATCH] = "patch",
                                        [API_DELETE] = "delete"};
    enum work_item_need need;

    while ((need = work_item_review(&work_item, &world, now_ms)) < WORK_WAIT) {
        request = (struct api_request){0};
        if (work_item_prepare(&work_item, &world, &arena, &request))
            return arena_printf(&arena, "%s/%s", verbs[request.verb],
                                request.target.subresource ? request.target.subresource : "");
    }
    return need == WORK_WAIT ? "wait" : "done";
}

static void then_body_is(struct doc expected)
{
    struct buffer text = {0};

    json_write(&text, request.body);
    ck_assert_msg(doc_equal(request.body, &expected), "%s", buffer_text(&text));
    buffer_deinit(&text);
}

static void accept_as(int version, const char *fields)
{
    struct doc object = object_at(version, fields);

    work_item_answered(&work_item, &world, &(struct api_answer){API_ACCEPTED, 200, .body = &object},
                       now_ms);
}

static void fail_with(enum api_result result, int status)
{
    work_item_answered(&work_item, &world, &(struct api_answer){result, status, .message = "no"},
                       now_ms);
}

#define THEN_NEXT(expected) ck_assert_str_eq(next(), expected)
#define THEN_TOLD(expected) ck_assert_str_eq(buffer_text(&told), expected)
#define WAITING_POD "spec: {schedulerName: volcano}"
#define TO_A "spec: {nodeName: a}"

TEST(changes_that_wait_together_share_a_request_and_are_settled_after_its_echo)
{
    given(KIND_POD_GROUP, "spec: {own: 1}");
    add(WRITE_STATUS, 1, "status: {phase: Inqueue}", NULL);
    add(WRITE_STATUS, 0, "status: {running: 1}", "Old");
    add(WRITE_STATUS, 2, "status: {phase: Running}", NULL);
    add(WRITE_STATUS, 0, "status: {running: 2}", "New");
    THEN_NEXT("put/");
    then_body_is(object_at(1, "{spec: {own: 1}, status: {phase: Running, running: 2}}"));
    accept_as(5, "{}");
    THEN_NEXT("wait");
    THEN_TOLD("New;");
    watch_shows(6, "{}");
    THEN_NEXT("done");
    THEN_TOLD("New;1 applied;2 applied;");
}

TEST(a_later_report_replaces_an_earlier_one_only_if_it_covers_it)
{
    given(KIND_POD_GROUP, "{}");
    add(WRITE_STATUS, 0, "status: {conditions: [{type: A}]}", NULL);
    for (int i = 0; i < 100; i++)
        add(WRITE_STATUS, 0, "status: {conditions: [{type: B}]}", NULL);
    ck_assert_uint_eq(work_item.parcels.count, 2);
    THEN_NEXT("put/");
    then_body_is(object_at(1, "status: {conditions: [{type: A}, {type: B}]}"));
}

TEST(a_change_that_makes_no_difference_is_settled_without_a_request_or_a_notice)
{
    given(KIND_POD_GROUP, "status: {phase: Inqueue}");
    add(WRITE_STATUS, 1, "status: {phase: Inqueue}", "Enqueued");
    THEN_NEXT("done");
    THEN_TOLD("1 applied;");
}

TEST(after_a_conflict_the_change_is_merged_into_the_newer_form)
{
    given(KIND_QUEUE, "{}");
    add(WRITE_STATUS, 0, "status: {allocated: {cpu: '1'}}", NULL);
    THEN_NEXT("put/status");
    fail_with(API_REFUSED, STATUS_CONFLICT);
    THEN_NEXT("wait");
    watch_shows(2, "status: {state: Closed}");
    THEN_NEXT("put/status");
    then_body_is(object_at(2, "status: {state: Closed, allocated: {cpu: '1'}}"));
}

TEST(conflicts_that_the_watch_never_explains_cast_doubt_on_the_watch)
{
    given(KIND_QUEUE, "{}");
    add(WRITE_STATUS, 0, "status: {allocated: {cpu: '1'}}", NULL);
    for (int i = 0; i < 5; i++, now_ms += LATER_MS) {
        THEN_TOLD("");
        THEN_NEXT("put/status");
        fail_with(API_REFUSED, STATUS_CONFLICT);
    }
    THEN_TOLD("stale Queue;");
}

TEST(a_bind_does_not_wait_for_the_echo_of_a_report)
{
    given(KIND_POD, WAITING_POD);
    add(WRITE_STATUS, 0, "status: {reason: first}", NULL);
    THEN_NEXT("put/status");
    add(WRITE_STATUS, 0, "status: {reason: second}", NULL);
    add(WRITE_BIND, 1, TO_A, "Scheduled");
    accept_as(2, "{}");
    THEN_NEXT("post/binding");
    ck_assert_str_eq(doc_text(doc_path(request.body, "metadata.uid")), "u");
    accept_as(0, "{}");
    add(WRITE_STATUS, 0, "status: {reason: late}", NULL);
    watch_shows(3, TO_A);
    THEN_NEXT("done");
    THEN_TOLD("Scheduled;");
}

TEST(a_refusal_is_not_final_while_an_earlier_attempt_may_still_commit)
{
    given(KIND_POD, WAITING_POD);
    add(WRITE_BIND, 1, TO_A, NULL);
    THEN_NEXT("post/binding");
    fail_with(API_UNKNOWN, 504);
    now_ms += LATE_WRITE_MS / 2;
    THEN_NEXT("post/binding");
    fail_with(API_REFUSED, STATUS_FORBIDDEN);
    now_ms += LATE_WRITE_MS / 2 - 1;
    THEN_NEXT("wait");
    now_ms++;
    THEN_NEXT("post/binding");
    fail_with(API_REFUSED, STATUS_FORBIDDEN);
    THEN_NEXT("get/");
    accept_as(1, WAITING_POD);
    THEN_NEXT("wait");
    now_ms += LATER_MS;
    THEN_NEXT("done");
    THEN_TOLD("1 failed;");
}

TEST_EACH(a_bind_conflict_is_settled_from_the_pod, 4)
{
    static const struct {
        const char *pod, *next, *told;
    } cases[] = {
        {TO_A, "done", "Scheduled;"},
        {"spec: {nodeName: b}", "done", "1 failed;"},
        {"spec: {schedulingGates: [{name: g}]}", "done", "1 failed;"},
        {WAITING_POD, "post/binding", ""},
    };

    given(KIND_POD, WAITING_POD);
    add(WRITE_BIND, 1, TO_A, "Scheduled");
    THEN_NEXT("post/binding");
    fail_with(API_REFUSED, STATUS_CONFLICT);
    THEN_NEXT("get/");
    accept_as(2, cases[_i].pod);
    THEN_NEXT("wait");
    watch_shows(2, cases[_i].pod);
    now_ms += LATER_MS;
    THEN_NEXT(cases[_i].next);
    THEN_TOLD(cases[_i].told);
}

TEST(an_accepted_bind_that_a_later_list_does_not_show_is_sent_again)
{
    given(KIND_POD, WAITING_POD);
    add(WRITE_BIND, 1, TO_A, NULL);
    THEN_NEXT("post/binding");
    accept_as(0, "{}");
    object_cache_list_begin(world.object_cache, KIND_POD);
    watch_shows(1, WAITING_POD);
    THEN_NEXT("wait");
    object_cache_list_end(world.object_cache, KIND_POD);
    THEN_NEXT("post/binding");
}

TEST(an_eviction_fetches_marks_and_deletes_its_pod_by_uid)
{
    given(KIND_POD, TO_A);
    add(WRITE_EVICT, 1, "status: {conditions: [{type: Ready}]}", "Evict");
    THEN_NEXT("get/");
    accept_as(4, TO_A);
    THEN_NEXT("put/status");
    then_body_is(object_at(4, "{spec: {nodeName: a}, status: {conditions: [{type: Ready}]}}"));
    fail_with(API_UNKNOWN, 0);
    now_ms += LATER_MS;
    THEN_NEXT("get/");
    accept_as(5, "status: {conditions: [{type: Ready}]}");
    THEN_NEXT("delete/");
    ck_assert_str_eq(doc_text(doc_path(request.body, "preconditions.uid")), "u");
    accept_as(6, "{}");
    THEN_NEXT("wait");
    object_cache_remove(world.object_cache, KIND_POD, "u");
    THEN_NEXT("done");
    THEN_TOLD("Evict;");
}

TEST(a_pods_gate_is_removed_by_a_patch_with_both_preconditions)
{
    given(KIND_POD, "spec: {schedulerName: volcano, schedulingGates: [{name: a}, {name: b}]}");
    add(WRITE_UPDATE, 1, "spec: {schedulingGates: [{name: a}]}", NULL);
    THEN_NEXT("patch/");
    then_body_is(object_at(1, "spec: {schedulingGates: [{name: b}]}"));
}

TEST(a_victim_that_finishes_first_is_not_deleted)
{
    given(KIND_POD, TO_A);
    add(WRITE_EVICT, 1, "status: {conditions: [{type: Ready}]}", "Evict");
    watch_shows(2, "{spec: {nodeName: a}, status: {phase: Succeeded}}");
    THEN_NEXT("done");
    THEN_TOLD("");
}

TEST(a_pod_that_is_bound_is_not_nominated)
{
    given(KIND_POD, TO_A);
    add(WRITE_STATUS, 1, "status: {nominatedNodeName: b}", NULL);
    THEN_NEXT("done");
}

TEST(a_report_that_is_forbidden_is_tried_again_for_a_while)
{
    int attempts = 0;

    given(KIND_QUEUE, "{}");
    add(WRITE_STATUS, 0, "status: {allocated: {cpu: '1'}}", NULL);
    for (; text_equal(next(), "put/status"); attempts++, now_ms += LATER_MS)
        fail_with(API_REFUSED, STATUS_FORBIDDEN);
    ck_assert_int_eq(attempts, 8);
    THEN_NEXT("done");
}

TEST_EACH(a_refusal_after_a_lost_reply_is_judged_by_a_new_list, 2)
{
    bool landed = _i;

    given(KIND_POD_GROUP, "spec: {own: 1}");
    add(WRITE_STATUS, 1, "status: {phase: Inqueue}", NULL);
    THEN_NEXT("put/");
    fail_with(API_UNKNOWN, 504);
    add(WRITE_STATUS, 2, "status: {phase: Running}", NULL);
    now_ms += LATER_MS;
    THEN_NEXT("put/");
    then_body_is(object_at(1, "{spec: {own: 1}, status: {phase: Inqueue}}"));
    fail_with(API_REFUSED, STATUS_FORBIDDEN);
    THEN_NEXT("wait");
    THEN_TOLD("stale PodGroup;");

    object_cache_list_begin(world.object_cache, KIND_POD_GROUP);
    watch_shows(1 + landed, landed ? "status: {phase: Inqueue}" : "spec: {own: 1}");
    object_cache_list_end(world.object_cache, KIND_POD_GROUP);
    for (int unapplied = 2 - landed; unapplied; unapplied--) {
        THEN_NEXT("put/");
        fail_with(API_REFUSED, STATUS_FORBIDDEN);
        now_ms += LATER_MS;
    }
    THEN_NEXT("done");
    THEN_TOLD(landed ? "stale PodGroup;1 applied;2 failed;" : "stale PodGroup;1 failed;2 failed;");
}
