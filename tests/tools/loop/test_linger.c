#include "tests/tools/loop/script.h"

enum {
    LINGER_MS = 50
};

#define OWNED ",'ownerReferences':[{'kind':'Job','name':'job'}]"

static void given_pod(struct script *script, const char *phase)
{
    given_object(
        script, KIND_POD, OBJECT_MODIFIED,
        arena_printf(&script->arena,
                     "{'metadata':{'namespace':'n','name':'pod','uid':'p','annotations':{"
                     "'scheduling.k8s.io/group-name':'job'}},'spec':{'schedulerName':'volcano',"
                     "'containers':[{'resources':{'requests':{'cpu':1}}}]},"
                     "'status':{'phase':'%s'}}",
                     phase));
}

/* A running loop has just seen a new group, and its pod if that has a phase. */
static struct script *given_new_group(const char *more_metadata, const char *pod_phase)
{
    struct script *script = script_create();

    script->options.linger_ms = LINGER_MS;
    when_running(script);
    script_node(script, "a", "a1", 4);
    given_object(script, KIND_QUEUE, OBJECT_MODIFIED,
                 "{'metadata':{'name':'default','uid':'q'},'spec':{'weight':1},"
                 "'status':{'state':'Open'}}");
    given_object(script, KIND_POD_GROUP, OBJECT_MODIFIED,
                 arena_printf(&script->arena,
                              "{'metadata':{'namespace':'n','name':'job','uid':'g'%s},"
                              "'spec':{'minMember':1,'queue':'default'}}",
                              more_metadata));
    if (pod_phase)
        given_pod(script, pod_phase);
    when_turning(script, 0);
    return script;
}

TEST(an_admission_that_a_controller_waits_for_leaves_at_once)
{
    struct script *script = given_new_group(OWNED, NULL);

    ck_assert_str_eq(buffer_text(&script->phases), "job Inqueue\n");
    script_destroy(script);
}

TEST(so_does_one_whose_only_pod_is_a_leftover)
{
    struct script *script = given_new_group(OWNED, "Unknown");

    ck_assert_str_eq(buffer_text(&script->phases), "job Inqueue\n");
    script_destroy(script);
}

TEST(another_lingers_without_a_commit_and_the_loop_wakes_for_it)
{
    struct script *script = given_new_group("", NULL);
    int64_t commits = loop_totals(script->loop).commits;
    int64_t due_ms = script->now_ms + LINGER_MS;

    when_turning(script, LINGER_MS - 1);
    when_turning(script, 0);
    ck_assert_int_eq(script->wake_ms, due_ms);
    ck_assert_str_eq(buffer_text(&script->phases), "");
    ck_assert_int_eq(loop_totals(script->loop).commits, commits);
    when_turning(script, 1);
    ck_assert_str_eq(buffer_text(&script->phases), "job Inqueue\n");
    when_turning(script, 0);
    ck_assert_int_gt(script->wake_ms, script->now_ms);
    script_destroy(script);
}

TEST(a_bind_goes_ahead_of_a_phase_that_lingers)
{
    struct script *script = given_new_group("", NULL);

    given_pod(script, "Pending");
    when_turning(script, 10);
    ck_assert_str_eq(buffer_text(&script->sent), "bind pod\n");
    ck_assert_str_eq(buffer_text(&script->phases), "");
    when_turning(script, LINGER_MS - 10);
    ck_assert_str_eq(buffer_text(&script->phases), "job Inqueue\n");
    script_destroy(script);
}

TEST(a_phase_that_lingers_is_not_sent_once_the_lead_is_lost)
{
    struct script *script = given_new_group("", NULL);

    given_event(script,
                (struct cluster_event){CLUSTER_LEADER, .leader = {false, .holder = "other"}});
    when_turning(script, LINGER_MS);
    when_turning(script, 0);
    ck_assert_str_eq(buffer_text(&script->phases), "");
    ck_assert_int_gt(script->wake_ms, script->now_ms);
    script_destroy(script);
}

TEST(a_phase_follows_one_that_has_left_at_once)
{
    struct script *script = given_new_group(OWNED, NULL);

    given_pod(script, "Succeeded");
    when_turning(script, 1);
    ck_assert_str_eq(buffer_text(&script->phases), "job Inqueue\njob Completed\n");
    script_destroy(script);
}
