#include "core/model/pattern.h"
#include "tests/support/scenario.h"

/* Racks a and b under spine s, and rack c alone, each with two nodes of 2 cpu. Every kind of
 * member is used once. */
static struct scenario *three_racks(const char *actions)
{
    static const char *const nodes[] = {"a1", "a2", "b1", "b2", "c1", "c2"};
    struct scenario *scenario =
        scenario_create(actions, "priority, gang | predicates, network-topology-aware");

    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        given_node(scenario, nodes[i], "cpu: 2");
    given_change(scenario, KIND_NODE, "c1", "metadata: {labels: {rack: c}}");
    given_change(scenario, KIND_NODE, "c2", "metadata: {labels: {rack: c}}");
    given(scenario,
          "{kind: HyperNode, metadata: {name: a}, spec: {tier: 1, tierName: rack, members: ["
          " {type: Node, selector: {exactMatch: {name: a1}}}, {type: Node, selector: {exactMatch: "
          "{name: a2}}}]}}");
    given(scenario, "{kind: HyperNode, metadata: {name: b}, spec: {tier: 1, members: ["
                    " {type: Node, selector: {regexMatch: {pattern: '^b\\d$'}}}]}}");
    given(scenario, "{kind: HyperNode, metadata: {name: c}, spec: {tier: 1, members: ["
                    " {type: Node, selector: {labelMatch: {matchLabels: {rack: c}}}}]}}");
    given(scenario, "{kind: HyperNode, metadata: {name: s}, spec: {tier: 2, members: ["
                    " {type: HyperNode, selector: {exactMatch: {name: a}}}, {type: HyperNode, "
                    "selector: {exactMatch: {name: b}}}]}}");
    return scenario;
}

#define IN_ONE_RACK "spec: {networkTopology: {mode: hard, highestTierAllowed: 1}}"

TEST(a_hard_limit_picks_the_fullest_domain_that_holds_the_gang)
{
    struct scenario *scenario = three_racks("allocate");

    given_gang(scenario, "old", .members = 1, .each = "cpu: 1", .on = "c1");
    given_gang(scenario, "new", .members = 3, .each = "cpu: 1", .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind new-0 to c1\nbind new-1 to c2\nbind new-2 to c2\n");
    scenario_destroy(scenario);
}

TEST(a_gang_too_large_for_its_tier_waits_and_a_soft_one_spreads)
{
    struct scenario *scenario = three_racks("allocate");

    given_gang(scenario, "new", .members = 3, .each = "cpu: 2",
               .group = "spec: {networkTopology: {highestTierName: rack}}");
    when_cycle_runs(scenario);
    then_reason_is(scenario, "new",
                   "topology: no topology domain up to tier 1 can hold it: none that it may use "
                   "has enough free in all");

    given_change(scenario, KIND_POD_GROUP, "new", "spec: {networkTopology: {mode: soft}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind new-0 to a1\nbind new-1 to a2\nbind new-2 to b1\n");
    scenario_destroy(scenario);
}

TEST(the_reason_names_the_domain_that_came_nearest)
{
    struct scenario *scenario = three_racks("allocate");

    given_gang(scenario, "old", .members = 6, .each = "cpu: 1", .on = "a1,a2,b1,b2,c1,c2");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 2", .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_reason_is(scenario, "new",
                   "topology: no topology domain up to tier 1 can hold it: in a, a pod needs 2 "
                   "cpu; 2 is free in "
                   "all, but at most 1 on a node that has room for the rest");
    scenario_destroy(scenario);
}

