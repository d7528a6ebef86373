#include "tests/core/plugins/card_checks.h"

#define BINPACK VGPU("deviceshare.SchedulePolicy: binpack")

static struct scenario *allocating(const char *plugin)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", "gang");

    given_conf(scenario, NULL,
               scenario_conf(scenario, "enqueue, allocate",
                             arena_printf(&scenario->arena, "gang | predicates, %s", plugin)));
    return scenario;
}

/* vGPU. */

TEST(a_binding_tells_the_device_plugin_each_containers_cards)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A) CARD(B));
    given_gang(scenario, "a", .members = 1,
               .pod = CONTAINERS(ASKING("cpu: 1") "," SHARE(2, 300, 20) "," SHARE(1, 100, 0)));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 A,B\n");

    static const char *const expected[][2] = {
        {"volcano.sh/vgpu-ids-new", "A,NVIDIA,300,20:B,NVIDIA,300,20:;A,NVIDIA,100,0:"},
        {"volcano.sh/devices-to-allocate", "A,NVIDIA,300,20:B,NVIDIA,300,20:;A,NVIDIA,100,0:"},
        {"volcano.sh/vgpu-node", "n1"},
        {"volcano.sh/vgpu-time", "1767225600"},
        {"volcano.sh/bind-time", "1767225600"},
        {"volcano.sh/bind-phase", "allocating"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_str_eq(binding_annotation(scenario, "a-0", expected[i][0]), expected[i][1]);
    ck_assert_int_eq(scenario->verdict.decisions.items[1].assignment.card_milli, 700);
    scenario_destroy(scenario);
}

TEST_EACH(every_share_of_a_pod_counts_from_its_decision_on, 3)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A));
    given_gang(scenario, "a", .members = 1,
               .pod = CONTAINERS(SHARE(1, 400, 0) "," SHARE(1, 400, 0)));
    when_cycle_runs(scenario);
    if (_i == 1)
        when_writes_land(scenario);
    if (_i == 2)
        when_restarted(scenario);
    given_gang(scenario, "b", .members = 1, .pod = CONTAINERS(SHARE(1, 400, 0)));
    given_gang(scenario, "c", .members = 1, .pod = CONTAINERS(SHARE(1, 200, 0)));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "c-0 n1 A\n");
    ck_assert_ptr_nonnull(strstr(scenario_reason(scenario, "b"), "too few cards have the memory"));
    scenario_destroy(scenario);
}

TEST(a_gang_that_cannot_start_keeps_no_card)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A));
    given_gang(scenario, "a", .members = 2, .pod = CONTAINERS(SHARE(1, 600, 0)));
    given_gang(scenario, "b", .members = 1, .pod = CONTAINERS(SHARE(1, 1000, 0)));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "b-0 n1 A\n");
    scenario_destroy(scenario);
}

TEST(an_unhealthy_card_is_not_used_and_one_listed_twice_is_one_card)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", "A,4,1000,NVIDIA-T4,false,hami-core:" CARD(B) CARD(B));
    given_gang(scenario, "a", .members = 2, .minimum = 1, .pod = CONTAINERS(SHARE(1, 600, 0)));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 B\n");
    scenario_destroy(scenario);
}

TEST(pods_of_one_exclusive_rule_get_different_cards)
{
    struct scenario *scenario = allocating(VGPU(
        "deviceshare.SchedulePolicy: binpack, deviceshare.GPUExclusiveRules: [{work: train}]"));

    given_vgpu_node(scenario, "n1", CARD(A) CARD(B));
    given_gang(scenario, "a", .members = 3, .minimum = 1,
               .pod = CONTAINERS(SHARE(1, 100, 0)) ", metadata: {labels: {work: train}}");
    given_gang(scenario, "b", .members = 1, .pod = CONTAINERS(SHARE(1, 100, 0)));
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    ck_assert_str_eq(scenario_annotation(scenario, KIND_POD, "a-0", "volcano.sh/vgpu-ids-new"),
                     "A,NVIDIA,100,0:");
    ck_assert_str_eq(scenario_annotation(scenario, KIND_POD, "a-1", "volcano.sh/vgpu-ids-new"),
                     "B,NVIDIA,100,0:");
    ck_assert_str_eq(scenario_annotation(scenario, KIND_POD, "a-2", "volcano.sh/vgpu-ids-new"), "");
    ck_assert_str_eq(scenario_annotation(scenario, KIND_POD, "b-0", "volcano.sh/vgpu-ids-new"),
                     "A,NVIDIA,100,0:");
    scenario_destroy(scenario);
}

