#include "tests/core/plugins/queue_checks.h"

#define OPEN_GANG "{name: gang, enablePreemptable: false, enableReclaimable: false}"
#define TIERS "priority, " OPEN_GANG ", conformance | predicates, least-harm"
#define GPUS(count) "nvidia.com/gpu: " #count

static struct scenario *two_nodes(const char *actions, const char *tiers)
{
    struct scenario *scenario = scenario_create(actions, tiers);

    given_node(scenario, "n1", "cpu: 8, " GPUS(8));
    given_node(scenario, "n2", "cpu: 8, " GPUS(8));
    return scenario;
}

TEST(no_later_tier_overrules_an_earlier_one)
{
    struct scenario *scenario = two_nodes("allocate, preempt", "priority, gang | drf, least-harm");

    given_gang(scenario, "high", .members = 4, .minimum = 1, .each = GPUS(4), .priority = 9,
               .on = "n1,n1,n2,n2");
    given_gang(scenario, "low", .members = 1, .each = GPUS(4), .priority = 1);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    scenario_destroy(scenario);
}

TEST(the_least_important_victims_go_and_bystanders_stay)
{
    struct scenario *scenario = two_nodes("allocate, preempt", TIERS);

    given_gang(scenario, "mid", .members = 1, .each = GPUS(8), .priority = 5, .on = "n1");
    given_gang(scenario, "etl", .members = 1, .each = "cpu: 1", .priority = 1, .on = "n2");
    given_gang(scenario, "small", .members = 1, .each = GPUS(2), .priority = 2, .on = "n2");
    given_gang(scenario, "large", .members = 1, .each = GPUS(6), .priority = 3, .on = "n2");
    given_gang(scenario, "vip", .members = 1, .each = GPUS(6), .priority = 9);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline",
                       "evict large-0 for vip-0\npipeline vip-0 on n2\n");
    scenario_destroy(scenario);
}

static const struct {
    int minimum;
    const char *second;
    const char *victims;
} GANGS[] = {
    {2, "", "old-0 old-1"},
    {1, "", "old-0"},
    {2, "metadata: {annotations: {volcano.sh/preemptable: 'false'}}", ""},
};

TEST_EACH(a_gang_loses_a_spare_pod_or_all_or_none, COUNT_OF(GANGS))
{
    struct scenario *scenario = two_nodes("allocate, preempt", TIERS);

    given_gang(scenario, "old", .members = 2, .minimum = GANGS[_i].minimum, .each = GPUS(8),
               .on = "n1,n2");
    given_change(scenario, KIND_POD, "old-1", GANGS[_i].second);
    given_gang(scenario, "vip", .members = 1, .each = GPUS(8), .priority = 9);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, GANGS[_i].victims);
    scenario_destroy(scenario);
}

TEST_EACH(a_borrowing_gang_is_reclaimed_whole_but_not_below_a_guarantee, 2)
{
    struct scenario *scenario = two_nodes("allocate, reclaim", TIERS ", capacity");

    given_queue(scenario, "owner", "deserved: {" GPUS(8) "}");
    given_queue(scenario, "borrower",
                _i ? "guarantee: {resource: {" GPUS(8) "}}" : "deserved: {" GPUS(8) "}");
    given_gang(scenario, "old", .members = 2, .each = GPUS(8), .on = "n1,n2", .queue = "borrower");
    given_gang(scenario, "new", .members = 1, .each = GPUS(8), .queue = "owner");
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, _i ? "" : "old-0 old-1");
    scenario_destroy(scenario);
}

TEST(a_pod_is_safe_for_the_minimum_run_time)
{
    struct scenario *scenario = two_nodes(
        "allocate, preempt",
        "priority, " OPEN_GANG " | {name: least-harm, arguments: {least-harm.minRuntime: 10m}}");

    given_gang(scenario, "old", .members = 2, .minimum = 1, .each = GPUS(8), .on = "n1,n2",
               .pod = "status: {startTime: '2026-01-01T00:00:00Z'}");
    given_gang(scenario, "vip", .members = 1, .each = GPUS(8), .priority = 9);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "");
    then_deadline_is(scenario, 10 * MINUTE_MS);
    when_time_passes(scenario, 10 * MINUTE_MS);
    when_cycle_runs(scenario);
    then_names_are(scenario, EVICT, "old-0");
    scenario_destroy(scenario);
}

static const struct {
    const char *actions;
    const char *queue;
    int priority;
    const char *admitted;
} ADMISSIONS[] = {
    {"enqueue, preempt", "default", 9, "a b"},
    {"enqueue, preempt", "default", 0, ""},
    {"enqueue", "default", 9, ""},
    {"enqueue, reclaim", "other", 0, "a"},
};

TEST_EACH(only_as_many_are_admitted_as_evictions_could_start, COUNT_OF(ADMISSIONS))
{
    struct scenario *scenario = two_nodes(ADMISSIONS[_i].actions, TIERS ", overcommit, proportion");

    given_queue(scenario, "other", "");
    given_gang(scenario, "old", .members = 2, .each = GPUS(8), .on = "n1,n2", .reserves = true);
    for (char name[] = "a"; *name <= 'c'; ++*name)
        given_gang(scenario, name, .minimum = 1, .each = GPUS(8), .reserves = true,
                   .queue = ADMISSIONS[_i].queue, .priority = ADMISSIONS[_i].priority);
    when_cycle_runs(scenario);
    then_names_are(scenario, ENQUEUE, ADMISSIONS[_i].admitted);
    scenario_destroy(scenario);
}
