/* What `kubectl describe` says of a job that waits for hours. */
#include "tests/tools/loop/script.h"

#define WAITS(left)                                                                    \
    "0/0 tasks in gang unschedulable: pod group is not ready, 1 minAvailable. Reason " \
    "queue-quota: needs 8 cpu, but queue small has " left " left of its quota of " left "."
#define REFRESHED(left) "condition " WAITS(left) "\nevent " WAITS(left) " (decision 2.0)\n"

static void given_quota(struct script *script, int cpus)
{
    given_object(script, KIND_QUEUE, OBJECT_MODIFIED,
                 arena_printf(&script->arena,
                              "{'metadata':{'name':'small','uid':'q'},'status':{'state':'Open'},"
                              "'spec':{'weight':1,'capability':{'cpu':'%d'}}}",
                              cpus));
}

static void given_group(struct script *script)
{
    script_node(script, "a", "a1", 64);
    given_quota(script, 4);
    given_object(
        script, KIND_POD_GROUP, OBJECT_MODIFIED,
        "{'metadata':{'namespace':'ml','name':'big','uid':'g'},'status':{'phase':'Pending'},"
        "'spec':{'queue':'small','minMember':1,'minResources':{'cpu':'8'}}}");
}

static const char *reports_after(struct script *script, int minutes)
{
    buffer_clear(&script->reports);
    for (int i = 0; i < minutes; i++)
        when_turning(script, MINUTE_MS);
    return buffer_text(&script->reports);
}

static struct script *given_group_without_pods(void)
{
    struct script *script = script_create();

    when_running(script);
    given_group(script);
    ck_assert_msg(strstr(reports_after(script, 1), "condition " WAITS("4") "\n"), "%s",
                  buffer_text(&script->reports));
    return script;
}

static void then_reports(struct script *script, int minutes, const char *expected)
{
    const char *reports = reports_after(script, minutes);

    ck_assert_str_eq(reports, expected);
}

TEST(a_waiting_job_is_told_every_half_hour_at_no_cost_to_the_journal)
{
    struct script *script = given_group_without_pods();

    then_reports(script, 1, "");

    struct loop_totals before = loop_totals(script->loop);
    then_reports(script, 28, "");
    then_reports(script, 1, REFRESHED("4"));
    then_reports(script, 30, REFRESHED("4"));
    ck_assert_int_eq(loop_totals(script->loop).commits, before.commits);
    ck_assert_int_eq(loop_totals(script->loop).cycles, before.cycles);
    script_destroy(script);
}

TEST(it_is_told_the_present_amounts)
{
    struct script *script = given_group_without_pods();

    given_quota(script, 6);
    then_reports(script, 29, "");
    then_reports(script, 1, REFRESHED("6"));
    script_destroy(script);
}

TEST(its_condition_changes_once_it_is_admitted)
{
    struct script *script = given_group_without_pods();

    given_quota(script, 8);
    ck_assert_ptr_nonnull(
        strstr(reports_after(script, 2), "Reason too-few-members: has too few members: 0 of 1.\n"));
    script_destroy(script);
}

TEST(after_a_restart_its_event_is_repeated_before_it_can_expire)
{
    struct script *script = given_group_without_pods();

    then_reports(script, 29, "");
    when_started(script);
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
        given_list_begins(script, kind);
    given_group(script);
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
        given_list_ends(script, kind);
    given_event(script, (struct cluster_event){.type = CLUSTER_SYNCED});
    then_reports(script, 1, "condition " WAITS("4") "\n");
    then_reports(script, 20, REFRESHED("4"));
    script_destroy(script);
}
