/* Which devices a claim gets, and what is said when it gets none. */
#include "core/base/text.h"
#include "core/plugins/dra/dra.h"
#include "tests/core/plugins/dra_checks.h"

#define INDEX "device.attributes['d'].index"
#define IN_ONE_PAIR "constraints: [{matchAttribute: d/pair}]"
#define USING(claim) "spec: {resourceClaims: [{name: c, resourceClaimName: " claim "}]}"

static struct scenario *one_node(int devices)
{
    struct scenario *scenario = dra_scenario("enqueue, allocate, backfill", "gang | predicates");

    given_device_node(scenario, "n1", devices);
    return scenario;
}

/* On a node of four devices, of which g0 is taken. */
static const struct {
    const char *devices;
    const char *outcome; /* The devices, or a part of the reason. */
} CLAIMS[] = {
    {WANTING(""), "job-0 n1/g1\n"},
    {WANTING("count: 2, " WHERE(INDEX " != 2")), "job-0 n1/g1 n1/g3\n"},
    {WANTING("count: 2") ", " IN_ONE_PAIR, "job-0 n1/g2 n1/g3\n"},
    {WANTING("count: 2, " WHERE(INDEX " > 0")) ", constraints: [{distinctAttribute: d/pair}]",
     "job-0 n1/g1 n1/g2\n"},
    {WANTING("allocationMode: All, " WHERE(INDEX " > 1")), "job-0 n1/g2 n1/g3\n"},
    {WANTING("adminAccess: true, count: 2"), "job-0 n1/g0 n1/g1\n"},
    /* The first request has to give up the device that it would take first. */
    {"requests: [{name: a, exactly: {deviceClassName: d}},"
     " {name: b, exactly: {deviceClassName: d, " WHERE(INDEX " == 1") "}}]",
     "job-0 n1/g1 n1/g2\n"},
    {"requests: [{name: r, firstAvailable: [{name: four, deviceClassName: d, count: 4},"
     " {name: two, deviceClassName: d, count: 2}]}],"
     " constraints: [{requests: [r/two], matchAttribute: d/pair}]",
     "job-0 n1/g2 n1/g3\n"},
    /* The error is on a device that is never tried. */
    {WANTING(WHERE("6 / (3 - " INDEX ") > 0")), "job-0 n1/g1\n"},
    {"", "job-0\n"},

    {WANTING("count: 4"), "cannot allocate all claims: request r needs 4 of class d (3 free)"},
    {WANTING("count: 5"), "needs 5 of class d (4 suitable)"},
    {WANTING("count: 33"), "(a claim holds at most 32)"},
    {WANTING("allocationMode: All"), "needs all of class d (some in use)"},
    {WANTING("count: 3") ", " IN_ONE_PAIR, "no choice of free devices meets all requests"},
    {"requests: [{name: r, firstAvailable: [{name: all, deviceClassName: d, allocationMode: "
     "All, " WHERE(INDEX " > 0") "}, {name: one, deviceClassName: d}]}], " IN_ONE_PAIR,
     "no choice of free devices meets all requests"},
    {WANTING(WHERE("device.attributes['d'].absent")),
     "claim default/job-0: selector #0: CEL runtime error: no such key: absent"},
    {WANTING(WHERE("lists.range(99999).all(i, true)")), "CEL runtime error: cost limit exceeded"},
    {WANTING(WHERE("isURL('a')")),
     "unsupported: a pod uses a selector of request r (isURL() is not"},
    {WANTING("capacity: {requests: {memory: 1Gi}}"),
     "unsupported: a pod uses a request for a part"},
    {"requests: [{name: r, exactly: {deviceClassName: other}}]",
     "resource-claim: a resource claim is not ready (job-0): request r: device class other does "
     "not exist"},
};

