/* Pods that share a template are checked and decoded once, which must not hide how they differ. */
#include "core/state/state.h"
#include "tests/support/scenario.h"

#define TIERS "priority, gang | predicates, proportion, nodeorder"

static const struct stored *pod_named(struct scenario *scenario, const char *name)
{
    return store_find(&scenario->core->model.store, KIND_POD, "default", name);
}

static int64_t cpu_milli_of(struct scenario *scenario, const char *name)
{
    return amounts_get(task_request(pod_named(scenario, name)->task), DIMENSION_CPU);
}

static const char *const FAULTS[][2] = {
    {"metadata: {labels: {a: [1]}}", "metadata.labels.a: must be a string, not a list"},
    {"status: {startTime: soon}", "status.startTime: \"soon\" is not an RFC 3339 time"},
    {"spec: {nodeName: [n1]}", "spec.nodeName: must be a string, not a list"},
};

TEST(a_pod_is_at_fault_though_its_siblings_are_sound)
{
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        struct scenario *scenario = scenario_create("allocate", TIERS);

        given_gang(scenario, "job", .members = 2, .each = "cpu: 1");
        given_change(scenario, KIND_POD, "job-1", FAULTS[i][0]);
        ck_assert_ptr_null(pod_named(scenario, "job-0")->object.fault);
        ck_assert_str_eq(pod_named(scenario, "job-1")->object.fault, FAULTS[i][1]);
        scenario_destroy(scenario);
    }
}

TEST(every_pod_with_a_faulty_spec_is_at_fault)
{
    struct scenario *scenario = scenario_create("allocate", TIERS);

    given_gang(scenario, "job", .members = 2, .each = "cpu: 4Gx");
    ck_assert_ptr_nonnull(pod_named(scenario, "job-0")->object.fault);
    ck_assert_ptr_nonnull(pod_named(scenario, "job-1")->object.fault);
    scenario_destroy(scenario);
}

TEST(a_resized_pod_asks_for_more_than_its_siblings_until_the_settings_change)
{
    struct scenario *scenario = scenario_create("allocate", TIERS);
    struct settings settings = settings_default();

    given_node(scenario, "n1", "cpu: 8");
    given_gang(scenario, "job", .members = 3, .each = "cpu: 1", .on = "n1,n1,n1");
    for (int i = 1; i < 3; i++)
        given_change(
            scenario, KIND_POD, arena_printf(&scenario->arena, "job-%d", i),
            "status: {containerStatuses: [{name: main, resources: {requests: {cpu: 2}}}]}");
    ck_assert_int_eq(cpu_milli_of(scenario, "job-0"), 1000);
    ck_assert_int_eq(cpu_milli_of(scenario, "job-2"), 2000);

    settings.in_place_resize = false;
    given_settings(scenario, settings);
    ck_assert_int_eq(cpu_milli_of(scenario, "job-1"), 1000);
    ck_assert_int_eq(cpu_milli_of(scenario, "job-2"), 1000);
    scenario_destroy(scenario);
}
