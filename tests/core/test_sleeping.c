/* Groups that wait for admission sleep in cohorts. The scenario checks every cycle against a plain
 * evaluation, in which none sleeps. */
#include "core/base/text.h"
#include "core/state/state.h"
#include "tests/support/scenario.h"

#define TEXT(scenario, ...) arena_printf(&(scenario)->arena, __VA_ARGS__)
#define ADMITS "priority, gang | overcommit, predicates, proportion"

/* As a Job's controller makes it: the pods come only after admission. */
static void given_group(struct scenario *scenario, const char *name, const char *queue,
                        const char *minimum, int priority)
{
    given_gang(scenario, name, 0, 1, .queue = queue, .priority = priority,
               .group = TEXT(scenario, "spec: {minResources: {%s}}", minimum));
}

static void when_cycle_lands(struct scenario *scenario)
{
    when_cycle_runs(scenario);
    when_writes_land(scenario);
}

/* Groups w0 to w4 each want 2 cpu of a queue whose 4 are promised to `a` and `b`. */
static struct scenario *given_five_sleepers(const char *tiers)
{
    struct scenario *scenario = scenario_create("enqueue, allocate", tiers);

    given_node(scenario, "n1", "cpu: 8, memory: 8Gi");
    given_queue(scenario, "team", "capability: {cpu: 4}");
    given_group(scenario, "a", "team", "cpu: 2", 0);
    given_group(scenario, "b", "team", "cpu: 2", 0);
    for (int i = 0; i < 5; i++)
        given_group(scenario, TEXT(scenario, "w%d", i), "team", "cpu: 2", 0);
    when_cycle_lands(scenario);
    when_cycle_lands(scenario);
    return scenario;
}

TEST(groups_that_are_refused_alike_sleep_as_one)
{
    struct scenario *scenario = given_five_sleepers(ADMITS);

    ck_assert_uint_eq(scenario->core->model.sleepers, 5);
    ck_assert_uint_eq(scenario->core->model.cohorts.count, 1);
    ck_assert_uint_eq(scenario->core->model.active.count, 2);
    scenario_destroy(scenario);
}

TEST(room_for_one_wakes_only_the_first)
{
    struct scenario *scenario = given_five_sleepers(ADMITS);

    when_deleted(scenario, KIND_POD_GROUP, "a");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "enqueue", "enqueue w0\n");
    ck_assert_uint_eq(scenario->core->model.sleepers, 4);
    scenario_destroy(scenario);
}

TEST(a_new_reason_reaches_every_sleeper)
{
    struct scenario *scenario = given_five_sleepers(ADMITS);

    given_group(scenario, "large", "default", "cpu: 6", 1);
    given_change(scenario, KIND_POD_GROUP, "large", "status: {phase: Inqueue}");
    when_cycle_runs(scenario);
    ck_assert_ptr_nonnull(strstr(scenario_decisions(scenario, "unschedulable"),
                                 "unschedulable w4: cluster-overcommitted\n"));
    scenario_destroy(scenario);
}

TEST(a_sleeper_is_told_the_present_amounts)
{
    struct scenario *scenario = given_five_sleepers(ADMITS);
    const struct job *last = table_find_named(&scenario->core->model.jobs_by_id, "default/w4");

    ck_assert_int_eq(job_present_reason(last)->available, 0);
    given_change(scenario, KIND_POD_GROUP, "a", "spec: {minResources: {cpu: 1}}");
    when_cycle_runs(scenario);
    ck_assert_ptr_nonnull(last->cohort);
    ck_assert_int_eq(job_present_reason(last)->available, 1000);
    scenario_destroy(scenario);
}

TEST(nobody_sleeps_under_a_plugin_that_minds_each_group)
{
    struct scenario *scenario = given_five_sleepers(
        "{name: sla, arguments: {sla-waiting-time: 1h}} | overcommit, proportion");

    ck_assert_uint_eq(scenario->core->model.sleepers, 0);
    ck_assert_int_gt(scenario->verdict.deadline_ms, scenario->now_ms);
    scenario_destroy(scenario);
}

enum {
    GROUPS = 50,
    QUEUES = 3,
};

static void add_random_group(struct scenario *scenario, uint64_t *random, const char *name)
{
    static const char *const minimums[] = {"cpu: 1", "cpu: 2, memory: 1Gi", "cpu: 1, memory: 4Gi",
                                           "requests.cpu: 1, memory: 2Gi"};
    const int queue = random_below(random, QUEUES);
    const int minimum = random_below(random, COUNT_OF(minimums));

    given_group(scenario, name, TEXT(scenario, "q%d", queue), minimums[minimum], 0);
    if (!random_below(random, 4))
        given_change(scenario, KIND_POD_GROUP, name, "spec: {priorityClassName: urgent}");
    else if (!random_below(random, 8))
        given_change(scenario, KIND_POD_GROUP, name,
                     "metadata: {annotations: {volcano.sh/preemptable: 'true'}}");
}

/* Admitted groups end a few at a time, so that one cycle admits from several cohorts. */
static void end_some_groups(struct scenario *scenario, uint64_t *random)
{
    for (int i = 0; i < GROUPS; i++) {
        const char *name = TEXT(scenario, "g%02d", i);
        const struct doc group = scenario_object(scenario, KIND_POD_GROUP, name);
        const bool admitted = text_equal(doc_text(doc_path(&group, "status.phase")), "Inqueue");

        if (random_below(random, admitted ? 4 : 60))
            continue;
        when_deleted(scenario, KIND_POD_GROUP, name);
        add_random_group(scenario, random, name);
    }
}

TEST_EACH(sleep_changes_no_decision_and_no_reason, seed_count(36, 3000))
{
    static const char *const tiers[] = {
        ADMITS,
        "priority, gang | proportion, overcommit, drf",
        "gang, tdm | capacity, resourcequota",
        "priority | overcommit, {name: fairshare, arguments: {fairshare.enableEnqueueGate: true}}",
        "priority, gang | overcommit, {name: capacity, enableHierarchy: true}",
        "gang, {name: inqueuetimeout, arguments: {inqueue-timeout: 3m}} | overcommit, proportion",
    };
    const size_t conf = (size_t)_i % COUNT_OF(tiers);
    struct scenario *scenario = scenario_create("enqueue, allocate", tiers[conf]);
    uint64_t random = (uint64_t)_i;
    uint32_t most_sleepers = 0;

    given_node(scenario, "n1", "cpu: 10, memory: 16Gi");
    given(scenario, "{kind: PriorityClass, metadata: {name: urgent}, value: 9}");
    given(scenario, "{kind: ResourceQuota, metadata: {name: limit}, status: {hard: {requests.cpu: "
                    "1, memory: 12Gi}}}");
    for (int i = 0; i < QUEUES; i++)
        given_queue(scenario, TEXT(scenario, "q%d", i),
                    TEXT(scenario, "capability: {cpu: %d}", 3 + random_below(&random, 6)));
    for (int i = 0; i < GROUPS; i++)
        add_random_group(scenario, &random, TEXT(scenario, "g%02d", i));
    for (int round = 0; round < 12; round++) {
        when_cycle_lands(scenario);
        most_sleepers = MAXIMUM(most_sleepers, scenario->core->model.sleepers);
        when_time_passes(scenario, MINUTE_MS);
        end_some_groups(scenario, &random);
    }
    ck_assert_int_eq(most_sleepers > 0, !strstr(tiers[conf], "enableHierarchy"));
    scenario_destroy(scenario);
}