TEST_EACH(a_claim_gets_the_first_solution_or_is_told_why_and_harms_no_other, COUNT_OF(CLAIMS))
{
    struct scenario *scenario = one_node(4);

    given_claiming_gang(scenario, "first", 1, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    given_claiming_gang(scenario, "job", 1, CLAIMS[_i].devices, .priority = 0);
    when_cycle_runs(scenario);
    if (text_starts_with(CLAIMS[_i].outcome, "job-0")) {
        then_devices_are(scenario, CLAIMS[_i].outcome);
    } else {
        then_reason_has(scenario, "job", CLAIMS[_i].outcome);
        given_claiming_gang(scenario, "later", 1, WANTING(""), .priority = 0);
        when_cycle_runs(scenario);
        then_devices_are(scenario, "later-0 n1/g1\n");
    }
    scenario_destroy(scenario);
}

TEST(pods_with_like_claims_share_a_failed_search_but_not_the_name_of_a_claim)
{
    struct scenario *scenario = one_node(1);

    for (const char *const *name = (const char *const[]){"a", "b", NULL}; *name; name++)
        given_claiming_gang(scenario, *name, 1, WANTING(WHERE("device.attributes['d'].absent")),
                            .priority = 0);
    for (const char *const *name = (const char *const[]){"c", "d", NULL}; *name; name++)
        given_claiming_gang(scenario, *name, 1, WANTING("count: 2"), .priority = 0);
    when_cycle_runs(scenario);
    then_reason_has(scenario, "a", "claim default/a-0: selector #0");
    then_reason_has(scenario, "b", "claim default/b-0: selector #0");
    then_reason_has(scenario, "d", "(1 suitable)");
    scenario_destroy(scenario);
}

TEST(a_pod_that_waits_for_devices_is_told_of_a_node_that_has_some)
{
    struct scenario *scenario = one_node(0);

    given_device_node(scenario, "n2", 1);
    given_claiming_gang(scenario, "a", 1, WANTING(""), .priority = 0);
    given_claiming_gang(scenario, "b", 1, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    then_reason_has(scenario, "b", "(0 free)");
    scenario_destroy(scenario);
}

TEST(a_gang_gets_all_its_devices_or_none)
{
    struct scenario *scenario = one_node(3);

    given_claiming_gang(scenario, "big", 2, WANTING("count: 2"), .priority = 0);
    given_claiming_gang(scenario, "small", 1, WANTING("count: 3"), .priority = 0);
    when_cycle_runs(scenario);
    then_devices_are(scenario, "small-0 n1/g0 n1/g1 n1/g2\n");
    scenario_destroy(scenario);
}

TEST(the_members_of_a_gang_can_share_a_claim_that_is_not_yet_allocated)
{
    struct scenario *scenario = one_node(2);

    given_device_node(scenario, "n2", 2);
    given_resource_claim(scenario, "both", WANTING(""));
    given_gang(scenario, "large", .members = 2, .each = "cpu: 9", .pod = USING("both"));
    given_gang(scenario, "pair", .members = 2, .each = "cpu: 8", .pod = USING("both"));
    when_cycle_runs(scenario);
    then_devices_are(scenario, "pair-0 n1/g0\npair-1 n1/g0\n");
    then_reason_has(scenario, "large", "resourceclaim not available on the node");
    scenario_destroy(scenario);
}

TEST(a_node_that_meets_an_earlier_alternative_is_preferred)
{
    struct scenario *scenario = one_node(1);

    given_device_node(scenario, "n2", 2);
    given_claiming_gang(scenario, "job", 1,
                        "requests: [{name: r, firstAvailable: [{name: two, deviceClassName: d,"
                        " count: 2}, {name: one, deviceClassName: d}]}]",
                        .priority = 0);
    when_cycle_runs(scenario);
    then_devices_are(scenario, "job-0 n2/g0 n2/g1\n");
    scenario_destroy(scenario);
}

TEST(a_tainted_device_needs_a_toleration_and_an_unsupported_one_is_never_given)
{
    struct scenario *scenario = one_node(0);

    given_change(scenario, KIND_RESOURCE_SLICE, "n1",
                 "spec: {devices: [{name: part, consumesCounters: [{counterSet: card}]},"
                 " {name: hot, taints: [{key: heat, value: high, effect: NoSchedule}]},"
                 " {name: noted, taints: [{key: heat, effect: None}]}]}");
    given_claiming_gang(scenario, "a", 1, WANTING("count: 3"), .priority = 0);
    given_claiming_gang(scenario, "b", 1,
                        WANTING("count: 2, tolerations: [{key: heat, value: low}]"), .priority = 0);
    given_claiming_gang(scenario, "c", 1, WANTING("count: 2, tolerations: [{operator: Exists}]"),
                        .priority = 0);
    when_cycle_runs(scenario);
    then_devices_are(scenario, "c-0 n1/hot n1/noted\n");
    then_reason_has(scenario, "a", "(1 with shared counters, which tephra does not support)");
    then_reason_has(scenario, "b", "(1 tainted)");
    scenario_destroy(scenario);
}

static void given_rack_slice(struct scenario *scenario, const char *name, int generation)
{
    given(scenario,
          "{kind: ResourceSlice, metadata: {name: %s}, spec: {driver: d, devices: [{name: %s}],"
          " pool: {name: rack, generation: %d, resourceSliceCount: 2}, nodeSelector:"
          " {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: Exists}]}]}}}",
          name, name, generation);
}

TEST(a_pool_counts_once_its_last_generation_is_whole_and_serves_the_nodes_that_it_selects)
{
    struct scenario *scenario = one_node(0);

    for (const char *const *name = (const char *const[]){"n2", "n3", NULL}; *name; name++) {
        given_node(scenario, *name, "cpu: 1");
        given_change(scenario, KIND_NODE, *name, "metadata: {labels: {rack: r}}");
    }
    given_rack_slice(scenario, "old1", 1);
    given_rack_slice(scenario, "old2", 1);
    given_rack_slice(scenario, "new1", 2);
    given_claiming_gang(scenario, "job", 2, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    then_devices_are(scenario, "");

    given_rack_slice(scenario, "new2", 2);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-0 to n2\nbind job-1 to n3\n");
    then_devices_are(scenario, "job-0 rack/new1\njob-1 rack/new2\n");
    scenario_destroy(scenario);
}

TEST(a_search_that_explodes_is_given_up_and_says_so)
{
    struct scenario *scenario = one_node(24);

    /* Each request alone can be met, and they ask for one device too many. */
    given_claiming_gang(scenario, "hard", 1,
                        "requests: [{name: a, exactly: {deviceClassName: d, count: 12}},"
                        " {name: b, exactly: {deviceClassName: d, count: 13}}]",
                        .priority = 0);
    given_claiming_gang(scenario, "plain", 1, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    then_reason_has(scenario, "hard", "gave up trying to allocate devices");
    then_devices_are(scenario, "plain-0 n1/g0\n");
    scenario_destroy(scenario);
}

TEST(a_search_that_failed_is_tried_again_when_its_devices_change)
{
    struct scenario *scenario = one_node(24);

    given_claiming_gang(scenario, "hard", 1,
                        "requests: [{name: a, exactly: {deviceClassName: d, count: 12}},"
                        " {name: b, exactly: {deviceClassName: d, count: 12}}]",
                        .priority = 0);
    given_claiming_gang(scenario, "first", 1, WANTING(""), .priority = 1);
    for (int cycle = 0; cycle < 3; cycle++) {
        when_cycle_runs(scenario);
        then_reason_has(scenario, "hard", "gave up trying to allocate devices");
    }
    when_deleted(scenario, KIND_POD, "first-0");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind hard-0 to n1\n");
    scenario_destroy(scenario);
}

TEST(costly_selectors_use_up_only_their_own_namespaces_budget)
{
    struct scenario *scenario = one_node(128);

    for (int i = 10; i < 20; i++)
        given_claiming_gang(
            scenario, arena_printf(&scenario->arena, "costly%d", i), 1,
            arena_printf(&scenario->arena, WANTING(WHERE("lists.range(99%d).size() < 0")), i),
            .priority = 0);
    given(scenario, "{kind: ResourceClaim, metadata: {name: c, namespace: other},"
                    " spec: {devices: {" WANTING(WHERE(INDEX " == 7")) "}}}");
    given_gang(scenario, "neighbour", .members = 1, .each = "cpu: 1",
               .group = "metadata: {namespace: other}",
               .pod = "metadata: {namespace: other}, " USING("c"));
    when_cycle_runs(scenario);
    then_reason_has(scenario, "costly10", "(0 suitable)");
    then_reason_has(scenario, "costly19", "together cost more than is allowed");
    then_devices_are(scenario, "neighbour-0 n1/g7\n");
    scenario_destroy(scenario);
}

static void count_evaluations(void *count, struct cycle *cycle)
{
    *(uint64_t *)count = dra_evaluations(cycle);
}

TEST(a_selector_is_evaluated_once_for_each_device)
{
    struct scenario *scenario = one_node(4);
    uint64_t evaluations = 0;

    scenario->observer = &(struct observer){.context = &evaluations, .closing = count_evaluations};
    given_device_node(scenario, "n2", 4);
    given_claiming_gang(scenario, "a", 3, WANTING(WHERE(INDEX " > 2")), .priority = 0);
    when_cycle_runs(scenario);
    ck_assert_uint_eq(evaluations, 2 * 8); /* The class has a selector too. */

    given_claiming_gang(scenario, "b", 3, WANTING("count: 2, " WHERE(INDEX " > 2")), .priority = 0);
    given_node(scenario, "n1", "cpu: 32");
    when_cycle_runs(scenario);
    ck_assert_uint_eq(evaluations, 2 * 8);

    given_device_node(scenario, "n1", 5);
    when_cycle_runs(scenario);
    ck_assert_uint_eq(evaluations, 2 * (8 + 5));
    then_devices_are(scenario, "a-0 n1/g3\na-1 n1/g4\na-2 n2/g3\n");
    scenario_destroy(scenario);
}

TEST(a_claim_from_a_template_must_belong_to_its_pod)
{
    struct scenario *scenario = one_node(1);

    given_resource_claim(scenario, "made", WANTING(""));
    given_gang(scenario, "job", .members = 1, .each = "cpu: 1",
               .pod = "metadata: {uid: pod}, spec: {resourceClaims: [{name: c,"
                      " resourceClaimTemplateName: t}]},"
                      " status: {resourceClaimStatuses: [{name: c, resourceClaimName: made}]}");
    when_cycle_runs(scenario);
    then_reason_has(scenario, "job", "(pod is not owner)");

    given_change(scenario, KIND_RESOURCE_CLAIM, "made",
                 "metadata: {ownerReferences: [{uid: pod, controller: true}]}");
    when_cycle_runs(scenario);
    then_devices_are(scenario, "job-0 n1/g0\n");
    scenario_destroy(scenario);
}

TEST(without_predicates_a_pod_with_claims_is_not_bound)
{
    struct scenario *scenario = dra_scenario("enqueue, allocate", "gang");

    given_device_node(scenario, "n1", 1);
    given_claiming_gang(scenario, "job", 1, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    then_reason_has(scenario, "job", "unsupported: a pod uses a resource claim under a conf");
    scenario_destroy(scenario);
}

TEST(a_queues_limit_counts_a_shared_claim_once_and_holds_for_pods_that_request_nothing)
{
    struct scenario *scenario =
        dra_scenario("enqueue, allocate, backfill", "gang | predicates, capacity");

    given_device_node(scenario, "n1", 8);
    given_queue(scenario, "q", "capability: {deviceclass/d: 3}");
    given_resource_claim(scenario, "both", WANTING("count: 2"));
    given_gang(scenario, "a", .members = 2, .each = "cpu: 1", .queue = "q", .reserves = true,
               .pod = USING("both"));
    when_cycle_runs(scenario);
    then_devices_are(scenario, "a-0 n1/g0 n1/g1\na-1 n1/g0 n1/g1\n");
    when_all_writes_land(scenario);

    given_claiming_gang(scenario, "b", 2, WANTING(""), .queue = "q", .reserves = true);
    given_gang(scenario, "c", .members = 2, .minimum = 1, .queue = "q");
    given_own_claims(scenario, "c", 2, WANTING(""));
    when_cycle_runs(scenario);
    then_reason_has(scenario, "b",
                    "needs 2 deviceclass/d, but queue q has 1 left of its quota of 3");
    then_devices_are(scenario, "c-0 n1/g2\n");
    scenario_destroy(scenario);
}

TEST_EACH(an_eviction_frees_devices_for_the_pod_that_it_was_made_for, 2)
{
    struct scenario *scenario =
        dra_scenario(_i ? "enqueue, allocate, reclaim" : "enqueue, allocate, preempt",
                     "priority, gang | predicates, capacity");
    const char *queue = _i ? "owner" : "default";

    given_queue(scenario, "owner", "deserved: {cpu: 16}");
    given_device_node(scenario, "n1", 2);
    given_claiming_gang(scenario, "low", 2, WANTING(""), .minimum = 1);
    when_cycle_runs(scenario);
    when_all_writes_land(scenario);

    /* No eviction can give it two devices while the gang keeps its minimum. */
    given_claiming_gang(scenario, "greedy", 1, WANTING("count: 2"), .priority = 5, .queue = queue);
    given_claiming_gang(scenario, "high", 1, WANTING(""), .priority = 5, .queue = queue);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline bind",
                       "evict low-1 for high-0\npipeline high-0 on n1\n");
    when_all_writes_land(scenario);

    given_claiming_gang(scenario, "late", 1, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline bind", "");

    when_pod_ends(scenario, "low-1");
    when_cycle_runs(scenario);
    then_devices_are(scenario, "high-0 n1/g1\n");
    scenario_destroy(scenario);
}

TEST(a_device_that_is_free_now_comes_before_one_of_a_terminating_pod)
{
    struct scenario *scenario = one_node(1);

    given_device_node(scenario, "n2", 1);
    given_claiming_gang(scenario, "old", 1, WANTING(""), .priority = 0);
    when_cycle_runs(scenario);
    when_all_writes_land(scenario);
    given_change(scenario, KIND_POD, "old-0",
                 "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
    given_claiming_gang(scenario, "a", 1, WANTING(""), .priority = 0);
    given_claiming_gang(scenario, "b", 1, WANTING(""), .priority = 0);
    /* It would keep alive the claim whose device has just been promised. */
    given_gang(scenario, "c", .members = 1, .each = "cpu: 1", .pod = USING("old-0"));
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "bind pipeline", "bind a-0 to n2\npipeline b-0 on n1\n");
    then_reason_has(scenario, "c", "promised to another claim");
    scenario_destroy(scenario);
}