TEST(the_device_config_names_the_resources_and_may_change)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A));
    given_change(scenario, KIND_NODE, "n1", "status: {allocatable: {example.com/gpu: 9}}");
    given_device_config(scenario, "nvidia: {resourceCountName: example.com/gpu}");
    given_gang(scenario, "a", .members = 2, .minimum = 1,
               .pod = CONTAINERS(ASKING("example.com/gpu: 1")));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 A\n");
    given_device_config(scenario, "nvidia: {}");
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-1 n1\n");
    scenario_destroy(scenario);
}

/* Lies. */

TEST(an_annotation_holds_no_more_and_no_less_than_the_spec_asks_for)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A) CARD(B) CARD(C));
    given_gang(scenario, "greedy", .members = 1, .on = "n1",
               .pod = CONTAINERS(SHARE(1, 100, 0))
                   HOLDING("A,NVIDIA,1000,100:B,NVIDIA,1000,100:;C,NVIDIA,1000,100:"));
    given_gang(scenario, "idle", .members = 1, .on = "n1",
               .pod = CONTAINERS(ASKING("cpu: 1")) HOLDING("B,NVIDIA,1000,100:"));
    given_gang(scenario, "modest", .members = 1, .on = "n1",
               .pod = CONTAINERS(SHARE(1, 900, 0)) HOLDING("C,NVIDIA,-5,0:"));
    given_gang(scenario, "a", .members = 3, .minimum = 1,
               .pod = CONTAINERS(SHARE(1, 900, 0)) HOLDING("C,NVIDIA,0,0:"));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 A\na-1 n1 B\n");
    scenario_destroy(scenario);
}

TEST_EACH(a_pod_keeps_its_card_whatever_its_owner_writes_later, 3)
{
    static const char *const edits[] = {"null", "'B,NVIDIA,600,0:'", "';;:[,]-'"};
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A) CARD(B));
    given_gang(scenario, "liar", .members = 1, .pod = CONTAINERS(SHARE(1, 600, 0)));
    when_cycle_runs(scenario);
    when_writes_land(scenario);
    given_change(scenario, KIND_POD, "liar-0",
                 arena_printf(&scenario->arena,
                              "metadata: {annotations: {volcano.sh/vgpu-ids-new: %s}}", edits[_i]));
    given_change(scenario, KIND_POD, "liar-0", "metadata: {labels: {again: 'yes'}}");
    when_restarted(scenario);
    given_gang(scenario, "a", .members = 2, .minimum = 1, .pod = CONTAINERS(SHARE(1, 600, 0)));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 B\n");
    scenario_destroy(scenario);
}

/* Terminating pods, and evictions. */

#define TERMINATING "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"

TEST(a_terminating_pods_share_is_future_room)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A));
    given_vgpu_node(scenario, "n2", CARD(B));
    given_gang(scenario, "old", .members = 1, .on = "n1",
               .pod = CONTAINERS(SHARE(1, 600, 0)) HOLDING("A,NVIDIA,600,0:"));
    given_change(scenario, KIND_POD, "old-0", TERMINATING);
    given_gang(scenario, "a", .members = 1, .pod = CONTAINERS(SHARE(1, 800, 0)));
    given_gang(scenario, "b", .members = 1, .pod = CONTAINERS(SHARE(1, 800, 0)));
    /* It would fit beside the terminating pod, but not beside the one that follows that. */
    given_gang(scenario, "c", .members = 1, .pod = CONTAINERS(SHARE(1, 400, 0)));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "bind pipeline", "bind a-0 to n2\npipeline b-0 on n1\n");
    when_writes_land(scenario);
    when_deleted(scenario, KIND_POD, "old-0");
    when_cycle_runs(scenario);
    then_cards_are(scenario, "b-0 n1 A\n");
    scenario_destroy(scenario);
}

TEST_EACH(an_eviction_frees_a_card_for_its_claimant, 2)
{
    struct scenario *scenario =
        scenario_create(_i ? "enqueue, allocate, reclaim" : "enqueue, allocate, preempt",
                        "priority, gang | predicates, " BINPACK);

    given_queue(scenario, "other", "");
    given_vgpu_node(scenario, "n1", CARD(A));
    given_gang(scenario, "low", .members = 1, .minimum = -1, .on = "n1",
               .queue = _i ? "other" : "default",
               .pod = CONTAINERS(SHARE(1, 600, 0)) HOLDING("A,NVIDIA,600,0:"));
    given_gang(scenario, "high", .members = 1, .priority = 100,
               .pod = CONTAINERS(SHARE(1, 700, 0)));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind", "evict low-0 for high-0\n");
    when_writes_land(scenario);
    given_gang(scenario, "late", .members = 1, .pod = CONTAINERS(SHARE(1, 400, 0)));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind", "");
    when_deleted(scenario, KIND_POD, "low-0");
    when_cycle_runs(scenario);
    then_cards_are(scenario, "high-0 n1 A\n");
    scenario_destroy(scenario);
}

