#include "tests/core/plugins/node_checks.h"
#include "tests/core/plugins/queue_checks.h"

#define AFFINITY "volcano.sh/task-topology-affinity: "
#define AVERSION "volcano.sh/task-topology-anti-affinity: "
#define ORDER "volcano.sh/task-topology-task-order: "

/* Pods of one cpu, job-0 and so on, each with one letter of `roles` as its role. */
static void given_roles(struct scenario *scenario, const char *roles, const char *annotations,
                        const char *on)
{
    struct arena *arena = &scenario->arena;

    given_gang(scenario, "job", .members = (int)strlen(roles), .each = "cpu: 1", .on = on,
               .group = arena_printf(arena, "metadata: {annotations: {%s}}", annotations));
    for (int i = 0; roles[i]; i++)
        given_change(
            scenario, KIND_POD, arena_printf(arena, "job-%d", i),
            arena_printf(arena, "metadata: {annotations: {volcano.sh/task-spec: %c}}", roles[i]));
}

static struct scenario *two_nodes(const char *tiers, const char *first, const char *second)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", tiers);

    given_node(scenario, "n1", first);
    given_node(scenario, "n2", second);
    return scenario;
}

TEST(each_server_gets_a_node_of_its_own_and_a_share_of_the_workers)
{
    struct scenario *scenario = two_nodes("gang | task-topology", "cpu: 8", "cpu: 8");

    given_roles(scenario, "wwpp", AFFINITY "'p,w', " AVERSION "p", NULL);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-2 to n1\nbind job-0 to n1\n"
                             "bind job-3 to n2\nbind job-1 to n2\n");
    scenario_destroy(scenario);
}

TEST(a_node_scores_by_how_much_of_the_bucket_it_can_take)
{
    struct scenario *scenario = two_nodes(
        "{name: task-topology, arguments: {task-topology.weight: 2}}", "cpu: 1", "cpu: 3");

    given_node(scenario, "n3", "cpu: 9");
    given_node(scenario, "n4", "cpu: 500m");
    given_roles(scenario, "wwww", AFFINITY "w", NULL);
    then_scores_are(scenario, "job-0", "50 150 200 0");
    scenario_destroy(scenario);
}

TEST(a_replaced_pod_joins_the_members_that_run)
{
    struct scenario *scenario = two_nodes("gang | task-topology", "cpu: 8", "cpu: 8");

    given_roles(scenario, "www", AFFINITY "w", "n2,n2");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-2 to n2\n");
    scenario_destroy(scenario);
}

TEST(the_task_order_goes_before_rank_and_roles_outside_any_group_go_last)
{
    struct scenario *scenario = two_nodes("gang | task-topology", "cpu: 8", "cpu: 8");

    given_roles(scenario, "xpw", AFFINITY "'p,w', " AVERSION "p, " ORDER "'w,p'", NULL);
    when_cycle_runs(scenario);
    then_names_are(scenario, BIND, "job-2 job-1 job-0");
    scenario_destroy(scenario);
}

static const char *const FAULTY[] = {
    AFFINITY "'p,q'", AFFINITY "'p,w,p'", AFFINITY "'p, w'", AFFINITY "'p,w', " ORDER "q", "",
};

TEST_EACH(a_faulty_annotation_switches_the_plugin_off_for_its_job, COUNT_OF(FAULTY))
{
    struct scenario *scenario = two_nodes("task-topology", "cpu: 1", "cpu: 8");

    given_roles(scenario, "pw", FAULTY[_i], NULL);
    then_scores_are(scenario, "job-0", "0 0");
    scenario_destroy(scenario);
}

TEST(a_gang_that_is_tried_and_undone_twice_leaves_no_trace)
{
    struct scenario *scenario = two_nodes("gang | task-topology", "cpu: 1", "cpu: 2");

    given_conf(scenario, "",
               scenario_conf(scenario, "enqueue, allocate, allocate", "gang | task-topology"));
    given_roles(scenario, "wwww", AFFINITY "w", NULL);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "");
    given_node(scenario, "n3", "cpu: 4");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-0 to n3\nbind job-1 to n3\n"
                             "bind job-2 to n3\nbind job-3 to n3\n");
    ck_assert_str_eq(
        probe_conf(scenario, "{name: task-topology, arguments: {task-topology.weight: much}}"),
        "error: \"task-topology.weight\" must be an integer\n");
    scenario_destroy(scenario);
}
