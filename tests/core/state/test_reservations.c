/* What is written to a ResourceClaim before a bind, and taken back if the bind does not happen. */
#include "conf/yaml.h"
#include "core/base/text.h"
#include "core/record/reservation.h"
#include "tests/core/plugins/dra_checks.h"

static struct scenario *gang_of_two(void)
{
    struct scenario *scenario = dra_scenario("enqueue, allocate", "gang | predicates");

    given_device_node(scenario, "n1", 2);
    given_claiming_gang(scenario, "job", 2, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    return scenario;
}

static int count_binds(const struct scenario *scenario)
{
    int count = 0;

    ARRAY_EACH (write, &scenario->writes)
        count += (*write)->type == WRITE_BIND;
    return count;
}

static void when_claim_is_written(struct scenario *scenario, const char *name)
{
    ARRAY_EACH (write, &scenario->writes)
        if ((*write)->kind == KIND_RESOURCE_CLAIM && text_equal((*write)->name, name))
            when_write_lands(scenario, *write);
    when_writes_are_taken(scenario);
}

static bool is_in_use(struct scenario *scenario, const char *name)
{
    struct doc claim = scenario_object(scenario, KIND_RESOURCE_CLAIM, name);

    ck_assert(!resource_claim_allocation(&claim) == !resource_claim_consumers(&claim));
    return resource_claim_allocation(&claim);
}

TEST(no_pod_of_a_gang_is_bound_until_every_claim_is_seen_reserved)
{
    struct scenario *scenario = gang_of_two();

    when_claim_is_written(scenario, "job-0");
    ck_assert(is_in_use(scenario, "job-0"));
    ck_assert_int_eq(count_binds(scenario), 0);
    when_claim_is_written(scenario, "job-1");
    ck_assert_int_eq(count_binds(scenario), 2);
    scenario_destroy(scenario);
}

TEST_EACH(a_gang_that_loses_a_pod_or_a_claim_gives_back_the_rest, 2)
{
    struct scenario *scenario = gang_of_two();

    when_claim_is_written(scenario, "job-0");
    when_deleted(scenario, _i ? KIND_POD : KIND_RESOURCE_CLAIM, "job-1");
    when_cycle_runs(scenario);
    ck_assert_int_eq(count_binds(scenario), 0);
    when_all_writes_land(scenario);
    ck_assert(!is_in_use(scenario, "job-0"));
    scenario_destroy(scenario);
}

TEST_EACH(after_a_crash_a_reservation_is_used_if_the_gang_fits_and_is_otherwise_taken_back, 2)
{
    struct scenario *scenario = gang_of_two();

    when_claim_is_written(scenario, "job-1");
    when_writes_are_lost(scenario);
    when_restarted(scenario);
    if (_i)
        given_node(scenario, "n1", "cpu: 1");
    when_cycle_runs(scenario);
    when_all_writes_land(scenario);
    ck_assert(is_in_use(scenario, "job-1")); /* The old bind may yet land. */

    when_time_passes(scenario, MINUTE_MS);
    when_cycle_runs(scenario);
    then_devices_are(scenario, _i ? "" : "job-0 n1/g0\njob-1 n1/g1\n");
    when_all_writes_land(scenario);
    ck_assert_int_eq(is_in_use(scenario, "job-0") + is_in_use(scenario, "job-1"), _i ? 0 : 2);
    scenario_destroy(scenario);
}

TEST(a_bind_does_not_rely_on_a_reservation_that_is_being_taken_back)
{
    struct scenario *scenario = gang_of_two();

    when_writes_land(scenario);
    when_restarted(scenario);
    given_node(scenario, "n1", "cpu: 1");
    when_time_passes(scenario, MINUTE_MS);
    when_cycle_runs(scenario);

    /* The releases are on their way, and meanwhile the claims change and the gang fits again. */
    given_change(scenario, KIND_RESOURCE_CLAIM, "job-0", "metadata: {ownerReferences: [{uid: a}]}");
    given_change(scenario, KIND_RESOURCE_CLAIM, "job-1", "metadata: {ownerReferences: [{uid: a}]}");
    given_node(scenario, "n1", "cpu: 2");
    when_cycle_runs(scenario);
    then_devices_are(scenario, "job-0 n1/g0\njob-1 n1/g1\n");
    ck_assert_int_eq(count_binds(scenario), 0);

    when_writes_land(scenario);
    when_cycle_runs(scenario);
    ck_assert_int_eq(count_binds(scenario), 0);
    when_writes_land(scenario);
    when_writes_are_taken(scenario);
    ck_assert_int_eq(count_binds(scenario), 2);
    ck_assert(is_in_use(scenario, "job-0") && is_in_use(scenario, "job-1"));
    scenario_destroy(scenario);
}

static struct doc parsed(struct arena *arena, const char *yaml)
{
    struct error error;
    struct doc doc;

    CHECK_OK(yaml_parse(arena, "test", (struct bytes){yaml, strlen(yaml)}, &doc, &error), error);
    return doc;
}

TEST(an_allocation_carries_the_class_config_from_the_journal_and_the_claims_from_the_claim)
{
    struct scenario *scenario = dra_scenario("enqueue, allocate", "gang | predicates");
    struct arena *arena = &scenario->arena;
    const char *devices =
        "requests: [{name: a, exactly: {deviceClassName: d}}, {name: b, firstAvailable: ["
        " {name: many, deviceClassName: d, count: 9}, {name: two, deviceClassName: d, count: 2}]}],"
        "config: [{opaque: {parameters: secret}}, {requests: [b/many], opaque: {parameters: 1}},"
        " {requests: [b], opaque: {parameters: 2}}]";
    struct doc claim = parsed(arena, arena_printf(arena, "spec: {devices: {%s}}", devices));
    struct doc expected = parsed(
        arena,
        "{nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name,"
        "  operator: In, values: [n1]}]}]},"
        " devices: {results: [{request: a, driver: d, pool: n1, device: g0},"
        "  {request: b/two, driver: d, pool: n1, device: g1},"
        "  {request: b/two, driver: d, pool: n1, device: g2}],"
        " config: [{source: FromClass, requests: [a, b/two], opaque: {parameters: {k: [1]}}},"
        "  {source: FromClaim, opaque: {parameters: secret}},"
        "  {source: FromClaim, requests: [b], opaque: {parameters: 2}}]}}");

    given_device_node(scenario, "n1", 4);
    given_change(scenario, KIND_DEVICE_CLASS, "d",
                 "spec: {config: [{opaque: {parameters: {k: [1]}}}]}");
    given_claiming_gang(scenario, "job", 1, devices, .priority = 0);
    when_cycle_runs(scenario);
    ARRAY_EACH (write, &scenario->writes)
        if ((*write)->kind == KIND_RESOURCE_CLAIM)
            ck_assert(write_merge(arena, &claim, &(*write)->changes));
    ck_assert(resource_claim_has_finalizer(&claim));
    ck_assert(doc_equal(resource_claim_allocation(&claim), &expected));

    struct bytes kept = core_find(scenario->core, KIND_RESOURCE_CLAIM, "default", "job-0")->kept;
    ck_assert(!memmem(kept.data, kept.size, "secret", strlen("secret")));
    scenario_destroy(scenario);
}