TEST(nobody_is_evicted_for_a_card_that_would_still_be_too_full)
{
    struct scenario *scenario =
        scenario_create("enqueue, allocate, preempt", "priority, gang | predicates, " BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A));
    given_gang(scenario, "low", .members = 1, .minimum = -1, .on = "n1",
               .pod = CONTAINERS(SHARE(1, 300, 0)) HOLDING("A,NVIDIA,300,0:"));
    given_gang(scenario, "top", .members = 1, .priority = 200, .on = "n1",
               .pod = CONTAINERS(SHARE(1, 600, 0)) HOLDING("A,NVIDIA,600,0:"));
    given_gang(scenario, "high", .members = 1, .priority = 100,
               .pod = CONTAINERS(SHARE(1, 700, 0)));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict bind pipeline", "");
    scenario_destroy(scenario);
}

/* Crashes. */

TEST_EACH(the_repair_of_a_gang_repeats_its_cards_unless_they_have_gone_to_others, 2)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", CARD(A) CARD(B) CARD(C));
    given_gang(scenario, "a", .members = 2, .pod = CONTAINERS(SHARE(1, 600, 0)));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 A\na-1 n1 B\n");
    ARRAY_EACH (write, &scenario->writes)
        if (strcmp((*write)->name, "a-1") != 0)
            when_write_lands(scenario, *write);
    when_restarted(scenario);
    if (_i)
        given_gang(scenario, "other", .members = 1, .on = "n1",
                   .pod = CONTAINERS(SHARE(1, 600, 0)) HOLDING("B,NVIDIA,600,0:"));
    when_cycle_runs(scenario);
    then_cards_are(scenario, _i ? "a-1 n1 C\n" : "a-1 n1 B\n");
    scenario_destroy(scenario);
}

/* MIG. */

static struct scenario *with_mig_card(void)
{
    struct scenario *scenario = allocating(BINPACK);

    given_vgpu_node(scenario, "n1", "A,7,40000,NVIDIA-A100,true,mig:");
    given_device_config(scenario,
                        "nvidia: {knownMigGeometries: [{models: [A100], allowedGeometries: ["
                        " {group: all-small, geometries: [{name: 1g, memory: 5000, count: 7}]},"
                        " {group: a-mix, geometries: [{name: 3g, memory: 20000, count: 1},"
                        "                             {name: 2g, memory: 10000, count: 2}]}]}]}");
    return scenario;
}

TEST(each_mig_instance_goes_to_one_container_and_the_first_decides_the_group)
{
    struct scenario *scenario = with_mig_card();

    given_gang(scenario, "a", .members = 1, .pod = CONTAINERS(SHARE(1, 8000, 0)));
    when_cycle_runs(scenario);
    ck_assert_str_eq(binding_annotation(scenario, "a-0", "volcano.sh/vgpu-ids-new"),
                     "A[a-mix-1],NVIDIA,8000,0:");
    when_writes_land(scenario);
    given_gang(scenario, "b", .members = 3, .minimum = 1, .pod = CONTAINERS(SHARE(1, 1000, 0)));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "b-0 n1 A[a-mix-2]\nb-1 n1 A[a-mix-0]\n");
    when_writes_land(scenario);

    when_deleted(scenario, KIND_POD, "a-0");
    when_deleted(scenario, KIND_POD, "b-0");
    when_deleted(scenario, KIND_POD, "b-1");
    when_cycle_runs(scenario);
    then_cards_are(scenario, "b-2 n1 A[all-small-0]\n");
    scenario_destroy(scenario);
}

TEST(a_request_beyond_every_mig_instance_waits)
{
    struct scenario *scenario = with_mig_card();

    given_gang(scenario, "a", .members = 1, .pod = CONTAINERS(SHARE(1, 30000, 0)));
    when_cycle_runs(scenario);
    ck_assert_ptr_nonnull(strstr(scenario_reason(scenario, "a"), "too few healthy cards suit"));
    scenario_destroy(scenario);
}

/* gpushare. */

TEST(gpushare_names_the_lowest_healthy_card_by_its_index)
{
    struct scenario *scenario = allocating(DEVICESHARE("deviceshare.GPUSharingEnable: true"));

    given_node(scenario, "n1", "volcano.sh/gpu-number: 3, volcano.sh/gpu-memory: 3000");
    given_change(scenario, KIND_NODE, "n1",
                 "metadata: {annotations: {volcano.sh/gpu-unhealthy-ids: '0'}}");
    given_gang(scenario, "whole", .members = 1, .on = "n1",
               .pod = CONTAINERS(ASKING("volcano.sh/gpu-number: 1"))
                   ANNOTATED("volcano.sh/gpu-index: '1'"));
    given_gang(scenario, "a", .members = 2, .minimum = 1,
               .pod = CONTAINERS(ASKING("volcano.sh/gpu-memory: 600")));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 2\n");
    ck_assert_str_eq(binding_annotation(scenario, "a-0", "volcano.sh/gpu-index"), "2");
    ck_assert_str_eq(binding_annotation(scenario, "a-0", "volcano.sh/predicate-time"),
                     "1767225600000000000");
    scenario_destroy(scenario);
}