TEST(of_domains_that_come_equally_near_the_reason_names_the_first_and_not_the_fullest)
{
    struct scenario *scenario = three_racks("allocate");

    given_gang(scenario, "old", .members = 6, .each = "cpu: 600m", .on = "a1,a2,b1,b2,c1,c2");
    given_gang(scenario, "more", .members = 2, .each = "cpu: 300m", .on = "c1,b1");
    given_gang(scenario, "new", .members = 1, .each = "cpu: 1500m", .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    ck_assert_ptr_nonnull(strstr(scenario_reason(scenario, "new"), "can hold it: in a, "));
    scenario_destroy(scenario);
}

TEST(later_pods_join_the_first_even_without_requests)
{
    struct scenario *scenario = three_racks("allocate, backfill");

    given_gang(scenario, "job", .members = 3, .each = "cpu: 2", .on = "b2", .group = IN_ONE_RACK);
    given_change(scenario, KIND_POD, "job-2", "spec: {containers: [{name: main}]}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-1 to b1\nbind job-2 to b1\n");
    scenario_destroy(scenario);
}

TEST(each_sub_group_gets_a_rack_and_the_job_a_spine)
{
    struct scenario *scenario = three_racks("allocate");

    given_gang(scenario, "job", .members = 4, .each = "cpu: 2",
               .pod = "metadata: {labels: {part: '0'}}",
               .group = "spec: {networkTopology: {highestTierAllowed: 2}, subGroupPolicy: [{name: "
                        "p, subGroupSize: 2,"
                        " matchLabelKeys: [part], networkTopology: {highestTierAllowed: 1}}]}");
    given_change(scenario, KIND_POD, "job-1", "metadata: {labels: {part: '1'}}");
    given_change(scenario, KIND_POD, "job-3", "metadata: {labels: {part: '1'}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario,
                   "bind job-0 to a1\nbind job-2 to a2\nbind job-1 to b1\nbind job-3 to b2\n");
    scenario_destroy(scenario);
}

static const struct {
    const char *hyper_node;
    const char *reason;
} BROKEN[] = {
    {"{kind: HyperNode, metadata: {name: a}, spec: {tier: 1, members: [{type: HyperNode, selector: "
     "{exactMatch: {name: s}}}]}}",
     "topology-malformed: the topology cannot be used, because of HyperNode a: it is its own "
     "ancestor"},
    {"{kind: HyperNode, metadata: {name: t}, spec: {tier: 2, members: [{type: HyperNode, selector: "
     "{exactMatch: {name: b}}}]}}",
     "topology-malformed: the topology cannot be used, because of HyperNode b: it has two parents"},
    {"{kind: HyperNode, metadata: {name: t}, spec: {tier: high}}",
     "topology-malformed: the topology cannot be used, because of HyperNode t: spec.tier: \"high\" "
     "is not an integer"},
};

TEST_EACH(a_broken_tree_harms_only_jobs_that_ask_for_topology, COUNT_OF(BROKEN))
{
    struct scenario *scenario = three_racks("allocate");

    given(scenario, "%s", BROKEN[_i].hyper_node);
    given_gang(scenario, "near", .members = 1, .each = "cpu: 1", .group = IN_ONE_RACK);
    given_gang(scenario, "plain", .members = 1, .each = "cpu: 1",
               .pod = "spec: {nodeSelector: {rack: c}}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind plain-0 to c1\n");
    then_reason_is(scenario, "near", BROKEN[_i].reason);
    scenario_destroy(scenario);
}

TEST(gangpreempt_clears_one_rack)
{
    struct scenario *scenario = three_racks("allocate, gangpreempt");

    given_gang(scenario, "kept", .members = 2, .each = "cpu: 2", .on = "a1,c1", .priority = 9);
    given_gang(scenario, "low", .members = 3, .minimum = -1, .each = "cpu: 2", .on = "a2,b1,c2");
    given_gang(scenario, "high", .members = 2, .each = "cpu: 2", .priority = 5,
               .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline",
                       "evict low-1 for high-1\npipeline high-0 on b2\npipeline high-1 on b1\n");
    scenario_destroy(scenario);
}

static const struct {
    const char *pattern;
    const char *name;
    bool matches;
} PATTERNS[] = {
    {"gpu", "my-gpu-1", true},
    {"^gpu", "my-gpu-1", false},
    {"^n\\d{2}$", "n07", true},
    {"^n\\d{2}$", "n007", false},
    {"(?:a|b)-\\w+?$", "b-x_1", true},
    {"(?i)^GPU", "gpu-1", true},
    {"^[a\\-c]\\.x$", "-.x", true},
    {"^[a\\-c]\\.x$", "b.x", false},
    {"^ab?c", "ac", true},
    {"^[\\d]+[^\\d]$", "12a", true},
    {"^x|y$", "ay", true},
    {"^(?P<rack>r[0-9])-", "r1-n2", true},
    {"^(?<rack>r[0-9])-", "r1-n2", true},
    {"^[(?<]n", "Pn", false},
    {"^n[\\d\\/]+$", "n1", true},
    {"^n\\x31$", "n1", true},
    {"^n(?i)X$", "nx", true},
    {"^\\pL\\pN$", "n1", true},
    {"^[^\\W]+$", "n-1", false},
    {"^\\Qa.b\\E$", "axb", false},
    {"^(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-", false},
};

TEST_EACH(patterns_read_as_in_re2, COUNT_OF(PATTERNS))
{
    struct pattern *pattern = pattern_create(PATTERNS[_i].pattern, 1 << 20);

    ck_assert_ptr_nonnull(pattern);
    ck_assert_int_eq(pattern_matches(pattern, PATTERNS[_i].name), PATTERNS[_i].matches);
    pattern_destroy(pattern);
}

static const char *const BAD_PATTERNS[] = {
    "(a",  "[a",    "*a",      "a**",       "(a)\\1", "a{2000}", "((a{99}){99}){99}",
    "a\\", "(?=a)", "(?<=a)b", "\\pL{1000}"};

TEST_EACH(an_invalid_or_explosive_pattern_is_refused, COUNT_OF(BAD_PATTERNS))
{
    ck_assert_ptr_null(pattern_create(BAD_PATTERNS[_i], 1 << 20));
}

TEST(an_invalid_pattern_is_the_reason_and_stops_only_jobs_that_ask_for_topology)
{
    struct scenario *scenario = three_racks("allocate");

    given(scenario, "{kind: HyperNode, metadata: {name: odd}, spec: {tier: 1, members:"
                    " [{type: Node, selector: {regexMatch: {pattern: '(?=a)'}}}]}}");
    given_gang(scenario, "job", .members = 1, .each = "cpu: 1", .group = IN_ONE_RACK);
    given_gang(scenario, "plain", .members = 1, .each = "cpu: 1");
    when_cycle_runs(scenario);
    then_reason_is(scenario, "job",
                   "topology-malformed: the topology cannot be used, because of HyperNode odd: "
                   "\"(?=a)\" is not a valid RE2 pattern");
    then_reason_is(scenario, "plain", "");
    scenario_destroy(scenario);
}

TEST(an_elastic_job_larger_than_any_rack_starts_with_what_one_holds)
{
    struct scenario *scenario = three_racks("allocate");

    given_gang(scenario, "job", .members = 5, .minimum = 1, .each = "cpu: 2", .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-0 to a1\nbind job-1 to a2\n");
    scenario_destroy(scenario);
}

TEST(a_cut_gang_that_lost_its_room_is_repaired_within_its_rack_though_nothing_else_waits)
{
    struct scenario *scenario = three_racks("allocate");

    given_gang(scenario, "job", .members = 2, .each = "cpu: 1", .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-0 to a1\nbind job-1 to a1\n");
    when_write_lands(scenario, scenario->writes.items[1]);
    when_restarted(scenario);
    given_gang(scenario, "rival", .members = 1, .each = "cpu: 1", .on = "a1");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-1 to a2\n");
    scenario_destroy(scenario);
}

TEST(backfill_scores_alike_warm_and_cold_without_gradients)
{
    struct scenario *scenario = three_racks("allocate");

    given_conf(
        scenario, NULL,
        scenario_conf(scenario, "allocate, backfill",
                      "gang | {name: network-topology-aware, enabledHyperNodeGradient: false}"));
    given_gang(scenario, "job", .members = 2, .minimum = 1, .each = "cpu: 3", .on = "b2",
               .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    given_change(scenario, KIND_POD, "job-1", "spec: {containers: [{name: main}]}");
    when_cycle_runs(scenario);
    then_binds_are(scenario, "bind job-1 to a1\n");
    scenario_destroy(scenario);
}

TEST(gangpreempt_reaches_a_rack_that_comes_after_its_limit_by_name)
{
    struct scenario *scenario =
        scenario_create("allocate, gangpreempt", "priority, gang | network-topology-aware");

    for (int i = 0; i < 10; i++) {
        const char *node = arena_printf(&scenario->arena, "n%d", i);

        given_node(scenario, node, "cpu: 1");
        given(scenario,
              "{kind: HyperNode, metadata: {name: r%d}, spec: {tier: 1, members: ["
              " {type: Node, selector: {exactMatch: {name: %s}}}]}}",
              i, node);
    }
    given_gang(scenario, "kept", .members = 9, .each = "cpu: 1", .priority = 9,
               .on = "n0,n1,n2,n3,n4,n5,n6,n7,n8");
    given_gang(scenario, "low", .members = 1, .each = "cpu: 1", .on = "n9");
    given_gang(scenario, "high", .members = 1, .each = "cpu: 1", .priority = 5,
               .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline",
                       "evict low-0 for high-0\npipeline high-0 on n9\n");
    scenario_destroy(scenario);
}

TEST(reclaim_tries_another_rack_when_the_first_cannot_be_cleared)
{
    struct scenario *scenario = three_racks("allocate, reclaim");

    given_queue(scenario, "other", "");
    given_queue(scenario, "safe", "reclaimable: false");
    given_gang(scenario, "kept", .members = 3, .each = "cpu: 2", .on = "a2,c1,c2", .queue = "safe");
    given_gang(scenario, "old", .members = 3, .minimum = -1, .each = "cpu: 2", .on = "a1,b1,b2");
    given_gang(scenario, "new", .members = 2, .each = "cpu: 2", .queue = "other",
               .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict", "evict old-1 for new-0\nevict old-2 for new-1\n");
    scenario_destroy(scenario);
}

TEST(two_unknown_tier_names_are_warned_of_once_each)
{
    struct scenario *scenario = three_racks("allocate");
    int warnings = 0;

    given_gang(scenario, "job", .members = 1, .each = "cpu: 9",
               .group =
                   "spec: {networkTopology: {highestTierName: spnie}, subGroupPolicy: [{name: p,"
                   " matchLabelKeys: [job], networkTopology: {highestTierName: rakc}}]}");
    when_cycle_runs(scenario);
    when_cycle_runs(scenario);
    when_reports_are_taken(scenario);
    ARRAY_EACH (write, &scenario->writes)
        warnings += (*write)->notice.reason && !strcmp((*write)->notice.reason, "UnknownTierName");
    ck_assert_int_eq(warnings, 2);
    scenario_destroy(scenario);
}

TEST(gangpreempt_clears_no_second_rack_while_it_waits_for_the_first)
{
    struct scenario *scenario = three_racks("enqueue, gangpreempt, allocate");

    given_gang(scenario, "kept", .members = 4, .each = "cpu: 2", .on = "a1,a2,c1,c2",
               .priority = 9);
    given_gang(scenario, "low", .members = 2, .each = "cpu: 2", .on = "b1,b2");
    given_gang(scenario, "high", .members = 2, .each = "cpu: 2", .priority = 5,
               .group = IN_ONE_RACK);
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "pipeline", "pipeline high-0 on b1\npipeline high-1 on b2\n");
    when_writes_land(scenario);
    given_change(scenario, KIND_POD_GROUP, "kept", "spec: {priorityClassName: null}");
    when_cycle_runs(scenario);
    then_decisions_are(scenario, "evict pipeline", "");
    scenario_destroy(scenario);
}
