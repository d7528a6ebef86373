#include <string.h>

#include "tests/core/plugins/card_checks.h"

TEST(a_pod_goes_where_it_strands_no_gpu)
{
    struct scenario *scenario = scenario_create("allocate", "fragmentation");

    /* On the fuller node it would take the cpu that the last GPU needs. */
    given_node(scenario, "a", "cpu: 10, nvidia.com/gpu: 2");
    given_node(scenario, "b", "cpu: 32, nvidia.com/gpu: 4");
    given_gang(scenario, "job", .members = 1, .each = "cpu: 8, nvidia.com/gpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-0 to b\n");
    scenario_destroy(scenario);
}

TEST(the_choice_follows_the_pods_that_are_common)
{
    struct scenario *scenario = scenario_create("allocate", "fragmentation");

    given_node(scenario, "a", "cpu: 8, nvidia.com/gpu: 2");
    given_node(scenario, "b", "cpu: 8, nvidia.com/gpu: 4");
    given_node(scenario, "full", "cpu: 7, nvidia.com/gpu: 8");
    given_gang(scenario, "first", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind first-0 to a\n");
    when_writes_land(scenario);

    given_gang(scenario, "hungry", .members = 1, .each = "cpu: 7, nvidia.com/gpu: 2", .on = "full");
    given_gang(scenario, "second", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind second-0 to b\n");
    scenario_destroy(scenario);
}

TEST(a_shared_card_is_not_left_with_a_rest_that_no_common_pod_can_use)
{
    struct scenario *scenario =
        scenario_create("allocate", "predicates, " VGPU("") ", fragmentation");

    given_vgpu_node(scenario, "a", CARD(A));
    given_vgpu_node(scenario, "b", CARD(B));
    /* Beside the first pod, 30% would leave no room for one of the third job. */
    given_gang(scenario, "first", .members = 1, .pod = CONTAINERS(SHARE(1, 400, 0)));
    given_gang(scenario, "second", .members = 1, .pod = CONTAINERS(SHARE(1, 300, 0)));
    given_gang(scenario, "third", .members = 2, .pod = CONTAINERS(SHARE(1, 600, 0)));
    when_cycle_runs(scenario);
    ck_assert_ptr_nonnull(strstr(scenario_cards(scenario), "first-0 a A\nsecond-0 b B\n"));
    scenario_destroy(scenario);
}