/* Ascend. */

#define ASCEND \
    DEVICESHARE("deviceshare.AscendHAMiVNPUEnable: true, deviceshare.SchedulePolicy: binpack")
#define NPU(id, rest) "{\"id\":\"" #id "\",\"count\":7,\"devmem\":21527,\"devcore\":8" rest "}"
#define NETWORK(id) ",\"custominfo\":{\"NetworkID\":" #id "}"

static void given_ascend_node(struct scenario *scenario, const char *type, const char *cards)
{
    given(scenario,
          "{kind: Node, metadata: {name: n1, annotations: {hami.io/node-register-%s: '[%s]'}},"
          " status: {allocatable: {pods: 110, huawei.com/%s: 28}}}",
          type, cards, type);
}

TEST(an_ascend_share_is_rounded_up_to_a_template)
{
    struct scenario *scenario = allocating(ASCEND);

    given_ascend_node(scenario, "Ascend310P", NPU(A, "") "," NPU(B, ",\"health\":true"));
    given_gang(
        scenario, "a", .members = 2, .minimum = 1,
        .pod = CONTAINERS(ASKING("huawei.com/Ascend310P: 1, huawei.com/Ascend310P-memory: 7000")));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 B\n");

    static const char *const expected[][2] = {
        {"hami.io/Ascend310P-devices-allocated", "B,Ascend310P,12288,0:;"},
        {"hami.io/Ascend310P-devices-to-allocate", "B,Ascend310P,12288,0:;"},
        {"huawei.com/Ascend310P", "[{\"UUID\":\"B\",\"temp\":\"vir04\"}]"},
        {"hami.io/vgpu-node", "n1"},
        {"hami.io/bind-phase", "allocating"},
        {"predicate-time", "1767225600"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_str_eq(binding_annotation(scenario, "a-0", expected[i][0]), expected[i][1]);
    when_writes_land(scenario);
    when_cycle_runs(scenario);
    then_cards_are(scenario, "");
    scenario_destroy(scenario);
}

TEST(several_ascend_cards_must_be_whole_unless_the_node_splits_them_softly)
{
    struct scenario *scenario = allocating(ASCEND);

#define TWO_PARTS                                                                     \
    CONTAINERS(ASKING("huawei.com/Ascend310P: 2, huawei.com/Ascend310P-memory: 100, " \
                      "huawei.com/Ascend310P-core: 30"))
    given_ascend_node(scenario, "Ascend310P", NPU(A, "") "," NPU(B, ""));
    given_gang(scenario, "a", .members = 1, .pod = TWO_PARTS);
    given_gang(scenario, "b", .members = 1,
               .pod = TWO_PARTS ANNOTATED("huawei.com/vnpu-mode: hami-core"));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "");
    given_change(scenario, KIND_NODE, "n1", "metadata: {annotations: {hami-vnpu-core: 'true'}}");
    when_cycle_runs(scenario);
    then_cards_are(scenario, "b-0 n1 A,B\n");
    ck_assert_str_eq(binding_annotation(scenario, "b-0", "huawei.com/Ascend310P"),
                     "[{\"UUID\":\"A\",\"memory\":100,\"core\":30},"
                     "{\"UUID\":\"B\",\"memory\":100,\"core\":30}]");
    scenario_destroy(scenario);
}

TEST(ascend_910_cards_come_from_one_network_once_the_config_names_the_type)
{
    struct scenario *scenario = allocating(ASCEND);

    given_ascend_node(scenario, "Ascend910B",
                      NPU(A, NETWORK(0)) "," NPU(B, NETWORK(1)) "," NPU(C, NETWORK(1)));
    given_gang(
        scenario, "a", .members = 1,
        .pod = CONTAINERS(ASKING("huawei.com/Ascend910B: 2, huawei.com/Ascend910B-memory: 21000")));
    when_cycle_runs(scenario);
    then_cards_are(scenario, "");
    given_device_config(
        scenario, "vnpus: {configs: [{commonWord: Ascend910B, resourceName: huawei.com/Ascend910B,"
                  " resourceMemoryName: huawei.com/Ascend910B-memory,"
                  " memoryAllocatable: 21527, memoryCapacity: 24576}]}");
    when_cycle_runs(scenario);
    then_cards_are(scenario, "a-0 n1 B,C\n");
    scenario_destroy(scenario);
}
